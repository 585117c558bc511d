"""Keeping items' statistics and biases current between trainings.

A delta is the change since training in an item's statistics and in its sums of ratings. Deltas are
whole numbers, so every replica reaches the same ones in whatever order the changes came.
"""

from dataclasses import replace

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_stats import STAT_COUNT, Stat, contributions
from palate_criteria.data.feedback import Feedback
from palate_criteria.ranking.model import Recommender

_UNIT = 2**24


def delta_width(model: Recommender) -> int:
    return STAT_COUNT + 2 * len(model.mf.mean)


def deltas_by(published: Recommender, rows: Feedback) -> Ints:
    """The delta that each merged row adds to its item. `rows` must hold all of each user's."""
    shares = contributions(rows, published.interaction_weights), published.mf.contributions(rows)
    return np.rint(np.concatenate(shares, axis=1) * _UNIT).astype(np.int64)


@finite_kernel
def summed_by_item(items: Ints, deltas: Ints) -> tuple[Ints, Ints]:
    """The distinct items, and each one's rows summed."""
    distinct = np.unique(items)
    summed = np.zeros((len(distinct), deltas.shape[1]), np.int64)
    for row, slot in enumerate(np.searchsorted(distinct, items)):
        for column in range(deltas.shape[1]):
            summed[slot, column] += deltas[row, column]
    return distinct, summed


def with_updated_items(
    live: Recommender, published: Recommender, items: Ints, deltas: Ints
) -> Recommender:
    """`live`, with these items as published plus their deltas. `deltas` has a row for each."""
    stats, mf, boost = published.stats, published.mf, float(published.config.new_item_boost)
    rows = _stats(items, deltas, stats.table, boost, stats.usual_popularity, stats.lightness)
    item_bias = live.mf.item_bias.copy()
    item_bias[items] = _biases(items, deltas, mf.item_bias, published.rating_sums, mf.item_l2)
    moved = replace(live.mf, item_bias=item_bias)
    return replace(live, mf=moved, stats=live.stats.with_rows(items, rows))


@finite_kernel
def _stats(
    items: Ints,
    deltas: Ints,
    trained: Floats,
    boost: float,
    most_head_start: float,
    lightness: float,
) -> Floats:
    rows = np.empty((len(items), STAT_COUNT))
    for slot, item in enumerate(items):
        own, is_new = rows[slot], item >= len(trained)
        for total in range(STAT_COUNT):
            own[total] = deltas[slot, total] / _UNIT
        if is_new:  # it has had less time to be found
            head_start = boost * own[Stat.POPULARITY]
            own[Stat.POPULARITY] += min(max(head_start, 0), most_head_start)
        own[Stat.BY_LIGHT_USERS] = own[Stat.POPULARITY] * lightness
        for total in range(STAT_COUNT):
            own[total] = max(0, own[total] + (0 if is_new else trained[item, total]))
    return rows


@finite_kernel
def _biases(items: Ints, deltas: Ints, trained: Floats, sums: Floats, l2: float) -> Floats:
    """Each item's new bias: its shrunk mean rating, plus training's correction for its raters.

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
            new_count = old_count + deltas[slot, STAT_COUNT + head] / _UNIT
            new_sum = old_sum + deltas[slot, STAT_COUNT + heads + head] / _UNIT
            old_mean, new_mean = old_sum / (old_count + l2), new_sum / (new_count + l2)
            kept = (min(old_count, new_count) + l2) / (max(old_count, new_count) + l2)
            biases[slot, head] = bias + (new_mean - old_mean) - (1 - kept) * (bias - old_mean)
    return biases
