"""Keeping ratings from an item's owner until five people's can arrive together.

Each criterion counts apart, since only one of five may have rated it. So do first ratings and
changed ones, since the number of ratings tells those apart. So do dates, which place a rating in a
trend. When a rating is deleted, the rest of its five leave the figures too, and wait for five
newcomers.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Row, and_, delete, select

from palate.arrays import Bools, Floats, Ints
from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Write
from palate.limits import SMALLEST_GROUP
from palate_criteria.storage.batches import Pair, are_returning, break_fives, record_batches
from palate_criteria.storage.fives import Role
from palate_criteria.storage.schema import decode_scores
from palate_criteria.storage.tables import ratings, withheld

_DATE = 0  # the column before the scores
_SCORES = slice(1, None)
_SAME_PAIR = and_(ratings.c.user_id == withheld.c.user_id, ratings.c.item_id == withheld.c.item_id)
_WAITING = select(withheld, ratings.c.scores, ratings.c.date).join_from(
    withheld, ratings, _SAME_PAIR
)
_SHOWN = select(ratings, withheld.c.shown, withheld.c.shown_date).join_from(
    ratings, withheld, _SAME_PAIR, isouter=True
)
_FORGET = delete(withheld)


class Dated(NamedTuple):
    scores: bytes
    date: float | None


NO_RATING = Dated(b"", None)


class Written(NamedTuple):
    """Written ratings, one a pair, and those `replaced` (NaN for none), as `with_dates` rows."""

    user_ids: list[str]
    item_ids: list[str]
    ratings: Floats
    replaced: Floats


def with_dates(rows: Sequence[tuple[bytes, float | None]], width: int) -> Floats:
    """Stored ratings as an array of (rows, 1 + width): the date, and then the scores."""
    table = np.empty((len(rows), width + 1))
    table[:, _SCORES] = decode_scores((scores for scores, _ in rows), width)
    table[:, _DATE] = [date for _, date in rows]
    return table


def withhold(write: Write, written: Written) -> None:
    """Show the owner the values that five people have now given, and store the rest as waiting."""
    everyone = _with_those_waiting(write.connection, written)
    user_ids, item_ids, scores, shown = everyone
    numbers = {item_id: number for number, item_id in enumerate(set(item_ids))}
    items = np.fromiter(map(numbers.__getitem__, item_ids), int, len(item_ids))
    roles, waits = _judged(write.connection, everyone, items)
    record_batches(write, user_ids, item_ids, items, roles)
    waiting = np.flatnonzero(waits.any(1))
    pairs = ((user_ids[row], item_ids[row]) for row in waiting.tolist())
    _store_withheld(write, pairs, np.where(waits[waiting], shown[waiting], scores[waiting]))


def _judged(connection: Connection, written: Written, items: Ints) -> tuple[Ints, Bools]:
    """The role in which each value enters the figures now, and the values that must wait."""
    user_ids, item_ids, scores, shown = written
    is_blank, was_blank = np.isnan(scores), np.isnan(shown)
    is_unseen, is_changed = was_blank & ~is_blank, ~was_blank & (scores != shown)
    is_returning = np.zeros((len(items), 1), bool)
    due = np.flatnonzero(_are_five(is_unseen, items).any(1)).tolist()
    is_returning[due, 0] = are_returning(connection, [(user_ids[r], item_ids[r]) for r in due])
    arrives = is_unseen & _are_five(is_unseen & ~is_returning, items)
    changes = is_changed & _are_five(is_changed, items)
    roles = np.zeros(scores.shape, np.int8)
    roles[arrives] = Role.NEW
    roles[arrives & is_returning] = Role.RETURNED
    roles[changes] = Role.CHANGED
    roles[changes & is_blank] = Role.CLEARED
    return roles, (is_unseen & ~arrives) | (is_changed & ~changes)


def _are_five(marked: Bools, items: Ints) -> Bools:
    """For each row and column, whether five of its item's rows are marked there."""
    enough = np.zeros(marked.shape, bool)
    for column in np.flatnonzero(marked.any(0)).tolist():
        enough[:, column] = (np.bincount(items, marked[:, column]) >= SMALLEST_GROUP)[items]
    return enough


def withhold_companions(write: Write, deleted: Collection[Pair]) -> None:
    """Take the other members of these ratings' fives out of the owners' figures."""
    leaving = break_fives(write, deleted)
    user_ids = {user_id for user_id, _ in leaving}
    found = select_in(write.connection, _SHOWN, ratings.c.user_id, user_ids)
    rows = {pair: row for row in found if (pair := (row.user_id, row.item_id)) in leaving}
    shown = []
    for pair, row in rows.items():
        width = max(len(row.scores) // np.float32().itemsize, len(leaving[pair]) - 1)
        (own,) = with_dates([_as_shown(row)], width)
        own[np.flatnonzero(leaving[pair])] = np.nan
        shown.append(own)
    _store_withheld(write, rows, shown)


def _store_withheld(write: Write, pairs: Iterable[Pair], shown: Iterable[Floats]) -> None:
    """Record what the owner sees of each withheld pair. `shown` has `with_dates` rows."""
    rows = (
        {
            "item_id": item_id,
            "user_id": user_id,
            "shown": own[_SCORES].astype("<f4").tobytes(),
            "shown_date": None if math.isnan(own[_DATE]) else float(own[_DATE]),
        }
        for (user_id, item_id), own in zip(pairs, shown, strict=True)
    )
    upsert(write.connection, withheld, rows)


def _with_those_waiting(connection: Connection, written: Written) -> Written:
    """`written` plus its items' withheld ratings, taken off the table. `replaced` is as shown."""
    user_ids, item_ids, scores, shown = written
    found = select_in(connection, _WAITING, withheld.c.item_id, set(item_ids))
    earlier = {(row.user_id, row.item_id): row for row in found}
    if not earlier:
        return written
    delete_in(connection, _FORGET, withheld.c.item_id, {item_id for _, item_id in earlier})
    width, shown = scores.shape[1] - 1, shown.copy()
    pairs = enumerate(zip(user_ids, item_ids, strict=True))
    if again := {at: earlier.pop(pair) for at, pair in pairs if pair in earlier}:
        shown[list(again)] = with_dates([(r.shown, r.shown_date) for r in again.values()], width)
    others = earlier.values()
    return Written(
        user_ids + [user_id for user_id, _ in earlier],
        item_ids + [item_id for _, item_id in earlier],
        np.concatenate([scores, with_dates([(r.scores, r.date) for r in others], width)]),
        np.concatenate([shown, with_dates([(r.shown, r.shown_date) for r in others], width)]),
    )


def shown_ratings(connection: Connection, item_id: str) -> Mapping[str, Dated]:
    """Each rater's rating as the item's owner may see it, in the order of their ids."""
    rows = connection.execute(_SHOWN.where(ratings.c.item_id == item_id))
    return dict(sorted((row.user_id, _as_shown(row)) for row in rows))


def _as_shown(row: Row[Any]) -> Dated:
    return Dated(row.scores, row.date) if row.shown is None else Dated(row.shown, row.shown_date)
