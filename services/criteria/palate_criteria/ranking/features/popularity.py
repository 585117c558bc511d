"""Features of how many go to the candidate, in all and lately, and of how the user compares."""

import math

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.components.item_stats import TREND_COUNT, Stat
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.causes import Cause
from palate_criteria.ranking.features.columns import (
    Column,
    FeatureGroup,
    FeatureInputs,
    popularity_of,
)


@finite_kernel
def _fill_popularity(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    popularities, light_user_shares, activity, typicality = out
    config, stats = inputs.config[0], inputs.stats
    mainstream, count = config.least_popularity, 0
    for item in items:
        if item < len(inputs.neighbours):
            mainstream += popularity_of(item, inputs)
            count += 1
    activity[:] = math.log1p(count)
    typicality[:] = math.log(mainstream / (count + config.least_history))
    for at, item in enumerate(candidates):
        light = stats[item, Stat.BY_LIGHT_USERS] + config.light_user_prior
        popularities[at] = quick_log(popularity_of(item, inputs))
        light_user_shares[at] = quick_log(
            light / (stats[item, Stat.POPULARITY] + config.rating_prior)
        )


@finite_kernel
def _as_usual(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    out[0] = quick_log(inputs.usual_popularity)


POPULARITY = FeatureGroup(
    (
        Column("popularity"),  # log of the candidate's share of all weight
        Column("light_user_share"),  # log of how much of that comes from users who do little
        Column("activity"),  # log of the user's number of items
        Column("typicality"),  # log of the mean popularity of the user's items
    ),
    _fill_popularity,
    {Cause.POPULARITY: _as_usual},
)


@finite_kernel
def _fill_trends(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    if not inputs.has_time:
        return
    out[TREND_COUNT] = quick_log(
        signals[:, Signal.RECENT_WEIGHT].sum() + inputs.config[0].least_sum
    )
    for at, item in enumerate(candidates):
        for trend in range(TREND_COUNT):
            decayed = inputs.stats[item, Stat.TREND + trend] * inputs.trend_scales[trend]
            out[trend, at] = quick_log(decayed + inputs.config[0].least_trend)


@finite_kernel
def _as_steady(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    """Set the trends as if each item had always had its present share of guests."""
    for trend in range(TREND_COUNT if inputs.has_time else 0):
        for at, item in enumerate(candidates):
            steady = popularity_of(item, inputs) * inputs.trained_trends[trend]
            out[trend, at] = quick_log(steady + inputs.config[0].least_trend)


@finite_kernel
def _as_steady_and_usual(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    for trend in range(TREND_COUNT if inputs.has_time else 0):
        steady = inputs.usual_popularity * inputs.trained_trends[trend]
        out[trend] = quick_log(steady + inputs.config[0].least_trend)


TRENDS = FeatureGroup(
    (
        Column("trend_fastest", sign=1),  # log of the candidate's decayed weight, by half-life
        Column("trend_fast", sign=1),
        Column("trend_slow", sign=1),
        Column("trend_slowest", sign=1),
        Column("user_recency"),  # log of the user's decayed weight
    ),
    _fill_trends,
    {Cause.TREND: _as_steady, Cause.POPULARITY: _as_steady_and_usual},
)
