"""Utility: how near an item's predicted criteria lie to a user's expectations, plus a penalty.

similarity = 1 − distance(expectation, predicted) / the largest distance on the scale
penalty    = P_over or P_under + mean over criteria of (w⁺·excess − w⁻·shortfall), within ±1

A row of penalties is [P_over, P_under, w⁺ for each criterion, w⁻ for each]. UBM has all zeros,
PEM and PEM+ use the first two, and PEMC uses them all.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from palate.arrays import Floats, Ints, finite_kernel

UtilityMethod = Literal["ubm", "pem", "pem+", "pemc"]
UTILITY_METHODS: tuple[UtilityMethod, ...] = get_args(UtilityMethod)
DEFAULT_UTILITY: UtilityMethod = "pemc"

# Far below a rating step, and above float32's rounding.
MET_WITHIN = 1e-6


@dataclass(frozen=True)
class UtilityModel:
    """`centres` place users in clusters; `priors`, `shifts` and `penalties` have a row for each."""

    expectations: Floats
    clusters: Ints
    centres: Floats
    priors: Floats
    shifts: Floats
    penalties: Floats
    pull: float
    manhattan: bool

    @property
    def largest_cluster(self) -> int:
        return int(np.bincount(self.clusters, minlength=1).argmax())


def no_penalties(clusters: int, criteria: int) -> Floats:
    return np.zeros((clusters, 2 + 2 * criteria), np.float32)


@finite_kernel
def compare(
    expectation: Floats, criteria: Floats, row: int, manhattan: bool
) -> tuple[np.float32, np.float32]:
    """The similarity of `criteria[row]`, and its side: +1 over, −1 under, 0 met."""
    distance = surplus = np.float32(0)
    for c in range(len(expectation)):
        gap = criteria[row, c] - expectation[c]
        distance += abs(gap) if manhattan else gap * gap
        surplus += gap
    distance /= np.float32(len(expectation))
    similarity = np.float32(1) - (distance if manhattan else np.float32(math.sqrt(distance)))
    return similarity, np.float32(int(surplus > MET_WITHIN) - int(surplus < -MET_WITHIN))


@finite_kernel
def appraise(expectation: Floats, criteria: Floats, penalties: Floats, manhattan: bool) -> Floats:
    """(4, items): utility, similarity, penalty and side, for `criteria` of (items, criteria)."""
    count = len(expectation)
    parts = np.empty((4, len(criteria)))
    for row in range(len(criteria)):
        similarity, side = compare(expectation, criteria, row, manhattan)
        graded = 0.0
        for c in range(count):
            gap = criteria[row, c] - expectation[c]
            graded += gap * penalties[2 + c if gap > 0 else 2 + count + c]
        step = penalties[0] if side > 0 else penalties[1] if side < 0 else 0.0
        penalty = min(max(step + graded / count, -1.0), 1.0)
        parts[0, row] = similarity + penalty
        parts[1, row] = similarity
        parts[2, row] = penalty
        parts[3, row] = side
    return parts
