"""The network that scores a candidate: would the user go, and would they be satisfied?"""

import math
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats
from palate.kernels import finite_kernel, quick_log
from palate_criteria.ranking.features.build import COLUMNS, FEATURE_NAMES

# Pr(likes it) = σ(liking · [1, the predicted overall rating, logit of the item's liked share])
LIKING_BIAS, BY_OVERALL, BY_LIKED_SHARE = 0, 1, 2
BY_SHARE_ALONE = np.array([0.0, 0.0, 1.0])

# A new network starts with these, and keeps its own. Utility always counts, so that a user's stated
# expectations do.
HIDDEN, _UTILITY_WEIGHT = 16, 0.5

_LIKED_SHARE = FEATURE_NAMES.index("liked_share")
_TINY = 1e-6


class Network(NamedTuple):
    """The weights of one hidden layer, with a linear path beside it.

    score = linear · [features, overall rating, utility] + outer · relu(inner · features + bias)
            + liking_weight · log Pr(likes it)
    """

    linear: Floats
    inner: Floats
    bias: Floats
    outer: Floats
    liking: Floats = BY_SHARE_ALONE
    liking_weight: float = 0.0

    @classmethod
    def untrained(cls) -> Self:
        linear, silent = np.array([column.weight for column in COLUMNS]), np.zeros(HIDDEN)
        return cls.of_layers(linear, np.outer(linear, silent), silent, silent)

    @classmethod
    def of_layers(cls, linear: Floats, inner: Floats, bias: Floats, outer: Floats) -> Self:
        """A network whose `linear` is given for the features alone."""
        layers = np.append(linear, [0, _UTILITY_WEIGHT]), inner, bias, outer
        linear, inner, bias, outer = (np.ascontiguousarray(own, np.float32) for own in layers)
        return cls(linear, inner, bias, outer)


@finite_kernel
def network_scores(network: Network, features: Floats, overall: Floats, utility: Floats) -> Floats:
    """A score for each candidate of `features`, which is (features, candidates)."""
    linear, inner, bias, outer, liking, liking_weight = network
    (width, count), hidden = features.shape, len(bias)
    by_overall, by_utility = linear[width:]
    # The last row is the linear path. Inner loops run along the candidates, so that they vectorise.
    sums = np.zeros((hidden + 1, count), np.float32)
    for feature in range(width):
        is_used = False
        for at in range(count):
            is_used |= features[feature, at] != 0
        for unit in range(hidden + 1 if is_used else 0):
            weight = inner[feature, unit] if unit < hidden else linear[feature]
            for at in range(count if weight else 0):
                sums[unit, at] += weight * features[feature, at]
    for unit in range(hidden):
        offset, weight = bias[unit], outer[unit]
        for at in range(count):
            sums[hidden, at] += weight * max(sums[unit, at] + offset, np.float32(0))
    scores = np.empty(count)
    for at in range(count):
        logit = liking[LIKING_BIAS] + liking[BY_OVERALL] * overall[at]
        log_share = features[_LIKED_SHARE, at]
        logit += liking[BY_LIKED_SHARE] * (log_share - quick_log(1 + _TINY - math.exp(log_share)))
        scores[at] = sums[hidden, at] + by_overall * overall[at] + by_utility * utility[at]
        scores[at] -= liking_weight * quick_log(1 + math.exp(np.float32(-logit)))
    return scores
