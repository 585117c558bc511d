"""The record of which ratings entered an owner's figures together, and of who has left them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, delete, insert, select

from palate.arrays import Bools, Ints
from palate.database.bulk import batched, delete_in, select_in, upsert
from palate.database.connection import Write
from palate.database.journal import Side
from palate.importing.conflicts import Tombstones
from palate.importing.ledger import short_hash
from palate_criteria.storage.fives import leaving_rows
from palate_criteria.storage.tables import former_raters, shown_batches

Pair = tuple[str, str]

_BATCHES = select(shown_batches).order_by(shown_batches.c.position)
_FORMER = select(former_raters)
_INSERT = insert(shown_batches)
_DELETE = delete(shown_batches).filter_by(item_id=bindparam("item"), position=bindparam("at"))
_ITEMS_AT_ONCE = 200


def record_batches(
    write: Write, user_ids: Sequence[str], item_ids: Sequence[str], items: Ints, roles: Ints
) -> None:
    """Store a batch for each item. `roles` is (rows, date + scores); `items` numbers the ids."""
    entering = np.flatnonzero(roles.any(1))
    order = entering[items[entering].argsort(kind="stable")]
    starts = np.flatnonzero(np.diff(items[order], prepend=-1, append=-1))
    rows = (
        {
            "item_id": item_ids[order[first]],
            "position": write.position,
            "user_ids": [user_ids[row] for row in order[first:end].tolist()],
            "roles": roles[order[first:end]].tobytes(),
        }
        for first, end in pairwise(starts.tolist())
    )
    for batch in batched(rows):
        write.connection.execute(_INSERT, batch)


def break_fives(write: Write, pairs: Collection[Pair]) -> dict[Pair, Bools]:
    """Take deleted ratings out of their batches.

    Returns the other ratings that leave the figures with them, and in which columns.
    """
    deleted, companions = defaultdict(set), dict[Pair, Bools]()
    for user_id, item_id in pairs:
        deleted[item_id].add(user_id)
    for item_ids in batched(deleted, _ITEMS_AT_ONCE):
        by_item = defaultdict(list)
        for row in select_in(write.connection, _BATCHES, shown_batches.c.item_id, item_ids):
            by_item[row.item_id].append(row)
        for item_id, rows in by_item.items():
            left = _break_in(write, rows, deleted[item_id])
            _note_former(write, item_id, left)
            others = left.keys() - deleted[item_id]
            companions |= {(user_id, item_id): left[user_id] for user_id in others}
    return companions


def _break_in(write: Write, rows: list[Row[Any]], deleted: set[str]) -> dict[str, Bools]:
    """Rewrite one item's batches. Returns the columns in which each user has left."""
    sizes = [len(row.user_ids) for row in rows]
    user_ids = [user_id for row in rows for user_id in row.user_ids]
    numbers = {user_id: number for number, user_id in enumerate(dict.fromkeys(user_ids))}
    people = np.fromiter(map(numbers.__getitem__, user_ids), int, len(user_ids))
    is_deleted = np.array([user_id in deleted for user_id in numbers])
    batches, roles = np.arange(len(rows)).repeat(sizes), _roles_of(rows)
    leaves = np.column_stack([leaving_rows(batches, people, own, is_deleted) for own in roles.T])
    roles[leaves] *= -1
    left: dict[str, Bools] = {}
    for at in np.flatnonzero(leaves.any(1)).tolist():
        left[user_ids[at]] = leaves[at] | left.get(user_ids[at], False)
    starts = np.cumsum([0, *sizes]).tolist()
    for at in np.unique(batches[leaves.any(1) | is_deleted[people]]).tolist():
        _rewrite(write, rows[at], roles[starts[at] : starts[at + 1]], deleted)
    return left


def _roles_of(rows: list[Row[Any]]) -> Ints:
    """The batches' roles as (ratings, columns), padded where a batch predates a criterion."""
    parts = [np.frombuffer(row.roles, np.int8).reshape(len(row.user_ids), -1) for row in rows]
    roles = np.zeros((sum(map(len, parts)), max(part.shape[1] for part in parts)), np.int8)
    start = 0
    for part in parts:
        roles[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return roles


def _rewrite(write: Write, row: Row[Any], roles: Ints, deleted: set[str]) -> None:
    """Store a batch's new roles. A deleted rater keeps a place, with no id, so no five shifts."""
    write.connection.execute(_DELETE, {"item": row.item_id, "at": row.position})
    if (roles > 0).any():
        user_ids = [None if user_id in deleted else user_id for user_id in row.user_ids]
        changes = {"user_ids": user_ids, "roles": roles.tobytes()}
        write.connection.execute(_INSERT, row._asdict() | changes)


def _note_former(write: Write, item_id: str, user_ids: Iterable[str]) -> None:
    rows = ({"item_id": item_id, "user_hash": _hash_of(user_id)} for user_id in user_ids)
    upsert(write.connection, former_raters, rows)


def are_returning(connection: Connection, pairs: Sequence[Pair]) -> list[bool]:
    """For each rating, whether the owner may have had its user in the figures before."""
    item_ids, user_ids = {item_id for _, item_id in pairs}, {user_id for user_id, _ in pairs}
    former: Mapping[str, set[int]] = defaultdict(set)
    for item_id, user_hash in select_in(connection, _FORMER, former_raters.c.item_id, item_ids):
        former[item_id].add(user_hash)
    tombstones = Tombstones(connection, "criteria", (("user", key) for key in user_ids))
    erased = {key for key in user_ids if tombstones and tombstones.deleted_at(("user", key)) > 0}
    return [
        user_id in erased or (item_id in former and _hash_of(user_id) in former[item_id])
        for user_id, item_id in pairs
    ]


def forget_batches(write: Write, side: Side, ids: Collection[str]) -> None:
    """Leave no trace of deleted items, or of erased users whose fives have been broken."""
    if side == "user":
        hashes = map(_hash_of, ids)
        delete_in(write.connection, delete(former_raters), former_raters.c.user_hash, hashes)
        return
    for table in (shown_batches, former_raters):
        delete_in(write.connection, delete(table), table.c.item_id, ids)


def _hash_of(user_id: str) -> int:
    return short_hash(("user", user_id))
