"""Keeping ratings from an item's owner until five people's can arrive together.

Each criterion counts apart, since only one of five may have rated it. So do first ratings and
changed ones, since the number of ratings tells those apart. So do dates, which place a rating in a
trend.
"""

from collections.abc import Mapping, Sequence
from itertools import compress, count
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, and_, delete, select

from palate.arrays import Bools, Floats, Ints
from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Write
from palate.limits import SMALLEST_GROUP
from palate_criteria.storage.schema import decode_scores
from palate_criteria.storage.tables import ratings, withheld

_DATE = -1  # the column after the scores
_SAME_PAIR = and_(ratings.c.user_id == withheld.c.user_id, ratings.c.item_id == withheld.c.item_id)


class Dated(NamedTuple):
    scores: bytes
    date: float | None


class Written(NamedTuple):
    """`shown` is what an owner has seen of the rating so far."""

    user_id: str
    item_id: str
    rating: Dated
    shown: Dated


NOTHING_SHOWN = Dated(b"", None)


class Withholding:
    """Follows one write: `add` each batch of its ratings, then `settle`."""

    def __init__(self, write: Write) -> None:
        self._connection = write.connection
        self._width = 0
        self._item_numbers: dict[str, int] = {}
        # The people with news: (items, first or changed, columns).
        self._counts: Ints = np.zeros((0, 2, 0), np.int32)
        self._earlier: dict[tuple[str, str], Written] = {}
        self._waiting: list[Written] = []

    def add(self, batch: Sequence[Written]) -> None:
        """Here `shown` is the rating that each one replaces."""
        self._width = len(batch[0].rating.scores) // np.float32().itemsize
        item_ids = {row.item_id for row in batch if row.item_id not in self._item_numbers}
        self._item_numbers.update(zip(item_ids, count(len(self._item_numbers))))
        query = select(withheld, ratings.c.scores, ratings.c.date)
        query = query.join_from(withheld, ratings, _SAME_PAIR)
        for row in select_in(self._connection, query, withheld.c.item_id, item_ids):
            pair = row.user_id, row.item_id
            rating, shown = Dated(row.scores, row.date), Dated(row.shown, row.shown_date)
            self._earlier[pair] = Written(*pair, rating, shown)
        self._count([self._as_shown(row) for row in batch])

    def settle(self) -> None:
        """Let in all that five people have reached, and record what must go on waiting."""
        if self._earlier:
            self._count(list(self._earlier.values()))
        delete_in(self._connection, delete(withheld), withheld.c.item_id, self._item_numbers)
        if not self._waiting:
            return
        scores, shown = _decoded(self._waiting, self._width)
        waits = self._too_few(self._waiting, _news(scores, shown))
        shown = np.where(waits, shown, scores)
        rows = (
            {
                "item_id": row.item_id,
                "user_id": row.user_id,
                "shown": seen[:_DATE].astype("<f4").tobytes(),
                "shown_date": None if np.isnan(seen[_DATE]) else float(seen[_DATE]),
            }
            for row, seen in zip(self._waiting, shown, strict=True)
        )
        upsert(self._connection, withheld, compress(rows, np.any(waits, axis=1)))

    def _as_shown(self, row: Written) -> Written:
        earlier = self._earlier.pop((row.user_id, row.item_id), None)
        return row._replace(shown=earlier.shown) if earlier else row

    def _count(self, rows: list[Written]) -> None:
        """Counts only grow, so a row that is past them now need not be remembered."""
        news = _news(*_decoded(rows, self._width))
        counts = np.zeros((len(self._item_numbers), *news.shape[1:]), np.int32)
        if len(self._counts):
            counts[: len(self._counts)] = self._counts
        np.add.at(counts, self._numbers(rows), news)
        self._counts = counts
        self._waiting += compress(rows, np.any(self._too_few(rows, news), axis=1))

    def _too_few(self, rows: list[Written], news: Bools) -> Bools:
        """(rows, columns)"""
        return np.asarray((news & (self._counts[self._numbers(rows)] < SMALLEST_GROUP)).any(1))

    def _numbers(self, rows: list[Written]) -> list[int]:
        return [self._item_numbers[row.item_id] for row in rows]


def _decoded(rows: list[Written], width: int) -> tuple[Floats, Floats]:
    """The scores with the date, and what is shown of them, each (rows, width + 1)."""

    def matrix(dated: list[Dated]) -> Floats:
        scores = decode_scores((rating.scores for rating in dated), width)
        return np.column_stack([scores, np.array([rating.date for rating in dated], float)])

    return matrix([row.rating for row in rows]), matrix([row.shown for row in rows])


def _news(scores: Floats, shown: Floats) -> Bools:
    """(rows, 2, columns): which scores are new to an owner, and which have changed."""
    first = np.isnan(shown) & ~np.isnan(scores)
    changed = ~np.isnan(shown) & (scores != shown)
    return np.stack([first, changed], axis=1)


def shown_ratings(connection: Connection, item_id: str) -> Mapping[str, Dated]:
    """Each rater's rating as the item's owner may see it, in the order of their ids."""
    query = select(
        ratings.c.user_id, ratings.c.scores, ratings.c.date, withheld.c.shown, withheld.c.shown_date
    )
    query = query.join_from(ratings, withheld, _SAME_PAIR, isouter=True)
    found = {}
    for user_id, scores, date, shown, shown_date in connection.execute(
        query.where(ratings.c.item_id == item_id)
    ):
        found[user_id] = Dated(scores, date) if shown is None else Dated(shown, shown_date)
    return dict(sorted(found.items()))
