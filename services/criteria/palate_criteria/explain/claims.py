"""What may truly be said of an item, and which of its causes are large enough to say."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_stats import Stat
from palate_criteria.config import RankerConfig
from palate_criteria.ranking.causes import CAUSE_COUNT, NOTHING, Cause
from palate_criteria.ranking.model import Recommender


class ClaimThresholds(NamedTuple):
    """What an item must beat to earn a reason. `steady` is the trend of a popularity of 1."""

    config: Sequence[RankerConfig]
    popularity: float
    liked_share: float
    bias: float
    steady: float
    trend_scale: float

    @classmethod
    def of(cls, model: Recommender) -> Self:
        config, stats = model.config, model.stats
        return cls(
            config.packed,
            float(max(config.fewest_for_popular, stats.usual_popularity)),
            max(stats.liked_share, config.least_liked_share),
            model.usual_bias,
            stats.trained_trends.item(config.claimed_trend) / stats.smoothed_popularity,
            stats.trend_scales.item(config.claimed_trend),
        )


def margins(model: Recommender, items: Ints) -> Floats:
    """How far a prediction must be from an expectation for the gap to be real: (items, criteria).

    It is the standard error of the item's bias.
    """
    mf = model.mf
    return _margins(items, model.stats.table, mf.deviation, mf.item_l2, model.config.least_margin)


@finite_kernel
def _margins(items: Ints, stats: Floats, deviation: Floats, item_l2: float, least: float) -> Floats:
    found = np.empty((len(items), len(deviation) - 1), np.float32)
    for at, item in enumerate(items):
        root = math.sqrt(stats[item, Stat.RATINGS] + item_l2)
        for criterion in range(len(deviation) - 1):
            found[at, criterion] = max(deviation[1 + criterion] / root, least)
    return found


@finite_kernel
def _may_claim(cause: int, gain: float, stats: Floats, bias: float, least: ClaimThresholds) -> bool:
    """Whether the cause may be given as a reason. A checkable one need only gain, and be true."""
    config = least.config[0]
    popularity, ratings = float(stats[Stat.POPULARITY]), float(stats[Stat.RATINGS])
    if cause == Cause.TREND:
        lately = float(stats[Stat.TREND + config.claimed_trend]) * least.trend_scale
        rising = max(config.fewest_guests, config.least_rise * popularity * least.steady)
        return gain > config.least_gain and lately >= rising
    if cause == Cause.LIKING:
        # A diner will hold the words against the stars, so both must agree.
        is_liked = float(stats[Stat.LIKES]) >= np.float32(least.liked_share * ratings)
        is_judged = ratings >= config.fewest_ratings
        return bool(gain > 0 and is_judged and bias >= least.bias and is_liked)
    if cause == Cause.POPULARITY:
        return gain > 0 and popularity > least.popularity
    return gain > (0 if cause == Cause.CRITERIA else config.least_gain)


@finite_kernel
def true_causes(
    gains: Floats, items: Ints, stats: Floats, item_bias: Floats, thresholds: ClaimThresholds
) -> Ints:
    """Each item's causes, padded with NOTHING: the user's own first, and then the larger first."""
    ranked = np.full(gains.shape, NOTHING)
    for slot, item in enumerate(items):
        count = 0
        for cause in range(CAUSE_COUNT):
            if _may_claim(cause, gains[slot, cause], stats[item], item_bias[item, 0], thresholds):
                at = count
                while at and _comes_before(gains[slot], cause, ranked[slot, at - 1]):
                    ranked[slot, at] = ranked[slot, at - 1]
                    at -= 1
                ranked[slot, at] = cause
                count += 1
    return ranked


@finite_kernel
def _comes_before(gains: Floats, cause: int, earlier: int) -> bool:
    return (cause < Cause.TREND) == (earlier < Cause.TREND) and gains[cause] > gains[earlier]
