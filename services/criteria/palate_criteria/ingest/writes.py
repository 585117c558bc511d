"""Ratings and events that arrive over HTTP."""

import time
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Protocol, TypeVar

from palate.answers.criteria import EventCounts, EventType, RatingCounts
from palate.database.connection import Write
from palate.errors import BadInput, PalateError
from palate.files.dates import EARLIEST_YEAR, FUTURE, Zoned, latest_plausible
from palate.importing.conflicts import Tombstones, is_outdated
from palate.importing.ledger import Subject
from palate.limits import DAY_SECONDS
from palate_criteria.storage.batches import Pair
from palate_criteria.storage.events import (
    LATEST_MEAL,
    PASSING,
    NewEvent,
    append_events,
    deleted_items,
    event_subjects,
    has_events,
)
from palate_criteria.storage.ratings import Rating, put_ratings, rating_subjects, stored_pairs
from palate_criteria.storage.schema import STARS_ALONE, Schema, read_schema, record_schema

Result = TypeVar("Result")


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
    at: datetime | None


def store_events(
    write: Write, requests: Sequence[Sequence[GivenEvent]]
) -> list[EventCounts | PalateError]:
    """Store each request's events and count them. A faulty one gets its error and stores none."""
    checked = [_or_error(_new_events, given) for given in requests]
    sound = [event for own in checked if isinstance(own, list) for event in own]
    gone = deleted_items(write.connection, {event.item_id for event in sound})
    dated = (event[:2] for event in sound if event.date is not None)
    is_too_late = _judging_lateness(write, dated, event_subjects)

    def is_kept(event: NewEvent) -> bool:
        if event.date is not None and is_too_late(event[:2], event.date):
            return False
        # A page that was left open must not bring a deleted item back.
        return event.item_id not in gone or event.type not in PASSING

    is_new = iter(append_events(write, list(filter(is_kept, sound))))

    def counts_of(own: list[NewEvent]) -> EventCounts:
        added = sum(islice(is_new, sum(map(is_kept, own))))
        return EventCounts(added=added, skipped=len(own) - added)

    return [counts_of(own) if isinstance(own, list) else own for own in checked]


def _new_events(given: Sequence[GivenEvent]) -> list[NewEvent]:
    events = []
    for number, event in enumerate(given):
        date = _seconds(event.date, f"body.events.{number}") if event.date else None
        at = _meal_time(event.at, event.type, f"body.events.{number}.at") if event.at else None
        quoted = event.event_id, event.answer_id, event.photo_id
        events.append(NewEvent(event.user_id, event.item_id, event.type, date, *quoted, at))
    return events


def _meal_time(moment: datetime, kind: EventType, place: str) -> float:
    if kind != "book":
        raise BadInput(f"{place}: only a book has the time of a meal; a {kind} has only its date")
    if moment.tzinfo is None:
        raise BadInput(f"{place}: {moment.isoformat()} has no offset; add one, such as +08:00 or Z")
    if moment.year < EARLIEST_YEAR or moment.timestamp() >= LATEST_MEAL:
        raise BadInput(f"{place}: {moment.isoformat()} is too far from today")
    return moment.timestamp()


def store_ratings(
    write: Write, requests: Sequence[Sequence[GivenRating]]
) -> list[RatingCounts | PalateError]:
    """Store and count each request's ratings in turn. A faulty one gets only its error."""
    recorded = read_schema(write.connection)
    if not (recorded or has_events(write.connection)):
        raise BadInput("the criteria are not known yet: run `palate criteria import FILE` first")
    user_ids = {fields.user_id for given in requests for fields in given}
    stored, now = stored_pairs(write.connection, user_ids), time.time()
    written: dict[Pair, Rating] = {}
    standing = ChainMap(written, stored)
    dated = ((own.user_id, own.item_id) for given in requests for own in given if own.date)
    is_too_late = _judging_lateness(write, dated, rating_subjects)

    def store(given: Sequence[GivenRating]) -> RatingCounts:
        latest = _latest(recorded or STARS_ALONE, given, standing, is_too_late, now)
        replaced = sum(pair in standing for pair in latest)
        written.update(latest)
        counts = RatingCounts(added=len(latest) - replaced, replaced=replaced)
        if skipped := len({(fields.user_id, fields.item_id) for fields in given}) - len(latest):
            counts["skipped"] = skipped
        return counts

    outcomes = [_or_error(store, given) for given in requests]
    if written and not recorded:
        record_schema(write, STARS_ALONE)
    put_ratings(write, written.values(), stored)
    return outcomes


def _latest(
    schema: Schema,
    given: Sequence[GivenRating],
    standing: Mapping[Pair, Rating],
    is_too_late: Callable[[Pair, float], bool],
    now: float,
) -> dict[Pair, Rating]:
    latest: dict[Pair, Rating] = {}
    for at, fields in enumerate(given):
        place, pair = f"body.ratings.{at}", (fields.user_id, fields.item_id)
        scores = schema.encode(fields.overall, fields.criteria, place)
        dated = _seconds(fields.date, place) if fields.date else now
        date = min(float(dated), now)
        rival = latest.get(pair) or standing.get(pair)
        is_older = rival and is_outdated(date, rival.date, restored=False)
        if not (fields.date and (is_older or is_too_late(pair, dated))):
            latest[pair] = Rating(*pair, scores, date)
    return latest


def _judging_lateness(
    write: Write, pairs: Iterable[Pair], subjects_of: Callable[[str, str], list[Subject]]
) -> Callable[[Pair, float], bool]:
    """A test of whether a write for one of `pairs` is dated before a deletion that took it.

    A date with no zone may be a local time, so it must be a day clear of a user's erasure.
    """
    subjects = (subject for pair in set(pairs) for subject in subjects_of(*pair))
    tombstones = Tombstones(write.connection, "criteria", subjects)

    def is_too_late(pair: Pair, date: float) -> bool:
        if not tombstones:
            return False
        margin = 0 if isinstance(date, Zoned) else DAY_SECONDS
        erased_at = tombstones.deleted_at(("user", pair[0]))
        return date < max(erased_at + margin, *map(tombstones.deleted_at, subjects_of(*pair)))

    return is_too_late


def _or_error(check: Callable[..., Result], *arguments: object) -> Result | PalateError:
    try:
        return check(*arguments)
    except BadInput as error:
        return error


def _seconds(moment: datetime, place: str) -> float:
    date = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if date > latest_plausible(has_zone=bool(moment.tzinfo)):
        raise BadInput(f"{place}.date: {moment.isoformat()} {FUTURE}")
    if moment.year < EARLIEST_YEAR:
        raise BadInput(f"{place}.date: {moment.isoformat()} is before {EARLIEST_YEAR}")
    return Zoned(date) if moment.tzinfo else date
