"""What raised the network's score: a cause's gain is what the score loses without it."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import EASE, WALK, slots_of
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.places import NO_TAG, nearness
from palate_criteria.ranking.causes import CAUSE_COUNT, NETWORK_CAUSES, NOTHING, Cause, Causes
from palate_criteria.ranking.features.build import COLUMNS, undo_groups
from palate_criteria.ranking.features.columns import FeatureInputs
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Network, network_scores
from palate_criteria.ranking.query import Candidates
from palate_criteria.ranking.user import UserState
from palate_criteria.ranking.variety import picked_kinds

_CAUSES = np.array([NOTHING if column.cause is None else column.cause for column in COLUMNS])
_NEUTRALS = np.array([column.neutral for column in COLUMNS], np.float32)


def network_causes(model: Recommender, user: UserState, shown: Candidates) -> Causes:
    of_shown = shown.items, shown.features, shown.overall
    of_model = model.places.kinds, model.feature_inputs, model.network
    return Causes(*_causes(user.items, user.signals, *of_shown, *of_model))


@finite_kernel
def _causes(
    own: Ints,
    signals: Floats,
    items: Ints,
    features: Floats,
    overall: Floats,
    kinds: Ints,
    inputs: FeatureInputs,
    network: Network,
) -> tuple[Floats, Ints, Ints]:
    count = len(items)
    # A table of features with each cause undone, and then one as they are.
    tables = np.empty((NETWORK_CAUSES + 1, len(features), count), np.float32)
    for cause in range(NETWORK_CAUSES + 1):
        for feature in range(len(features)):
            is_undone, neutral = _CAUSES[feature] == cause, _NEUTRALS[feature]
            for at in range(count):
                tables[cause, feature, at] = neutral if is_undone else features[feature, at]
    undo_groups(tables, items, inputs)
    side_by_side = np.empty((len(features), len(tables) * count), np.float32)
    ratings = np.empty(len(tables) * count, np.float32)
    for cause in range(len(tables)):
        for at in range(count):
            ratings[cause * count + at] = overall[at]
            for feature in range(len(features)):
                side_by_side[feature, cause * count + at] = tables[cause, feature, at]
    scores = network_scores(network, side_by_side, ratings, np.zeros(len(ratings)))
    gains = np.zeros((count, CAUSE_COUNT))
    for at in range(count):
        for cause in range(NETWORK_CAUSES):
            gains[at, cause] = scores[NETWORK_CAUSES * count + at] - scores[cause * count + at]
    rows = _strongest_rows(own, signals, items, gains, inputs)
    return gains, rows, _favourite_kinds(own, signals, items, kinds, inputs)


@finite_kernel
def _strongest_rows(
    own: Ints, signals: Floats, items: Ints, gains: Floats, inputs: FeatureInputs
) -> Ints:
    """For each item, the user's row that did most for it, of those that have it as a neighbour.

    Each row is credited with its share of the gains from neighbours, nearness and tags. The item's
    HISTORY gain then becomes that row's lead over the user's other rows.
    """
    config, points, tags = inputs.config[0], inputs.points, inputs.tags
    links, rows = _links(own, items, inputs), np.full(len(items), NOTHING)
    near, alike, credits = np.zeros((3, len(own)), np.float32)
    for at, item in enumerate(items):
        for row, other in enumerate(own if inputs.has_details else own[:0]):
            square, alike[row] = np.float32(0), 0
            for axis in range(3):
                square += (points[item, axis] - points[other, axis]) ** 2
            near[row] = nearness(square, config.district_km)
            for tag in tags[item]:
                for theirs in tags[other]:
                    alike[row] += tag == theirs and tag != NO_TAG
        credits[:] = 0
        _credit(credits, links[at], signals, gains[at, Cause.HISTORY.value])
        _credit(credits, near, signals, gains[at, Cause.NEARNESS.value])
        _credit(credits, alike, signals, gains[at, Cause.TAG.value])
        best = 0.0
        for row in range(len(own)):
            if links[at, row] and credits[row] > best:
                rows[at], best = row, credits[row]
        others = (credits.sum() - best) / max(len(own) - 1, 1)
        rough = gains[at, Cause.NEARNESS.value] + gains[at, Cause.TAG.value]
        gains[at, Cause.HISTORY.value] = best - others - config.credit_doubt * rough
    return rows


@finite_kernel
def _credit(credits: Floats, ties: Floats, signals: Floats, gain: float) -> None:
    """Share a gain among the rows, by each one's weight and its tie to the item."""
    total = 0.0
    for row in range(len(ties)):
        total += ties[row] * signals[row, Signal.WEIGHT]
    for row in range(len(ties) if total else 0):
        credits[row] += gain * ties[row] * signals[row, Signal.WEIGHT] / total


@finite_kernel
def _links(own: Ints, items: Ints, inputs: FeatureInputs) -> Floats:
    """The kNN weight to each item from each of the user's: (items, own)."""
    neighbours, weights, ease_weight = (
        inputs.neighbours,
        inputs.weights,
        inputs.config[0].ease_weight,
    )
    slots, links = slots_of(items, len(neighbours)), np.zeros((len(items), len(own)), np.float32)
    for row, item in enumerate(own):
        for k in range(neighbours.shape[1] if item < len(neighbours) else 0):
            at = slots[neighbours[item, k]] - 1
            if at >= 0:
                links[at, row] = weights[item, k, WALK] + ease_weight * weights[item, k, EASE]
    return links


@finite_kernel
def _favourite_kinds(
    own: Ints, signals: Floats, items: Ints, kinds: Ints, inputs: FeatureInputs
) -> Ints:
    """For each item, its kind that the user picks most beyond that kind's share of the items."""
    found, shares = np.full(len(items), NOTHING), inputs.tag_shares
    picked = picked_kinds(own, signals, kinds, len(shares))
    for at, item in enumerate(items):
        best = 0.0
        for tag in kinds[item]:
            surplus = picked[tag] - shares[tag] * picked[NO_TAG]
            if tag != NO_TAG and picked[tag] >= inputs.config[0].least_picked and surplus > best:
                found[at], best = tag, surplus
    return found
