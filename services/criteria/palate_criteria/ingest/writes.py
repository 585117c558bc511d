"""Ratings and events that arrive over HTTP."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Protocol

from palate.answers.criteria import EventCounts, EventType, RatingCounts
from palate.database.conflicts import is_outdated
from palate.database.connection import Write
from palate.errors import BadInput
from palate.files.dates import EARLIEST_YEAR, FUTURE, latest_plausible
from palate_criteria.storage.events import (
    PASSING,
    NewEvent,
    append_events,
    deleted_items,
    has_events,
)
from palate_criteria.storage.ratings import Rating, put_ratings, stored_pairs
from palate_criteria.storage.schema import STARS_ALONE, read_schema, record_schema


class GivenRating(Protocol):
    user_id: str
    item_id: str
    overall: float
    criteria: dict[str, float | None]
    date: datetime | None


class GivenEvent(Protocol):
    user_id: str
    item_id: str
    type: EventType
    date: datetime | None
    event_id: str | None
    answer_id: str | None
    photo_id: str | None


def store_events(write: Write, given: Sequence[GivenEvent]) -> EventCounts:
    now, events = time.time(), []
    for at, event in enumerate(given):
        date = _seconds(event.date, f"body.events.{at}") if event.date else now
        quoted = event.event_id, event.answer_id, event.photo_id
        events.append(NewEvent(event.user_id, event.item_id, event.type, date, *quoted))
    gone = deleted_items(write, {event.item_id for event in events})
    # A page that was left open must not bring a deleted item back.
    kept = (event for event in events if event.item_id not in gone or event.type not in PASSING)
    added = append_events(write, kept)
    return EventCounts(added=added, skipped=len(events) - added)


def store_ratings(write: Write, given: Sequence[GivenRating]) -> RatingCounts:
    schema = read_schema(write.connection)
    if schema is None:
        if not has_events(write.connection):
            raise BadInput(
                "the criteria are not known yet: run `palate criteria import FILE` first"
            )
        record_schema(write, schema := STARS_ALONE)
    now, latest = time.time(), dict[tuple[str, str], Rating]()
    stored = stored_pairs(write.connection, {fields.user_id for fields in given if fields.date})
    for at, fields in enumerate(given):
        place, pair = f"body.ratings.{at}", (fields.user_id, fields.item_id)
        scores = schema.encode(fields.overall, fields.criteria, place)
        date = min(_seconds(fields.date, place), now) if fields.date else now
        rival = latest.get(pair) or stored.get(pair)
        if not (fields.date and rival and is_outdated(date, rival.date, restored=False)):
            latest[pair] = Rating(*pair, scores, date)
    replaced = put_ratings(write, latest.values())
    counts = RatingCounts(added=len(latest) - replaced, replaced=replaced)
    if skipped := len({(fields.user_id, fields.item_id) for fields in given}) - len(latest):
        counts["skipped"] = skipped
    return counts


def _seconds(moment: datetime, place: str) -> float:
    date = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if date > latest_plausible(has_zone=bool(moment.tzinfo)):
        raise BadInput(f"{place}.date: {moment.isoformat()} {FUTURE}")
    if moment.year < EARLIEST_YEAR:
        raise BadInput(f"{place}.date: {moment.isoformat()} is before {EARLIEST_YEAR}")
    return date
