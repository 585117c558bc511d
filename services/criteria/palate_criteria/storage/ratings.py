"""Reading, writing and deleting ratings."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from palate.database.bulk import batched, delete_in, select_in, upsert
from palate.database.connection import Write
from palate.database.items import ensure_items, remove_items
from palate.database.journal import Side, touch
from palate.database.ledger import forget_receipts, record_deletions
from palate_criteria.storage.events import delete_events
from palate_criteria.storage.tables import ratings, withheld
from palate_criteria.storage.withholding import NOTHING_SHOWN, Dated, Withholding, Written


class Rating(NamedTuple):
    user_id: str
    item_id: str
    scores: bytes
    date: float | None


def read_ratings(
    connection: Connection, by: Side = "user", ids: Iterable[str] | None = None
) -> Iterator[Rating]:
    query = select(*(ratings.c[name] for name in Rating._fields))
    return map(Rating._make, select_in(connection, query, ratings.c[f"{by}_id"], ids))


def stored_pairs(
    connection: Connection, user_ids: Collection[str]
) -> dict[tuple[str, str], Rating]:
    return {rating[:2]: rating for rating in read_ratings(connection, "user", user_ids)}


def put_ratings(write: Write, new: Iterable[Rating]) -> int:
    """A pair must appear once. Returns the number that replaced a stored rating."""
    user_ids: set[str] = set()
    item_ids: set[str] = set()
    withholding, replaced = Withholding(write), 0
    for batch in batched(new):
        stored = stored_pairs(write.connection, {rating.user_id for rating in batch})
        written = []
        for user_id, item_id, scores, date in batch:
            old = stored.get((user_id, item_id))
            shown = Dated(old.scores, old.date) if old else NOTHING_SHOWN
            written.append(Written(user_id, item_id, Dated(scores, date), shown))
            replaced += old is not None
        upsert(write.connection, ratings, (rating._asdict() for rating in batch))
        withholding.add(written)
        user_ids.update(rating.user_id for rating in batch)
        item_ids.update(rating.item_id for rating in batch)
    withholding.settle()
    ensure_items(write, item_ids)
    touch(write, "user", user_ids)
    touch(write, "item", item_ids)
    return replaced


def delete_ratings(write: Write, pairs: Collection[tuple[str, str]], for_good: bool = True) -> None:
    """Unless `for_good`, a later file may bring them back."""
    for table in (ratings, withheld):
        statement = delete(table).where(
            table.c.user_id == bindparam("user"), table.c.item_id == bindparam("item")
        )
        for batch in batched(pairs):
            named = [{"user": user_id, "item": item_id} for user_id, item_id in batch]
            write.connection.execute(statement, named)
    (record_deletions if for_good else forget_receipts)(
        write, (("rating", *pair) for pair in pairs)
    )
    _touch(write, pairs)


def delete_all_of(write: Write, side: Side, ids: list[str]) -> None:
    pairs = [rating[:2] for rating in read_ratings(write.connection, side, ids)]
    for table in (ratings, withheld):
        delete_in(write.connection, delete(table), table.c[f"{side}_id"], ids)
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
