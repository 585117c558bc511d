"""What can truly be said of an item to anyone, and which of a card's causes are worth saying."""

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.models.causes import NOTHING, Cause
from palate_criteria.models.item_totals import ItemTotals, Total

FEWEST_GUESTS = 3

_FEWEST_RATINGS, _LEAST_LIKED_SHARE = 5, 0.6
_FEWEST_FOR_POPULAR = 10
# Trending is this many times the item's usual share of guests, at this half-life.
_LEAST_RISE, _TREND = 1.5, 2
# In log odds. Criteria, ratings and popularity need only gain, since their truth is the test.
_LEAST_GAINS = np.array([0.1 * (cause < Cause.CRITERIA or cause == Cause.TREND) for cause in Cause])
_CAUSES = len(Cause)


def standing_of(totals: ItemTotals, item_bias: Floats) -> Bools:
    """(items, Cause): false where an item is not trending, well rated or popular."""
    table, is_true = totals.table, np.ones((len(totals.table), _CAUSES), bool)
    popularity, ratings = table[:, Total.POPULARITY], table[:, Total.RATINGS]
    lately = table[:, Total.TREND + _TREND] * totals.trend_scales[_TREND]
    steady = popularity * (totals.trained_trends[_TREND] / totals.smoothed_popularity)
    is_true[:, Cause.TREND] = lately >= np.maximum(FEWEST_GUESTS, _LEAST_RISE * steady)
    least_likes = max(totals.liked_share, _LEAST_LIKED_SHARE) * ratings
    is_judged = ratings >= _FEWEST_RATINGS
    # A diner will hold the words against the stars, so both must agree.
    is_above = item_bias >= (np.median(item_bias[is_judged]) if is_judged.any() else 0)
    is_true[:, Cause.LIKING] = is_judged & is_above & (table[:, Total.LIKES] >= least_likes)
    is_true[:, Cause.POPULARITY] = popularity > max(_FEWEST_FOR_POPULAR, totals.usual_popularity)
    return is_true


@finite_kernel
def in_order(gains: Floats, standing: Bools, items: Ints) -> Ints:
    """Each item's causes, padded with NOTHING: the user's own first, and then the larger first."""
    ranked = np.full(gains.shape, NOTHING)
    for slot, item in enumerate(items):
        count = 0
        for cause in range(_CAUSES):
            if gains[slot, cause] > _LEAST_GAINS[cause] and standing[item, cause]:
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
