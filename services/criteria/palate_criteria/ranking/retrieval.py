"""A quick score for every item, by which the few that are worth scoring properly are picked.

An item is likely if it is popular, a neighbour of the user's items, near them, or of their kind.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import EASE, WALK, ItemKNN
from palate_criteria.components.item_stats import ItemStats
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.places import Places, nearness
from palate_criteria.ranking.features.tags import LIFT, taste_for_tags
from palate_criteria.ranking.top_k import top_k
from palate_criteria.ranking.user import UserState


class RetrievalInputs(NamedTuple):
    """The parts of a model that candidates come from, as kernels take them."""

    config: Sequence[RankerConfig]
    prior: Floats
    discounts: Floats
    neighbours: Ints
    weights: Floats
    has_details: bool
    axes: Floats
    tags: Ints
    tag_shares: Floats
    tag_starts: Ints
    tagged: Ints

    @classmethod
    def of(cls, config: RankerConfig, stats: ItemStats, knn: ItemKNN, places: Places) -> Self:
        learned = stats.prior, stats.discounts, knn.neighbours, knn.weights
        details = places.has_details, places.axes, places.tags, places.tag_shares
        return cls(config.packed, *learned, *details, *places.items_by_tag)


@finite_kernel
def likelihoods(items: Ints, signals: Floats, inputs: RetrievalInputs) -> Floats:
    """Each item's retrieval score, as odds, for the user who has these `items` and `signals`."""
    scores, discounts = inputs.prior.copy(), inputs.discounts
    if inputs.has_details:
        _lift_by_nearness(scores, items, signals, inputs)
    _add_neighbours(scores, items, signals, inputs)
    if inputs.has_details:
        _lift_by_tags(scores, items, signals, inputs)
    for item in range(len(scores)):
        scores[item] *= discounts[item]
    return scores


def joint_likelihoods(
    members: Sequence[UserState], inputs: RetrievalInputs, odds_in_company: Floats
) -> Floats:
    """The product of the members' odds, since the mean of their scores is its logarithm."""
    first, *others = (likelihoods(member.items, member.signals, inputs) for member in members)
    odds = first.astype(np.float64)
    for own in others:
        odds *= own * odds_in_company
    return odds


@finite_kernel
def _lift_by_nearness(
    scores: Floats, items: Ints, signals: Floats, inputs: RetrievalInputs
) -> None:
    """Raise the scores of items near the few located items of the user's that count the most."""
    config, prior, (east, north, up) = inputs.config[0], inputs.prior, inputs.axes
    weights = signals[:, Signal.RECENT_WEIGHT].copy()
    anchors, km = items[top_k(weights, east[items] != 0, config.most_anchors)], config.near_km
    for anchor in anchors:
        x, y, z = east[anchor], north[anchor], up[anchor]
        height = np.float32(config.nearness_weight / len(anchors))
        for item in range(len(prior)):
            square = (east[item] - x) ** 2 + (north[item] - y) ** 2 + (up[item] - z) ** 2
            scores[item] += prior[item] * height * nearness(square, km)


@finite_kernel
def _add_neighbours(scores: Floats, items: Ints, signals: Floats, inputs: RetrievalInputs) -> None:
    neighbours, weights = inputs.neighbours, inputs.weights
    length, ease_weight = np.float32(max(len(items), 1)), np.float32(inputs.config[0].ease_weight)
    for row, item in enumerate(items):
        share = signals[row, Signal.WEIGHT] / length
        if Kind.CLICK <= int(signals[row, Signal.KIND]) <= Kind.SAVE:
            scores[item] += share
        for k in range(neighbours.shape[1] if item < len(neighbours) else 0):
            if neighbours[item, k] < 0:
                break
            weight = weights[item, k, WALK] + ease_weight * weights[item, k, EASE]
            scores[neighbours[item, k]] += weight * share


@finite_kernel
def _lift_by_tags(scores: Floats, items: Ints, signals: Floats, inputs: RetrievalInputs) -> None:
    taste = taste_for_tags(items, signals, inputs.tags, inputs.tag_shares, inputs.config[0])
    lifts, starts = taste[:, LIFT].copy(), inputs.tag_starts
    for tag in top_k(lifts, lifts > 1, inputs.config[0].most_tags):
        for item in inputs.tagged[starts[tag] : starts[tag + 1]]:
            scores[item] *= np.sqrt(lifts[tag])
