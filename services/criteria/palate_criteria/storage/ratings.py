"""Reading, writing and deleting ratings."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select

from palate.database.bulk import batched, delete_in, select_in, upsert
from palate.database.connection import Write
from palate.database.journal import Side, touch
from palate.importing.ledger import Subject, forget_receipts, record_deletions
from palate.items.records import ensure_items, remove_items
from palate_criteria.storage.batches import forget_batches
from palate_criteria.storage.events import delete_events, event_subjects
from palate_criteria.storage.tables import ratings, withheld
from palate_criteria.storage.withholding import (
    NO_RATING,
    Written,
    with_dates,
    withhold,
    withhold_companions,
)


class Rating(NamedTuple):
    user_id: str
    item_id: str
    scores: bytes
    date: float | None


_RATINGS = select(*(ratings.c[name] for name in Rating._fields))


def rating_subjects(user_id: str, item_id: str) -> list[Subject]:
    """The subjects whose deletion also deletes a rating: itself, its user and its item."""
    return [("rating", user_id, item_id), *event_subjects(user_id, item_id)]


def read_ratings(
    connection: Connection, by: Side = "user", ids: Iterable[str] | None = None
) -> Iterator[Rating]:
    return map(Rating._make, select_in(connection, _RATINGS, ratings.c[f"{by}_id"], ids))


def stored_pairs(
    connection: Connection, user_ids: Collection[str]
) -> dict[tuple[str, str], Rating]:
    return {rating[:2]: rating for rating in read_ratings(connection, "user", user_ids)}


def put_ratings(
    write: Write, new: Iterable[Rating], stored: Mapping[tuple[str, str], Rating] | None = None
) -> None:
    """Store ratings, each pair at most once. `stored` spares reading the `stored_pairs` again."""
    rows = list(new)
    if not rows:
        return
    user_ids, item_ids = [row.user_id for row in rows], [row.item_id for row in rows]
    if stored is None:
        stored = stored_pairs(write.connection, set(user_ids))
    old = [stored[row[:2]][2:] if row[:2] in stored else NO_RATING for row in rows]
    upsert(write.connection, ratings, (row._asdict() for row in rows))
    width = len(rows[0].scores) // np.float32().itemsize
    scores = with_dates([row[2:] for row in rows], width), with_dates(old, width)
    note_ratings(write, Written(user_ids, item_ids, *scores))


def note_ratings(write: Write, written: Written) -> None:
    """Do the bookkeeping for stored ratings: withhold them, list their items, mark the changes."""
    withhold(write, written)
    ensure_items(write, set(written.item_ids))
    touch(write, "user", written.user_ids)
    touch(write, "item", written.item_ids)


def delete_ratings(write: Write, pairs: Collection[tuple[str, str]], for_good: bool = True) -> None:
    """Delete these pairs' ratings. Unless `for_good`, a later file may bring them back."""
    for table in (ratings, withheld):
        statement = delete(table).where(
            table.c.user_id == bindparam("user"), table.c.item_id == bindparam("item")
        )
        for batch in batched(pairs):
            named = [{"user": user_id, "item": item_id} for user_id, item_id in batch]
            write.connection.execute(statement, named)
    withhold_companions(write, pairs)
    (record_deletions if for_good else forget_receipts)(
        write, (("rating", *pair) for pair in pairs)
    )
    _touch(write, pairs)


def delete_all_of(write: Write, side: Side, ids: list[str]) -> None:
    pairs = [rating[:2] for rating in read_ratings(write.connection, side, ids)]
    for table in (ratings, withheld):
        delete_in(write.connection, delete(table), table.c[f"{side}_id"], ids)
    if side == "user":
        withhold_companions(write, pairs)
    forget_batches(write, side, ids)
    delete_events(write.also("events"), side, ids)
    forget_receipts(write, (("rating", *pair) for pair in pairs))
    _touch(write, pairs)
    if side == "item":
        remove_items(write, ids)
    else:
        record_deletions(write, (("user", user_id) for user_id in ids))
        touch(write, "deleted user", ids)


def _touch(write: Write, pairs: Collection[tuple[str, str]]) -> None:
    touch(write, "user", (user_id for user_id, _ in pairs))
    touch(write, "item", (item_id for _, item_id in pairs))
