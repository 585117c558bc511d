"""Computing the features. One whose data is absent is left at 0, where it has no effect."""

import math

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.components.item_knn import EASE, WALK
from palate_criteria.components.item_stats import TRENDS, Stat
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.ranking.features.collaborative import fill_low_rank, fill_second_walk
from palate_criteria.ranking.features.columns import FEATURE_COUNT, Feature
from palate_criteria.ranking.features.places import fill_nearness, fill_price
from palate_criteria.ranking.features.tags import fill_tags, taste_for_tags
from palate_criteria.ranking.model import FeatureInputs, Recommender, UserState

# A mean is shrunk toward its prior by this many ratings.
_PRIOR_RATINGS = 3
_USUAL_RATING = 0.7
_USUAL_LIGHT_TOTAL = 0.5
# These keep each logarithm finite.
_LEAST_SUM = 0.01
_LEAST_POPULARITY = 1e-4
_LEAST_HISTORY = 0.1
LEAST_TREND = 0.5
POPULARITY_IN_WALK = 0.1


def ranking_features(model: Recommender, user: UserState, candidates: Ints) -> Floats:
    """(candidates, FEATURE_COUNT)"""
    return _features(user.items, user.signals, candidates, model.sources)


@finite_kernel
def _features(items: Ints, signals: Floats, candidates: Ints, sources: FeatureInputs) -> Floats:
    table = np.zeros((len(candidates), FEATURE_COUNT), np.float32)
    fill_sums(table, items, signals, candidates, sources.neighbours, sources.weights)
    fill_from_sums(table, items, signals, candidates, sources)
    if len(sources.scales):
        fill_second_walk(table, items, signals, candidates, sources.neighbours, sources.weights)
    return table


@finite_kernel
def fill_from_sums(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, sources: FeatureInputs
) -> None:
    """All that needs no more of the neighbours."""
    given = table, items, signals, candidates
    _fill_intent(*given)
    _fill_interest(*given, sources)
    if sources.has_time:
        _fill_time(table, signals, candidates, sources.stats, sources.trend_scales)
    if len(sources.scales):
        fill_low_rank(*given, sources.vectors, sources.scales)
    if sources.has_details:
        fill_nearness(*given, sources.points)
        taste = taste_for_tags(items, signals, sources.tags, sources.tag_shares)
        fill_tags(table, taste, candidates, sources.tags)
        fill_price(*given, sources.prices)


@finite_kernel
def slots_of(candidates: Ints, trained: int) -> Ints:
    """For each trained item, 1 + its place among the candidates, or 0.

    The neighbours' padding, −1, reads the spare last entry.
    """
    slots = np.zeros(trained + 1, np.int32)
    for slot, item in enumerate(candidates):
        if item < trained:
            slots[item] = slot + 1
    return slots


@finite_kernel
def fill_sums(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, neighbours: Ints, weights: Floats
) -> None:
    """Sums over the user's items that have each candidate as a neighbour."""
    trained, width = neighbours.shape
    slots = slots_of(candidates, trained)
    total, count = _PRIOR_RATINGS * _USUAL_RATING, _PRIOR_RATINGS
    for row, item in enumerate(items):
        if item < trained and signals[row, Signal.OVERALL] != UNRATED:
            total, count = total + signals[row, Signal.OVERALL], count + 1
    for row, item in enumerate(items):
        weight, overall = signals[row, Signal.WEIGHT], signals[row, Signal.OVERALL]
        surprise = 0.0 if overall == UNRATED else overall - total / count
        for k in range(width if item < trained else 0):
            slot = slots[neighbours[item, k]] - 1
            if slot >= 0:
                walk, ease = weights[item, k, WALK], weight * weights[item, k, EASE]
                table[slot, Feature.WALK] += weight * walk
                table[slot, Feature.WALK_PEAK] += (weight * walk) ** 2
                table[slot, Feature.WALK_BREADTH] += weight * math.sqrt(walk)
                table[slot, Feature.EASE] += ease
                table[slot, Feature.EASE_BY_RATING] += ease * surprise
                table[slot, Feature.RECENT_WALK] += signals[row, Signal.RECENT_WEIGHT] * walk


@finite_kernel
def _fill_interest(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, sources: FeatureInputs
) -> None:
    trained, stats, total = len(sources.neighbours), sources.stats, sources.smoothed_popularity
    mainstream, count = _LEAST_POPULARITY, 0
    for item in items:
        if item < trained:
            mainstream += (stats[item, Stat.POPULARITY] + 1) / total
            count += 1
    length = np.float32(max(count, 1))
    activity = math.log1p(count)
    typicality = math.log(mainstream / (count + _LEAST_HISTORY))
    for slot, item in enumerate(candidates):
        own, counts = table[slot], stats[item]
        popularity = (counts[Stat.POPULARITY] + 1) / total
        light = counts[Stat.BY_LIGHT_USERS] + _USUAL_LIGHT_TOTAL
        own[Feature.WALK] = quick_log(own[Feature.WALK] / length + POPULARITY_IN_WALK * popularity)
        own[Feature.WALK_PEAK] = quick_log(math.sqrt(own[Feature.WALK_PEAK]) + _LEAST_SUM)
        own[Feature.WALK_BREADTH] = quick_log(own[Feature.WALK_BREADTH] / length + _LEAST_SUM)
        own[Feature.LOG_EASE] = quick_log(own[Feature.EASE] + _LEAST_SUM)
        own[Feature.POPULARITY] = quick_log(popularity)
        own[Feature.LIKED_SHARE] = quick_log(sources.liked_shares[item])
        own[Feature.SHORTFALL] = sources.shortfalls[item]
        own[Feature.LIGHT_USER_SHARE] = quick_log(
            light / (counts[Stat.POPULARITY] + _PRIOR_RATINGS)
        )
        own[Feature.ACTIVITY] = activity
        own[Feature.TYPICALITY] = typicality


@finite_kernel
def _fill_intent(table: Floats, items: Ints, signals: Floats, candidates: Ints) -> None:
    """Not for a view, or a list would go on showing what it has shown."""
    for row, item in enumerate(items):
        kind, regret = int(signals[row, Signal.KIND]), signals[row, Signal.REGRET]
        for slot in range(len(candidates) if regret or Kind.CLICK <= kind <= Kind.SAVE else 0):
            if candidates[slot] == item:
                table[slot, Feature.CLICKED] = kind == Kind.CLICK
                table[slot, Feature.SAVED] = kind == Kind.SAVE
                table[slot, Feature.REGRET] = regret


@finite_kernel
def _fill_time(
    table: Floats, signals: Floats, candidates: Ints, stats: Floats, trend_scales: Floats
) -> None:
    recent = signals[:, Signal.RECENT_WEIGHT].sum() + _LEAST_SUM
    table[:, Feature.USER_RECENCY] = quick_log(recent)
    for slot, item in enumerate(candidates):
        own = table[slot]
        own[Feature.RECENT_WALK] = quick_log(own[Feature.RECENT_WALK] / recent + _LEAST_SUM)
        for trend in range(TRENDS):
            decayed = stats[item, Stat.TREND + trend] * trend_scales[trend]
            own[Feature.TREND_FASTEST + trend] = quick_log(decayed + LEAST_TREND)
