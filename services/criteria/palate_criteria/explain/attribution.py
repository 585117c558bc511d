"""What raised the network's score: a cause's gain is what the score loses without it."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import EASE, WALK, slots_of
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.causes import CAUSE_COUNT, NOTHING, Cause, Causes
from palate_criteria.ranking.features.build import COLUMNS, FEATURE_NAMES, undo_groups
from palate_criteria.ranking.features.columns import FeatureInputs
from palate_criteria.ranking.features.tags import LIFT, taste_for_tags
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Network, network_scores
from palate_criteria.ranking.query import Candidates
from palate_criteria.ranking.user import UserState

_CAUSES = np.array([NOTHING if column.cause is None else column.cause for column in COLUMNS])
_NEUTRALS = np.array([column.neutral for column in COLUMNS], np.float32)
_NEAR_DISTRICT = FEATURE_NAMES.index("near_district")


def network_causes(model: Recommender, user: UserState, shown: Candidates) -> Causes:
    of_shown = shown.items, shown.features, shown.overall
    return Causes(
        *_causes(user.items, user.signals, *of_shown, model.feature_inputs, model.network)
    )


@finite_kernel
def _causes(
    own: Ints,
    signals: Floats,
    items: Ints,
    features: Floats,
    overall: Floats,
    inputs: FeatureInputs,
    network: Network,
) -> tuple[Floats, Ints, Ints]:
    count, config = len(items), inputs.config
    # Side by side: the items with each cause undone, and then as they are.
    table = np.empty((len(features), (CAUSE_COUNT + 1) * count), np.float32)
    ratings, undone = np.empty(table.shape[1], np.float32), np.empty_like(features)
    for cause in range(CAUSE_COUNT + 1):
        for feature in range(len(features)):
            for at in range(count):
                is_undone = _CAUSES[feature] == cause
                undone[feature, at] = _NEUTRALS[feature] if is_undone else features[feature, at]
        undo_groups(undone, cause, items, inputs)
        for at in range(count):
            ratings[cause * count + at] = overall[at]
            for feature in range(len(features)):
                table[feature, cause * count + at] = undone[feature, at]
    scores = network_scores(network, table, ratings, np.zeros(len(ratings)))
    rows, shares = _strongest_links(own, signals, items, inputs)
    gains = np.empty((count, CAUSE_COUNT))
    for at in range(count):
        for cause in range(CAUSE_COUNT):
            gains[at, cause] = scores[CAUSE_COUNT * count + at] - scores[cause * count + at]
        gains[at, Cause.HISTORY.value] *= shares[at]
        if np.expm1(features[_NEAR_DISTRICT, at]) * config.least_sum < config.least_nearness:
            gains[at, Cause.NEARNESS.value] = 0
    return gains, rows, _favourite_tags(own, signals, items, inputs)


@finite_kernel
def _strongest_links(
    own: Ints, signals: Floats, items: Ints, inputs: FeatureInputs
) -> tuple[Ints, Floats]:
    """For each item, the user's row that links to it most strongly in the kNN graph.

    With it comes that link's lead over the user's other rows, as a share of all the links.
    """
    neighbours, weights = inputs.neighbours, inputs.weights
    trained, width = neighbours.shape
    slots, rows = slots_of(items, trained), np.full(len(items), NOTHING)
    strongest, totals = np.zeros(len(items)), np.zeros(len(items))
    for row, item in enumerate(own):
        for k in range(width if item < trained else 0):
            at = slots[neighbours[item, k]] - 1
            if at >= 0:
                link = weights[item, k, WALK] + inputs.config.ease_weight * weights[item, k, EASE]
                link *= signals[row, Signal.WEIGHT]
                totals[at] += link
                if link > strongest[at]:
                    rows[at], strongest[at] = row, link
    shares = np.zeros(len(items))
    for at in range(len(items)):
        others = (totals[at] - strongest[at]) / max(len(own) - 1, 1)
        shares[at] = (strongest[at] - others) / totals[at] if totals[at] else 0
    return rows, shares


@finite_kernel
def _favourite_tags(own: Ints, signals: Floats, items: Ints, inputs: FeatureInputs) -> Ints:
    """For each item, its tag that the user picks most beyond the usual, if any is far enough."""
    found, tags, config = np.full(len(items), NOTHING), inputs.tags, inputs.config
    if inputs.has_details:
        taste = taste_for_tags(own, signals, tags, inputs.tag_shares, config)
        for at, item in enumerate(items):
            best = config.least_tag_lift
            for tag in tags[item]:
                if taste[tag, LIFT] > best:
                    found[at], best = tag, taste[tag, LIFT]
    return found
