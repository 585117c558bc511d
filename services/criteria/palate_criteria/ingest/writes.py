"""Ratings and events that arrive over HTTP."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Protocol

import numpy as np

from palate.answers import Counts
from palate.answers.criteria import EventCounts, EventType
from palate.database.connection import Write
from palate.errors import BadInput
from palate.files.dates import FUTURE, latest_plausible
from palate_criteria.storage.events import (
    PASSING,
    NewEvent,
    append_events,
    deleted_items,
    has_events,
)
from palate_criteria.storage.ratings import Rating, put_ratings
from palate_criteria.storage.schema import STARS_ALONE, read_schema, record_schema


class GivenRating(Protocol):
    user_id: str
    item_id: str
    overall: float
    criteria: dict[str, float | None]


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
        date = now
        if moment := event.date:
            date = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            if date > latest_plausible(has_zone=bool(moment.tzinfo)):
                raise BadInput(f"body.events.{at}.date: {moment.isoformat()} {FUTURE}")
        quoted = event.event_id, event.answer_id, event.photo_id
        events.append(NewEvent(event.user_id, event.item_id, event.type, date, *quoted))
    gone = deleted_items(write, {event.item_id for event in events})
    # A page that was left open must not bring a deleted item back.
    kept = (event for event in events if event.item_id not in gone or event.type not in PASSING)
    added = append_events(write, kept)
    return EventCounts(added=added, skipped=len(events) - added)


def store_ratings(write: Write, given: Sequence[GivenRating]) -> Counts:
    schema = read_schema(write.connection)
    if schema is None:
        if not has_events(write.connection):
            raise BadInput(
                "the criteria are not known yet: run `palate criteria import FILE` first"
            )
        record_schema(write, schema := STARS_ALONE)
    ratings, now = {}, time.time()
    for at, fields in enumerate(given):
        schema.scale.check(fields.overall, f"body.ratings.{at}.overall")
        criteria = schema.vector(fields.criteria, f"body.ratings.{at}.criteria")
        scores = np.array([fields.overall, *criteria], "<f4").tobytes()
        ratings[fields.user_id, fields.item_id] = Rating(
            fields.user_id, fields.item_id, scores, now
        )
    replaced = put_ratings(write, ratings.values())
    return Counts(added=len(ratings) - replaced, replaced=replaced)
