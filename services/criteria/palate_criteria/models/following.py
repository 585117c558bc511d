"""Keeping items' totals and biases current between trainings.

A shift is the change since training in an item's totals and in its sums of ratings. Shifts are
whole numbers, so every replica reaches the same ones in whatever order the changes came.
"""

from dataclasses import replace

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.models.feedback import Feedback
from palate_criteria.models.item_totals import TOTAL_COUNT, Total, shares_of_totals
from palate_criteria.models.recommender import Recommender

_UNIT = 2**24
# A new item has had less time to be found, so its popularity gains this many times itself, up to
# a usual item's.
_HEAD_START = 2


def no_shifts(model: Recommender) -> Ints:
    count, heads = model.mf.item_bias.shape
    return np.zeros((count, TOTAL_COUNT + 2 * heads), np.int64)


def shifts_by(published: Recommender, rows: Feedback) -> Ints:
    """What each merged row adds to its item. `rows` must hold all of each user's."""
    shares = np.hstack([shares_of_totals(rows, published.weighing), published.rating_shares(rows)])
    return np.rint(shares * _UNIT).astype(np.int64)


def shifted(live: Recommender, published: Recommender, items: Ints, shifts: Ints) -> Recommender:
    """`live`, with these items as published and then shifted. `shifts` has a row for each."""

    def as_published(rows: Floats) -> Floats:
        is_trained = items < len(rows)
        found = np.zeros((len(items), rows.shape[1]))
        found[is_trained] = rows[items[is_trained]]
        return found

    of_totals, of_ratings = np.hsplit(shifts / _UNIT, [TOTAL_COUNT])
    if published.follows_items:
        is_new = items >= len(published.totals.table)
        head_start = _HEAD_START * of_totals[is_new, Total.POPULARITY]
        of_totals[is_new, Total.POPULARITY] += head_start.clip(0, published.totals.usual_popularity)
    of_totals[:, Total.BY_LIGHT_USERS] = of_totals[:, Total.POPULARITY] * published.totals.lightness
    table, item_bias = live.totals.table.copy(), live.mf.item_bias.copy()
    table[items] = (as_published(published.totals.table) + of_totals).clip(0)
    sums = as_published(published.rating_sums) if published.follows_items else 0 * of_ratings
    trained_bias = as_published(published.mf.item_bias)
    item_bias[items] = _bias(trained_bias, sums, sums + of_ratings, published.mf.item_l2)
    mf, totals = replace(live.mf, item_bias=item_bias), replace(live.totals, table=table)
    return replace(live, mf=mf, totals=totals)


def _bias(trained: Floats, before: Floats, after: Floats, l2: float) -> Floats:
    """The shrunk mean rating, plus training's correction for who gave the ratings.

    The correction fades as the raters change.
    """
    (old_count, old_sum), (new_count, new_sum) = np.hsplit(before, 2), np.hsplit(after, 2)
    old_mean, new_mean = old_sum / (old_count + l2), new_sum / (new_count + l2)
    kept = (np.minimum(old_count, new_count) + l2) / (np.maximum(old_count, new_count) + l2)
    return np.asarray(trained + (new_mean - old_mean) - (1 - kept) * (trained - old_mean))
