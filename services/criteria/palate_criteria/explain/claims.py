"""What may truly be said of an item, and which of its causes are large enough to say."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.crowds import HOURS
from palate_criteria.components.item_stats import Stat, guests_of
from palate_criteria.config import RankerConfig
from palate_criteria.ranking.causes import NOTHING, Cause
from palate_criteria.ranking.model import Recommender

_SPECIFIC_FIRST = np.array(
    [
        *(Cause.RETURN, Cause.INTENT, Cause.PARTY, Cause.WALK, Cause.HISTORY, Cause.HOUR),
        *(Cause.TAG, Cause.CRITERIA, Cause.NEARNESS, Cause.TREND, Cause.LIKING, Cause.POPULARITY),
    ]
)


class ClaimThresholds(NamedTuple):
    """What an item must beat to earn a reason. `steady` is the trend of a popularity of 1."""

    config: Sequence[RankerConfig]
    popularity: float
    liked_share: float
    bias: float
    steady: float
    trend_scale: float

    @classmethod
    def of(cls, model: Recommender) -> Self:
        config, stats = model.config, model.stats
        return cls(
            config.packed,
            stats.usual_popularity,
            max(stats.liked_share, config.least_liked_share),
            model.usual_bias,
            stats.trained_trends.item(config.claimed_trend) / stats.smoothed_popularity,
            stats.trend_scales.item(config.claimed_trend),
        )


def margins(model: Recommender, items: Ints) -> Floats:
    """How far a prediction must be from an expectation for the gap to be real: (items, criteria).

    It is the standard error of the item's bias.
    """
    mf = model.mf
    return _margins(items, model.stats.table, mf.deviation, mf.item_l2, model.config.least_margin)


@finite_kernel
def _margins(items: Ints, stats: Floats, deviation: Floats, item_l2: float, least: float) -> Floats:
    found = np.empty((len(items), len(deviation) - 1), np.float32)
    for at, item in enumerate(items):
        root = math.sqrt(stats[item, Stat.RATINGS] + item_l2)
        for criterion in range(len(deviation) - 1):
            found[at, criterion] = max(deviation[1 + criterion] / root, least)
    return found


@finite_kernel
def _may_claim(
    cause: int, gain: float, stats: Floats, guests: float, bias: float, least: ClaimThresholds
) -> bool:
    """Whether the cause may be given as a reason. A checkable one need only gain, and be true."""
    config = least.config[0]
    popularity, ratings = float(stats[Stat.POPULARITY]), float(stats[Stat.RATINGS])
    if cause == Cause.TREND:
        lately = float(stats[Stat.TREND + config.claimed_trend]) * least.trend_scale
        rising = max(config.fewest_guests, config.least_rise * popularity * least.steady)
        return gain > config.least_gain and lately >= rising
    if cause == Cause.LIKING:
        # A diner will hold the words against the stars, so both must agree.
        is_liked = float(stats[Stat.LIKES]) >= np.float32(least.liked_share * ratings)
        is_judged = ratings >= config.fewest_ratings
        return bool(gain > 0 and is_judged and bias >= least.bias and is_liked)
    if cause == Cause.POPULARITY:
        return gain > 0 and guests > config.fewest_for_popular and popularity > least.popularity
    return gain > (0 if cause == Cause.CRITERIA else config.least_gain)


@finite_kernel
def true_causes(
    gains: Floats, items: Ints, stats: Floats, item_bias: Floats, thresholds: ClaimThresholds
) -> Ints:
    """Each item's causes, the most specific first, padded with NOTHING."""
    ranked = np.full(gains.shape, NOTHING)
    for slot, item in enumerate(items):
        count, guests = 0, guests_of(stats, item)
        for cause in _SPECIFIC_FIRST:
            known = stats[item], guests, item_bias[item, 0]
            if _may_claim(cause, gains[slot, cause], *known, thresholds):
                ranked[slot, count] = cause
                count += 1
    return ranked


def busy_items(model: Recommender, items: Ints, at: datetime) -> Bools:
    """Whether each item is clearly busier at that hour than at others, and than places are."""
    config, crowds, places = model.config, model.crowds, model.places
    shares, guests = crowds.expected
    is_trained = items < len(guests)
    hours, rows = places.hours_at(at)[places.zones.codes[items]], items * is_trained
    least = config.least_hour_lift * guests[rows] * shares[hours].clip(1 / HOURS)
    return np.asarray(
        is_trained & (crowds.by_hour[hours, rows] >= least.clip(config.least_hour_guests))
    )
