"""What can truly be said of an item to anyone, and which of a card's causes are worth saying."""

from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_stats import ItemStats, Stat
from palate_criteria.ranking.causes import NOTHING, Cause
from palate_criteria.ranking.model import FEWEST_RATINGS

FEWEST_GUESTS = 3

_LEAST_LIKED_SHARE = 0.6
_FEWEST_FOR_POPULAR = 10
# Trending is this many times the item's usual share of guests, at this half-life.
_LEAST_RISE, _TREND = 1.5, 2
# In log odds. Criteria, ratings and popularity need only gain, since their truth is the test.
_LEAST_GAINS = np.array([0.1 * (cause < Cause.CRITERIA or cause == Cause.TREND) for cause in Cause])
_CAUSES = len(Cause)


class ClaimThresholds(NamedTuple):
    """What an item must beat. `steady` is the trend that goes with a popularity of 1."""

    popularity: float
    liked_share: float
    bias: float
    steady: float
    trend_scale: float

    @classmethod
    def of(cls, stats: ItemStats, bias: float) -> Self:
        return cls(
            popularity=float(max(_FEWEST_FOR_POPULAR, stats.usual_popularity)),
            liked_share=max(stats.liked_share, _LEAST_LIKED_SHARE),
            bias=bias,
            steady=float(stats.trained_trends[_TREND] / stats.smoothed_popularity),
            trend_scale=float(stats.trend_scales[_TREND]),
        )


@finite_kernel
def _is_true(cause: int, stats: Floats, bias: float, thresholds: ClaimThresholds) -> bool:
    """False where an item with these totals is not trending, well rated or popular."""
    popularity, ratings = float(stats[Stat.POPULARITY]), float(stats[Stat.RATINGS])
    if cause == Cause.TREND:
        lately = float(stats[Stat.TREND + _TREND]) * thresholds.trend_scale
        return lately >= max(FEWEST_GUESTS, _LEAST_RISE * popularity * thresholds.steady)
    if cause == Cause.LIKING:
        # A diner will hold the words against the stars, so both must agree.
        is_liked = float(stats[Stat.LIKES]) >= np.float32(thresholds.liked_share * ratings)
        return bool(ratings >= FEWEST_RATINGS and bias >= thresholds.bias and is_liked)
    return cause != Cause.POPULARITY or popularity > thresholds.popularity


@finite_kernel
def in_order(
    gains: Floats, items: Ints, stats: Floats, item_bias: Floats, thresholds: ClaimThresholds
) -> Ints:
    """Each item's causes, padded with NOTHING: the user's own first, and then the larger first."""
    ranked = np.full(gains.shape, NOTHING)
    for slot, item in enumerate(items):
        count = 0
        for cause in range(_CAUSES):
            is_large = gains[slot, cause] > _LEAST_GAINS[cause]
            if is_large and _is_true(cause, stats[item], item_bias[item, 0], thresholds):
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
