"""Keeping items' totals and biases current between trainings.

A shift is the change since training in an item's totals and in its sums of ratings. Shifts are
whole numbers, so every replica reaches the same ones in whatever order the changes came.
"""

from dataclasses import replace

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_stats import TOTAL_COUNT, Total, shares_of_totals
from palate_criteria.data.feedback import Feedback
from palate_criteria.ranking.model import Recommender

_UNIT = 2**24
# A new item has had less time to be found, so its popularity gains this many times itself, up to
# a usual item's.
_HEAD_START = 2


def shift_width(model: Recommender) -> int:
    return TOTAL_COUNT + 2 * len(model.mf.mean)


def shifts_by(published: Recommender, rows: Feedback) -> Ints:
    """What each merged row adds to its item. `rows` must hold all of each user's."""
    shares = shares_of_totals(rows, published.weighing), published.rating_shares(rows)
    return np.rint(np.concatenate(shares, axis=1) * _UNIT).astype(np.int64)


@finite_kernel
def summed_by_item(items: Ints, shifts: Ints) -> tuple[Ints, Ints]:
    """The distinct items, and each one's rows summed."""
    distinct = np.unique(items)
    summed = np.zeros((len(distinct), shifts.shape[1]), np.int64)
    for row, slot in enumerate(np.searchsorted(distinct, items)):
        for column in range(shifts.shape[1]):
            summed[slot, column] += shifts[row, column]
    return distinct, summed


def shifted(live: Recommender, published: Recommender, items: Ints, shifts: Ints) -> Recommender:
    """`live`, with these items as published and then shifted. `shifts` has a row for each."""
    totals, mf = published.totals, published.mf
    head_start = totals.usual_popularity if published.follows_items else 0.0
    rows = _totals(items, shifts, totals.table, head_start, totals.lightness)
    sums = published.rating_sums if published.follows_items else np.zeros((0, 0))
    item_bias = live.mf.item_bias.copy()
    item_bias[items] = _biases(items, shifts, mf.item_bias, sums, mf.item_l2)
    moved = replace(live.mf, item_bias=item_bias)
    return replace(live, mf=moved, totals=live.totals.with_rows(items, rows))


@finite_kernel
def _totals(
    items: Ints, shifts: Ints, trained: Floats, most_head_start: float, lightness: float
) -> Floats:
    rows = np.empty((len(items), TOTAL_COUNT))
    for slot, item in enumerate(items):
        own, is_new = rows[slot], item >= len(trained)
        for total in range(TOTAL_COUNT):
            own[total] = shifts[slot, total] / _UNIT
        if is_new:
            head_start = _HEAD_START * own[Total.POPULARITY]
            own[Total.POPULARITY] += min(max(head_start, 0), most_head_start)
        own[Total.BY_LIGHT_USERS] = own[Total.POPULARITY] * lightness
        for total in range(TOTAL_COUNT):
            own[total] = max(0, own[total] + (0 if is_new else trained[item, total]))
    return rows


@finite_kernel
def _biases(items: Ints, shifts: Ints, trained: Floats, sums: Floats, l2: float) -> Floats:
    """The shrunk mean rating, plus training's correction for who gave the ratings.

    The correction fades as the raters change.
    """
    heads = trained.shape[1]
    biases = np.empty((len(items), heads))
    for slot, item in enumerate(items):
        for head in range(heads):
            bias = trained[item, head] if item < len(trained) else 0.0
            old_count = old_sum = 0.0
            if item < len(sums):
                old_count, old_sum = sums[item, head], sums[item, heads + head]
            new_count = old_count + shifts[slot, TOTAL_COUNT + head] / _UNIT
            new_sum = old_sum + shifts[slot, TOTAL_COUNT + heads + head] / _UNIT
            old_mean, new_mean = old_sum / (old_count + l2), new_sum / (new_count + l2)
            kept = (min(old_count, new_count) + l2) / (max(old_count, new_count) + l2)
            biases[slot, head] = bias + (new_mean - old_mean) - (1 - kept) * (bias - old_mean)
    return biases
