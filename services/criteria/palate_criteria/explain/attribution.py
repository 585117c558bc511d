"""The blend's causes. Each gain is the score, less the score with that cause's features undone."""

import math

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.components.item_stats import TRENDS
from palate_criteria.explain.influence import strongest_rows
from palate_criteria.ranking.causes import NOTHING, Cause, Causes
from palate_criteria.ranking.features.build import LEAST_TREND, POPULARITY_IN_WALK
from palate_criteria.ranking.features.columns import Feature
from palate_criteria.ranking.features.tags import LIFT, taste_for_tags
from palate_criteria.ranking.model import FeatureInputs, Recommender, UserState
from palate_criteria.ranking.network import Network, blend_scores

_CAUSES = len(Cause)
# A tag is the user's taste where they pick it this much more often than usual.
_LEAST_LIFT = 1.5
# A mean nearness of 0.1, as for one place 3 km away, or one of five places 1 km away.
_LEAST_NEARNESS = math.log(1 + 10)


def blend_causes(
    model: Recommender, user: UserState, items: Ints, features: Floats, overall: Floats
) -> Causes:
    stats = model.stats
    usual = (stats.usual_popularity + 1) / stats.smoothed_popularity
    thresholds = usual, stats.liked_share, stats.trained_trends
    shown = items, features, overall
    return Causes(
        *_causes(user.items, user.signals, *shown, model.sources, model.blend.network, *thresholds)
    )


@finite_kernel
def _causes(
    own: Ints,
    signals: Floats,
    items: Ints,
    features: Floats,
    overall: Floats,
    sources: FeatureInputs,
    network: Network,
    usual: float,
    liked_share: float,
    trends: Floats,
) -> tuple[Floats, Ints, Ints]:
    undone = _undone(features, usual, liked_share, trends)
    scores = blend_scores(undone, overall.repeat(1 + _CAUSES), np.zeros(len(undone)), network)
    gains = _gains(scores, features)
    rows, falls = strongest_rows(own, signals, items, features, overall, sources, network)
    for slot in range(len(items)):
        gains[slot, Cause.HISTORY.value] = falls[slot]
    tags = np.full(len(items), NOTHING)
    if sources.has_details:
        taste = taste_for_tags(own, signals, sources.tags, sources.tag_shares)
        tags = _favourite_tags(taste, items, sources.tags)
    return gains, rows, tags


@finite_kernel
def _undone(features: Floats, usual: float, liked_share: float, trends: Floats) -> Floats:
    """For each item, a row with each cause undone, and then its own row."""
    table = np.empty((len(features) * (1 + _CAUSES), features.shape[1]), np.float32)
    for row in range(len(table)):
        own, cause = table[row], row % (1 + _CAUSES)
        for feature in range(len(own)):
            own[feature] = features[row // (1 + _CAUSES), feature]
        popularity = math.exp(own[Feature.POPULARITY])
        if cause == Cause.INTENT:
            own[Feature.CLICKED] = own[Feature.SAVED] = 0
        elif cause == Cause.TAG:
            own[Feature.TAG_SHARE] = own[Feature.TAG_LIFT] = own[Feature.TAG_HABIT] = 0
        elif cause == Cause.NEARNESS:
            own[Feature.NEAR_STREET.value : Feature.NEAR_RECENT + 1] = 0
        elif cause == Cause.TREND:
            _as_if_steady(own, popularity, trends)
        elif cause == Cause.LIKING:
            own[Feature.LIKED_SHARE] = quick_log(liked_share)
        elif cause == Cause.POPULARITY:
            personal = max(0, math.exp(own[Feature.WALK]) - POPULARITY_IN_WALK * popularity)
            own[Feature.WALK] = quick_log(personal + POPULARITY_IN_WALK * usual)
            own[Feature.POPULARITY] = quick_log(usual)
            _as_if_steady(own, usual, trends)
    return table


@finite_kernel
def _as_if_steady(own: Floats, popularity: float, trends: Floats) -> None:
    for trend in range(TRENDS if trends.any() else 0):
        own[Feature.TREND_FASTEST + trend] = quick_log(popularity * trends[trend] + LEAST_TREND)


@finite_kernel
def _gains(scores: Floats, features: Floats) -> Floats:
    gains = np.empty((len(features), _CAUSES))
    for slot in range(len(features)):
        first = slot * (1 + _CAUSES)
        for cause in range(_CAUSES):
            gains[slot, cause] = scores[first + _CAUSES] - scores[first + cause]
        if features[slot, Feature.NEAR_DISTRICT] < _LEAST_NEARNESS:
            gains[slot, Cause.NEARNESS.value] = 0
    return gains


@finite_kernel
def _favourite_tags(taste: Floats, items: Ints, tags: Ints) -> Ints:
    found = np.full(len(items), NOTHING)
    for slot, item in enumerate(items):
        best = _LEAST_LIFT
        for tag in tags[item]:
            if taste[tag, LIFT] > best:
                found[slot], best = tag, taste[tag, LIFT]
    return found
