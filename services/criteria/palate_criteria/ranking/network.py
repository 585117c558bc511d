"""Blend: would the user go, and would they be glad of it?

score = a small network over the features + weight · log Pr(likes it) + weighted utility
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats
from palate.kernels import finite_kernel, quick_log
from palate_criteria.components.item_stats import SHORTFALL_WEIGHT
from palate_criteria.ranking.features.columns import FEATURE_COUNT, Feature

HIDDEN = 16
# What a similar place gains for being of the same kind, or near.
LEAST_LIKENESS_WEIGHT = 0.5

# Pr(likes it) = σ(liking · [1, the predicted overall rating, logit of the item's liked share])
LIKING_BIAS, BY_OVERALL, BY_LIKED_SHARE = 0, 1, 2
BY_SHARE_ALONE = np.array([0.0, 0.0, 1.0])

# Utility always counts, so that a user's stated expectations do.
_UTILITY_WEIGHT = 0.5
# Training starts from these. Those with a sign only grow, so they count even where it saw none.
_FIRST_WEIGHTS = {
    Feature.WALK: 1,
    Feature.CLICKED: 1,
    Feature.SAVED: 1.5,
    Feature.TAG_HABIT: 1.5,
    Feature.TAG_REGRET: -2,
    Feature.REGRET: -10,
    Feature.SHORTFALL: -SHORTFALL_WEIGHT,
}
_TINY = 1e-6


class Network(NamedTuple):
    """The blend's weights, as kernels take them."""

    linear: Floats
    inner: Floats
    bias: Floats
    outer: Floats
    liking: Floats
    liking_weight: float


@dataclass(frozen=True)
class Blend:
    """linear · [features, overall rating, utility] + outer · relu(inner · features + bias)
    + liking_weight · log Pr(likes it)
    """

    linear: Floats
    inner: Floats
    bias: Floats
    outer: Floats
    liking: Floats = field(default_factory=BY_SHARE_ALONE.copy)
    liking_weight: float = 0.0
    likeness_weight: float = LEAST_LIKENESS_WEIGHT

    @cached_property
    def network(self) -> Network:
        layers = (self.linear, self.inner, self.bias, self.outer)
        linear, inner, bias, outer = (np.ascontiguousarray(own, np.float32) for own in layers)
        return Network(linear, inner, bias, outer, self.liking, float(self.liking_weight))

    @cached_property
    def utility_weight(self) -> float:
        return float(self.linear[-1])

    def score(self, features: Floats, overall: Floats, utility: Floats) -> Floats:
        return blend_scores(features, overall, utility, self.network)

    @classmethod
    def untrained(cls) -> Self:
        linear, silent = np.zeros(FEATURE_COUNT, np.float32), np.zeros(HIDDEN, np.float32)
        linear[list(_FIRST_WEIGHTS)] = list(_FIRST_WEIGHTS.values())
        return cls.of_network(linear, np.outer(linear, silent), silent, silent)

    @classmethod
    def of_network(cls, linear: Floats, inner: Floats, bias: Floats, outer: Floats) -> Self:
        """`linear` is for the features alone."""
        return cls(
            np.append(linear, np.array([0, _UTILITY_WEIGHT], np.float32)), inner, bias, outer
        )


@finite_kernel
def blend_scores(features: Floats, overall: Floats, utility: Floats, network: Network) -> Floats:
    """Each inner loop runs along the rows, so that it vectorises."""
    linear, inner, bias, outer, liking, liking_weight = network
    count, width = features.shape
    by_overall, by_utility = linear[width:]
    column, sums = np.empty(count, np.float32), np.zeros((1 + HIDDEN, count), np.float32)
    for feature in range(width):
        is_used = False
        for row in range(count):
            column[row] = features[row, feature]
            is_used |= column[row] != 0
        for unit in range(1 + HIDDEN if is_used else 0):
            weight = np.float32(inner[feature, unit] if unit < HIDDEN else linear[feature])
            for row in range(count if weight else 0):
                sums[unit, row] += weight * column[row]
    for unit in range(HIDDEN):
        offset, weight = np.float32(bias[unit]), np.float32(outer[unit])
        for row in range(count):
            sums[HIDDEN, row] += weight * max(sums[unit, row] + offset, np.float32(0))
    scores = np.empty(count)
    for row in range(count):
        logit = liking[LIKING_BIAS] + liking[BY_OVERALL] * overall[row]
        log_share = features[row, Feature.LIKED_SHARE]
        logit += liking[BY_LIKED_SHARE] * (log_share - quick_log(1 + _TINY - math.exp(log_share)))
        scores[row] = sums[HIDDEN, row] + by_overall * overall[row] + by_utility * utility[row]
        scores[row] -= liking_weight * quick_log(1 + math.exp(np.float32(-logit)))
    return scores
