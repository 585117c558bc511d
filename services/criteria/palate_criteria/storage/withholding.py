"""Keeping ratings from an item's owner until five people's can arrive together.

Each criterion counts apart, since only one of five may have rated it. So do first ratings and
changed ones, since the number of ratings tells those apart. So do dates, which place a rating in a
trend.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, and_, delete, select

from palate.arrays import Bools, Floats
from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Write
from palate.limits import SMALLEST_GROUP
from palate_criteria.storage.schema import decode_scores
from palate_criteria.storage.tables import ratings, withheld

_DATE = -1  # the column after the scores
_SAME_PAIR = and_(ratings.c.user_id == withheld.c.user_id, ratings.c.item_id == withheld.c.item_id)
_WAITING = select(withheld, ratings.c.scores, ratings.c.date).join_from(
    withheld, ratings, _SAME_PAIR
)
_FORGET = delete(withheld)


class Dated(NamedTuple):
    scores: bytes
    date: float | None


NO_RATING = Dated(b"", None)


class Written(NamedTuple):
    """Each pair once. `ratings` and those `replaced` are `with_dates`, all NaN for none."""

    user_ids: list[str]
    item_ids: list[str]
    ratings: Floats
    replaced: Floats


def with_dates(rows: Sequence[tuple[bytes, float | None]], width: int) -> Floats:
    """(rows, width + 1): the scores, and then the date."""
    table = np.empty((len(rows), width + 1))
    table[:, :_DATE] = decode_scores((scores for scores, _ in rows), width)
    table[:, _DATE] = [date for _, date in rows]
    return table


def withhold(write: Write, written: Written) -> None:
    """Let in all that five people have reached, and record what must go on waiting."""
    user_ids, item_ids, scores, shown = _with_those_waiting(write.connection, written)
    numbers = {item_id: number for number, item_id in enumerate(set(item_ids))}
    items = np.fromiter(map(numbers.__getitem__, item_ids), int, len(item_ids))
    waits = np.zeros(scores.shape, bool)
    for news in _news(scores, shown):
        for column in np.flatnonzero(news.any(0)).tolist():
            people = np.bincount(items, news[:, column])
            waits[:, column] |= news[:, column] & (people < SMALLEST_GROUP)[items]
    waiting = np.flatnonzero(waits.any(1))
    seen = np.where(waits[waiting], shown[waiting], scores[waiting])
    rows = (
        {
            "item_id": item_ids[row],
            "user_id": user_ids[row],
            "shown": own.tobytes(),
            "shown_date": None if math.isnan(date) else date,
        }
        for row, own, date in zip(
            waiting.tolist(), seen[:, :_DATE].astype("<f4"), seen[:, _DATE].tolist(), strict=True
        )
    )
    upsert(write.connection, withheld, rows)


def _with_those_waiting(connection: Connection, written: Written) -> Written:
    """Takes the items' withheld ratings out of the table. `replaced` is then what was shown."""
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


def _news(scores: Floats, shown: Floats) -> tuple[Bools, Bools]:
    """Which scores are new to an owner, and which have changed."""
    is_unseen = np.isnan(shown)
    return is_unseen & ~np.isnan(scores), ~is_unseen & (scores != shown)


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
