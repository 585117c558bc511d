"""What one item's own ratings show, and how surely. All on 0–1, with NaN for a blank."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from palate.arrays import Floats

# A tenth of a point on 1–5. A smaller difference is not worth an owner's attention.
LEAST_DIFFERENCE = 0.025

_TWO_SIDED = 0.975
# Five equal ratings are no certainty: each spread starts from this many of the usual size.
_PRIOR_RATINGS, _USUAL_SPREAD, _USUAL_CONTRAST = 2, 0.22, 0.16
# A trend sets the latest third of the dated ratings against the rest.
RECENT_SHARE, _FEWEST_RECENT, _MOST_RECENT = 1 / 3, 10, 100
# An owner reads a trend for every criterion, so each needs more evidence.
_TREND_TWO_SIDED = 0.995
# Slopes are shrunk toward equal ones by this much squared deviation.
_SLOPE_PRIOR = 1.0


class Mean(NamedTuple):
    value: float
    error: float
    size: int

    @classmethod
    def of(cls, column: Floats) -> "Mean":
        given = column[~np.isnan(column)].astype(float)
        squares = ((given - given.mean()) ** 2).sum() + _PRIOR_RATINGS * _USUAL_SPREAD**2
        variance = squares / (len(given) - 1 + _PRIOR_RATINGS)
        return cls(float(given.mean()), math.sqrt(variance / len(given)), len(given))

    @property
    def margin(self) -> float:
        """The margin of error: half the width of the 95% interval."""
        return self.error * _quantile(self.size, _TWO_SIDED)


def weakest(ratings: Floats, usual: Floats, risk: float) -> int | None:
    """The column of (raters, criteria) that lies surely below the others, each against `usual`.

    `risk` is the chance of naming one where none does. A rater's harshness lowers all their
    ratings, so the error comes from each one's own contrast.
    """
    width = ratings.shape[1]
    counts, means = (~np.isnan(ratings)).sum(0), np.nanmean(ratings, axis=0, dtype=float)
    lowest = int((means - usual).argmin())
    contrast = np.full(width, -1 / (width - 1))
    contrast[lowest] = 1
    influences = np.nan_to_num((ratings - means) / counts) @ contrast
    size = int(counts[lowest])
    squares = size**2 * (influences**2).sum() + _PRIOR_RATINGS * _USUAL_CONTRAST**2
    error = math.sqrt(squares / (size - 1 + _PRIOR_RATINGS) / size)
    least = max(error * _quantile(size, 1 - risk / width), LEAST_DIFFERENCE)
    return lowest if (means - usual) @ contrast < -least else None


def trend(column: Floats, dates: Floats) -> float | None:
    """The latest ratings' mean less the earlier ones'. 0 unless it is real; None with too few."""
    known = ~np.isnan(column) & ~np.isnan(dates)
    column, dates = column[known], dates[known]
    count = int(np.clip(len(dates) * RECENT_SHARE, _FEWEST_RECENT, _MOST_RECENT))
    if len(dates) < count + _FEWEST_RECENT:
        return None
    is_recent = dates >= np.sort(dates)[-count]
    if (~is_recent).sum() < _FEWEST_RECENT:
        return None
    recent, earlier = Mean.of(column[is_recent]), Mean.of(column[~is_recent])
    change = recent.value - earlier.value
    margin = math.hypot(recent.error, earlier.error) * _quantile(len(dates), _TREND_TWO_SIDED)
    return change if abs(change) > max(margin, LEAST_DIFFERENCE) else 0.0


def overall_slopes(values: Floats, width: int) -> Floats:
    """What a step in each criterion adds to the overall rating, from (ratings, 1 + criteria)."""
    equal = np.full(width, 1 / width)
    whole = values[~np.isnan(values).any(1)].astype(float)
    if not len(whole):
        return equal
    centred = whole - whole.mean(0)
    overall, criteria = centred[:, 0], centred[:, 1:]
    gram = criteria.T @ criteria + _SLOPE_PRIOR * np.eye(width)
    return np.asarray(np.linalg.solve(gram, criteria.T @ overall + _SLOPE_PRIOR * equal).clip(0))


def _quantile(size: int, level: float) -> float:
    return float(stdtrit(size - 1 + _PRIOR_RATINGS, level))
