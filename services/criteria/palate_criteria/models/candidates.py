"""The few items worth scoring: neighbours of the user's, near their places, or popular."""

import numpy as np

from palate.arrays import Bools, Floats, Ints, finite_kernel
from palate_criteria.models.feedback import Kind
from palate_criteria.models.item_knn import EASE, WALK
from palate_criteria.models.recommender import Recommender, UserState
from palate_criteria.models.top_k import top_k
from palate_criteria.models.weighing import Signal

CANDIDATES = 100

# Beside the walk.
_EASE_WEIGHT = 0.2
# The prior grows by this much at one of the user's places, and by half that at this distance.
_NEARNESS_WEIGHT, _NEAR_KM = 10.0, 1.5
_MOST_ANCHORS = 6


def likelihoods(model: Recommender, user: UserState) -> Floats:
    """A quick score for every item."""
    knn, axes = model.item_knn, model.places.axes
    return _likelihoods(
        user.items, user.signals, knn.neighbours, knn.weights, model.totals.prior, axes
    )


def likeliest(model: Recommender, user: UserState, allowed: Bools, size: int) -> Ints:
    """In ascending order."""
    return top_k(likelihoods(model, user), allowed, size)


@finite_kernel
def _likelihoods(
    items: Ints, signals: Floats, neighbours: Ints, weights: Floats, prior: Floats, axes: Floats
) -> Floats:
    length = np.float32(max(len(items), 1))
    scores = prior.copy()
    east, north, up = axes[0], axes[1], axes[2]
    anchors = _anchors(items, signals, east)
    for anchor in anchors:
        x, y, z = east[anchor], north[anchor], up[anchor]
        height = np.float32(_NEARNESS_WEIGHT * _NEAR_KM**2 / len(anchors))
        for item in range(len(prior)):
            square = (east[item] - x) ** 2 + (north[item] - y) ** 2 + (up[item] - z) ** 2
            scores[item] += prior[item] * height / (square + np.float32(_NEAR_KM**2))
    for row, item in enumerate(items):
        share = signals[row, Signal.WEIGHT] / length
        if Kind.CLICK <= int(signals[row, Signal.KIND]) <= Kind.SAVE:
            scores[item] += share
        for k in range(neighbours.shape[1] if item < len(neighbours) else 0):
            if neighbours[item, k] < 0:
                break
            weight = weights[item, k, WALK] + np.float32(_EASE_WEIGHT) * weights[item, k, EASE]
            scores[neighbours[item, k]] += weight * share
    return scores


@finite_kernel
def _anchors(items: Ints, signals: Floats, east: Floats) -> Ints:
    """The few of the user's items that have a place and count the most."""
    weights, is_located = np.empty(len(items), np.float32), np.empty(len(items), np.bool_)
    for row, item in enumerate(items):
        weights[row], is_located[row] = signals[row, Signal.RECENT_WEIGHT], east[item] != 0
    return items[top_k(weights, is_located, _MOST_ANCHORS)]
