"""The few items worth scoring: neighbours of the user's, near or like their places, or popular."""

from collections.abc import Sequence

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import EASE, WALK
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.features.tags import LIFT, taste_for_tags
from palate_criteria.ranking.model import Recommender, RetrievalInputs, UserState
from palate_criteria.ranking.top_k import top_k

CANDIDATES = 100

# Beside the walk.
_EASE_WEIGHT = 0.2
# The prior grows by this much at one of the user's places, and by half that at this distance.
_NEARNESS_WEIGHT, _NEAR_KM = 10.0, 1.5
_MOST_ANCHORS = 6
_MOST_TAGS = 3


def likelihoods(model: Recommender, user: UserState) -> Floats:
    """A quick score for every item."""
    return _likelihoods(user.items, user.signals, model.retrieval_inputs)


def likeliest(model: Recommender, user: UserState, allowed: Bools, size: int) -> Ints:
    """In ascending order."""
    return top_k(likelihoods(model, user), allowed, size)


def likeliest_together(
    model: Recommender, members: Sequence[UserState], allowed: Bools, size: int
) -> Ints:
    """By the product of the members' odds, as the mean of their scores is its logarithm."""
    odds = likelihoods(model, members[0]).astype(np.float64)
    for member in members[1:]:
        _multiply(odds, likelihoods(model, member), model.odds_in_company)
    return top_k(odds, allowed, size)


@finite_kernel
def _multiply(odds: Floats, own: Floats, in_company: Floats) -> None:
    for item in range(len(odds)):
        odds[item] = odds[item] * own[item] * in_company[item]


@finite_kernel
def _likelihoods(items: Ints, signals: Floats, retrieval_inputs: RetrievalInputs) -> Floats:
    scores = retrieval_inputs.prior.copy()
    if retrieval_inputs.is_placed:
        _lift_by_nearness(scores, items, signals, retrieval_inputs.prior, retrieval_inputs.axes)
    _add_neighbours(scores, items, signals, retrieval_inputs.neighbours, retrieval_inputs.weights)
    if retrieval_inputs.is_placed:
        taste = taste_for_tags(items, signals, retrieval_inputs.tags, retrieval_inputs.tag_shares)
        _lift_by_tags(scores, taste, retrieval_inputs.tag_starts, retrieval_inputs.tagged)
    for item in range(len(scores)):
        scores[item] *= retrieval_inputs.discounts[item]
    return scores


@finite_kernel
def _lift_by_nearness(
    scores: Floats, items: Ints, signals: Floats, prior: Floats, axes: Floats
) -> None:
    east, north, up = axes[0], axes[1], axes[2]
    anchors = _anchors(items, signals, east)
    for anchor in anchors:
        x, y, z = east[anchor], north[anchor], up[anchor]
        height = np.float32(_NEARNESS_WEIGHT * _NEAR_KM**2 / len(anchors))
        for item in range(len(prior)):
            square = (east[item] - x) ** 2 + (north[item] - y) ** 2 + (up[item] - z) ** 2
            scores[item] += prior[item] * height / (square + np.float32(_NEAR_KM**2))


@finite_kernel
def _add_neighbours(
    scores: Floats, items: Ints, signals: Floats, neighbours: Ints, weights: Floats
) -> None:
    length = np.float32(max(len(items), 1))
    for row, item in enumerate(items):
        share = signals[row, Signal.WEIGHT] / length
        if Kind.CLICK <= int(signals[row, Signal.KIND]) <= Kind.SAVE:
            scores[item] += share
        for k in range(neighbours.shape[1] if item < len(neighbours) else 0):
            if neighbours[item, k] < 0:
                break
            weight = weights[item, k, WALK] + np.float32(_EASE_WEIGHT) * weights[item, k, EASE]
            scores[neighbours[item, k]] += weight * share


@finite_kernel
def _anchors(items: Ints, signals: Floats, east: Floats) -> Ints:
    """The few of the user's items that have a place and count the most."""
    weights, is_located = np.empty(len(items), np.float32), np.empty(len(items), np.bool_)
    for row, item in enumerate(items):
        weights[row], is_located[row] = signals[row, Signal.RECENT_WEIGHT], east[item] != 0
    return items[top_k(weights, is_located, _MOST_ANCHORS)]


@finite_kernel
def _lift_by_tags(scores: Floats, taste: Floats, starts: Ints, tagged: Ints) -> None:
    lifts = taste[:, LIFT].copy()
    for tag in top_k(lifts, lifts > 1, _MOST_TAGS):
        for item in tagged[starts[tag] : starts[tag + 1]]:
            scores[item] *= np.sqrt(lifts[tag])
