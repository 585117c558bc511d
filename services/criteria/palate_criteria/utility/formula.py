"""Utility: how near an item's predicted criteria lie to a user's expectations, plus a penalty.

similarity = 1 − distance(expectation, predicted) / the largest distance on the scale
penalty    = P_over or P_under + mean over criteria of (w⁺·excess − w⁻·shortfall), within ±1

A row of penalties is [P_over, P_under, w⁺ for each criterion, w⁻ for each]. UBM has all zeros,
and PEM and PEM+ use the first two. PEMC is monotone: it uses the slopes, none of them negative, and
its distance counts only shortfalls.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel

UtilityMethod = Literal["ubm", "pem", "pem+", "pemc"]
UTILITY_METHODS: tuple[UtilityMethod, ...] = get_args(UtilityMethod)
DEFAULT_UTILITY: UtilityMethod = "pemc"

# Far below a rating step, and above float32's rounding.
MET_WITHIN = 1e-6

# An L2 weight this strong keeps each expectation on its anchor, and no swarm runs.
ANCHORED = 1e9

# Columns of a row of penalties. The slopes are w⁺ for each criterion, then w⁻ for each.
OVER, UNDER, SLOPES = 0, 1, 2


class UtilityTerms(NamedTuple):
    """Each item's utility and its parts. `side` is +1 over the expectations, −1 under, 0 met."""

    utility: Floats
    similarity: Floats
    penalty: Floats
    side: Floats


@dataclass(frozen=True)
class UtilityModel:
    """Users' expectations and clusters; each cluster's centre, prior, shift and penalties."""

    expectations: Floats
    clusters: Ints
    centres: Floats
    priors: Floats
    shifts: Floats
    penalties: Floats
    anchor_l2: float
    manhattan: bool
    monotone: bool = False

    @classmethod
    def neutral(cls, users: int, criteria: int, factors: int) -> Self:
        """A model with mid-scale expectations and no penalties, for data with no criteria."""
        middles = np.full((users, criteria), 0.5, np.float32)
        clusters, centres = np.zeros(users, np.int32), np.zeros((1, factors), np.float32)
        penalties = no_penalties(1, criteria)
        return cls(middles, clusters, centres, middles[:1], np.zeros(1), penalties, ANCHORED, False)

    @cached_property
    def largest_cluster(self) -> int:
        return int(np.bincount(self.clusters, minlength=1).argmax())


def no_penalties(clusters: int, criteria: int) -> Floats:
    return np.zeros((clusters, SLOPES + 2 * criteria), np.float32)


def slopes(penalties: Floats) -> tuple[Floats, Floats]:
    """The slopes w⁺ and w⁻ of a row of penalties."""
    excess, shortfall = np.split(penalties[SLOPES:], 2)
    return excess, shortfall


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
def pem_utility(similarity: np.floating[Any], side: np.floating[Any], difference: float) -> Any:
    """Utility where P_over and P_under are ± half their `difference`, and there are no slopes."""
    return similarity + side * difference / 2


@finite_kernel
def compare_rows(expectations: Floats, criteria: Floats, manhattan: bool) -> tuple[Floats, Floats]:
    """Similarities and sides, where each row of `criteria` has its own row of `expectations`."""
    similarities, sides = np.empty(len(criteria), np.float32), np.empty(len(criteria), np.float32)
    for row in range(len(criteria)):
        similarities[row], sides[row] = compare(expectations[row], criteria, row, manhattan)
    return similarities, sides


@finite_kernel
def utility_terms(
    expectation: Floats, criteria: Floats, penalties: Floats, manhattan: bool, monotone: bool
) -> tuple[Floats, Floats, Floats, Floats]:
    """The fields of `UtilityTerms`, for `criteria` of (items, criteria)."""
    count = len(expectation)
    utility, similarity, penalty, side = np.empty((4, len(criteria)))
    capped = np.empty((1, count), np.float32)
    for row in range(len(criteria)):
        similarity[row], side[row] = compare(expectation, criteria, row, manhattan)
        graded = 0.0
        for c in range(count):
            capped[0, c] = min(criteria[row, c], expectation[c])
            gap = criteria[row, c] - expectation[c]
            graded += gap * penalties[SLOPES + c if gap > 0 else SLOPES + count + c]
        if monotone:
            similarity[row], _ = compare(expectation, capped, 0, manhattan)
        step = penalties[OVER] if side[row] > 0 else penalties[UNDER] if side[row] < 0 else 0.0
        penalty[row] = min(max(step + graded / count, -1.0), 1.0)
        utility[row] = similarity[row] + penalty[row]
    return utility, similarity, penalty, side
