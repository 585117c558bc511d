"""Events. They have a counter of their own, so a batch never waits for a write of ratings."""

import secrets
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, func, select

from palate.answers.criteria import EventType
from palate.database.bulk import batched, delete_in, insert_new, select_in
from palate.database.connection import Write
from palate.database.journal import Side, touch
from palate.database.tables import changes
from palate.importing.ledger import Subject, short_hashes
from palate.items.records import ensure_items, unlisted
from palate.limits import DAY_SECONDS
from palate_criteria.storage.tables import events

PASSING: tuple[EventType, ...] = ("view", "click")
# A booking for this time or later is a mistake.
LATEST_MEAL = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_NAMING = "user_id", "identity", "item_id"
_DELETED = select(changes.c.subject).filter_by(service="criteria", kind="deleted item")


class Event(NamedTuple):
    user_id: str
    item_id: str
    type: EventType
    date: float
    at: float | None


_EVENTS = select(*(events.c[name] for name in Event._fields))


class NewEvent(NamedTuple):
    user_id: str
    item_id: str
    type: EventType
    date: float | None
    event_id: str | None = None
    answer_id: str | None = None
    photo_id: str | None = None
    at: float | None = None


def append_events(write: Write, new: Sequence[NewEvent]) -> list[bool]:
    """Store events, and say for each whether it was new. `write` is of the journal "events"."""
    now = time.time()
    identities = short_hashes(identity_of(*event[1:5]) for event in new).tolist()
    rows = (
        {
            "user_id": event.user_id,
            "identity": identity,
            "item_id": event.item_id,
            "type": event.type,
            "date": now if event.date is None else min(float(event.date), now),
            "arrived_at": now,
            "answer_id": event.answer_id,
            "photo_id": event.photo_id,
            "at": event.at,
        }
        for event, identity in zip(new, identities, strict=True)
    )
    added = {
        (user_id, identity): item_id
        for batch in batched(rows)
        for user_id, identity, item_id in insert_new(write.connection, events, batch, *_NAMING)
    }
    note_events(write, {user_id for user_id, _ in added}, set(added.values()))
    keys = zip((event.user_id for event in new), identities, strict=True)
    return [added.pop(key, None) is not None for key in keys]


def note_events(write: Write, user_ids: set[str], item_ids: set[str]) -> None:
    """Do the bookkeeping for stored events: list their items, and mark their users as changed."""
    ensure_items(write, item_ids)
    touch(write, "user", user_ids)


def identity_of(item_id: str, kind: str, date: float | None, event_id: str | None) -> Any:
    """The value hashed to detect a repeated event. With no id and no date, it is unique."""
    if event_id or date is None:
        return event_id or secrets.token_hex()
    return [item_id, kind, round(date, 3)]  # a file may hold the date less exactly


def event_subjects(user_id: str, item_id: str) -> list[Subject]:
    """The subjects whose deletion also deletes an event: its user and its item."""
    return [("user", user_id), ("item", item_id)]


def read_events(
    connection: Connection,
    by: Side = "user",
    ids: Iterable[str] | None = None,
    views_since: float | None = None,
) -> Iterator[Event]:
    """The stored events of these users or items, or of all, without views before `views_since`."""
    query = (
        _EVENTS if views_since is None else _without_views_before(int(views_since // DAY_SECONDS))
    )
    return map(Event._make, select_in(connection, query, events.c[f"{by}_id"], ids))


@lru_cache(maxsize=1)
def _without_views_before(day: int) -> Select[*tuple[Any, ...]]:
    return _EVENTS.where((events.c.type != "view") | (events.c.date >= day * DAY_SECONDS))


def tally_quoting(
    connection: Connection, mark: str, since: float, until: float | None
) -> Iterator[tuple[str, str, str, int]]:
    """Event counts by user, answer id and type. `since` bounds arrival, and `until` the date."""
    columns = events.c.user_id, events.c.answer_id, events.c.type
    quoting = events.c.answer_id.contains(mark) & (events.c.arrived_at >= since)
    if until is not None:
        quoting &= events.c.date <= until
    query = select(*columns, func.count()).where(quoting).group_by(*columns)
    return ((*row,) for row in connection.execute(query))


def deleted_items(connection: Connection, item_ids: Collection[str]) -> set[str]:
    """The items among `item_ids` that were deleted, and have not been written again."""
    absent = unlisted(connection, "criteria", item_ids, by_events=True)
    return {row.subject for row in select_in(connection, _DELETED, changes.c.subject, absent)}


def has_events(connection: Connection) -> bool:
    return connection.execute(select(events.c.identity).limit(1)).first() is not None


def delete_events(write: Write, side: Side, ids: list[str]) -> None:
    column = events.c[f"{side}_id"]
    found = select_in(write.connection, select(events.c.user_id).distinct(), column, ids)
    touch(write, "user", [user_id for (user_id,) in found])
    delete_in(write.connection, delete(events), column, ids)
