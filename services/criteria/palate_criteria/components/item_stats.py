"""Sums of what all users did at each item.

A user's contribution depends on their own rows alone. So the sums can follow a change, by taking
out the old contribution and adding the new one.
"""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.ratings import sums_by

TREND_COUNT = 4

# Training sets the level below which an item falls short: this share of the median satisfaction.
_LEAST_SATISFACTION = 0.88
# A user counts as having this many rows at least, or a few fresh accounts would lift an item.
_LIGHTEST_USER = 3
_TIE_BREAK = 1e-3


class Stat(IntEnum):
    """A column of the item statistics table. Models store these numbers."""

    POPULARITY = 0  # Σ weight
    LIKES = 1
    BY_LIGHT_USERS = 2  # Σ weight / the user's count of rows
    RATINGS = 3
    POSITIVES = 4  # likes, and targets with no rating
    SATISFACTION = 5  # Σ over ratings: 1 for a like, and less down to 0 for the lowest
    TREND = 6  # and on: Σ weight · ½ ^ (age / half-life), without poor ratings


STAT_COUNT = Stat.TREND + TREND_COUNT

# Rows of what an item's ratings come to.
_LIKED_SHARE, _SATISFACTION, _SHORTFALL, _DISCOUNT = range(_ESTIMATES := 4)


@dataclass(frozen=True)
class ItemStats:
    """Item statistics: a live `table` of (items, Stat), and norms that stay as trained."""

    config: RankerConfig
    table: Floats
    smoothed_popularity: float
    liked_share: float
    trained_trends: Floats
    usual_satisfaction: float = 1.0
    least_satisfaction: float = 0.0
    usual_popularity: float = math.nan

    def __post_init__(self) -> None:
        if math.isnan(self.usual_popularity):
            median = float(np.median(self.table[:, Stat.POPULARITY]))
            object.__setattr__(self, "usual_popularity", median)

    @classmethod
    def fit(cls, history: Feedback, interaction_weights: InteractionWeights) -> Self:
        shares = contributions(history, interaction_weights)
        user_sizes = np.diff(history.starts)[history.users]
        lightness = 1 / user_sizes.clip(_LIGHTEST_USER)
        # Or bad reviews from fresh accounts would show a place that newcomers choose.
        lightness[history.poor] = lightness.mean()
        shares[:, Stat.BY_LIGHT_USERS] = shares[:, Stat.POPULARITY] * lightness
        table = sums_by(history.items, shares, history.item_count)
        table = table.astype(np.float32)
        sums = table.sum(0, dtype=float)
        liked_share = (sums[Stat.LIKES] + 1) / (sums[Stat.RATINGS] + 2)
        stats = cls(
            interaction_weights.config,
            table,
            float(sums[Stat.POPULARITY]) + len(table),
            float(liked_share),
            sums[Stat.TREND :],
            float((sums[Stat.SATISFACTION] + 1) / (sums[Stat.RATINGS] + 1)),
        )
        median = float(np.median(stats._estimates[_SATISFACTION]))
        return replace(stats, least_satisfaction=_LEAST_SATISFACTION * median)

    def with_rows(self, items: Ints, rows: Floats) -> Self:
        table, estimates = self.table.copy(), self._estimates.copy()
        table[items] = rows
        estimates[:, items] = self._estimated(table[items])
        stats = replace(self, table=table)
        vars(stats)["_estimates"] = estimates  # the other items' have not changed
        return stats

    @cached_property
    def lightness(self) -> float:
        """The usual share of light users in an item's popularity."""
        light, popularity = self.table[:, [Stat.BY_LIGHT_USERS, Stat.POPULARITY]].sum(0).tolist()
        return float(light / popularity) if popularity else 0.0

    @cached_property
    def trend_scales(self) -> Floats:
        """Factors that scale each trend back to its trained sum, as nothing decays online."""
        return _trend_scales(self.table, self.trained_trends)

    @property
    def liked_shares(self) -> Floats:
        return np.asarray(self._estimates[_LIKED_SHARE])

    @property
    def shortfalls(self) -> Floats:
        """Each item's log(the least satisfaction / its own), or 0 if it is rated well enough."""
        return np.asarray(self._estimates[_SHORTFALL])

    @property
    def discounts(self) -> Floats:
        """The factor by which each item's shortfall lowers its odds in retrieval."""
        return np.asarray(self._estimates[_DISCOUNT])

    @cached_property
    def prior(self) -> Floats:
        """Each item's rough chance of being a new user's next, from popularity and trends."""
        weights = (self.trend_scales / (self.trained_trends + 1)).astype(np.float32)
        return _prior(self.table, self.smoothed_popularity, weights, self.config.popularity_weight)

    @cached_property
    def lately(self) -> Floats:
        """Each item's rough share of recent guests. With no dates, it is that of all guests."""
        trends = self.table[:, Stat.TREND :] @ (
            self.config.trending_mix / (self.trained_trends + 1)
        )
        overall = (self.table[:, Stat.POPULARITY] + 1) / self.smoothed_popularity
        return np.asarray((trends + _TIE_BREAK * overall) * self.discounts, np.float32)

    @cached_property
    def has_guests(self) -> Bools:
        return np.asarray(self.table[:, Stat.POSITIVES] + self.table[:, Stat.RATINGS] > 0)

    @cached_property
    def standing(self) -> Floats:
        """A factor for each item's odds that rises gently with its guests and its ratings."""
        return _standing(
            self.table, self.liked_shares * self.discounts, self.config.well_known_guests
        )

    @cached_property
    def _estimates(self) -> Floats:
        return self._estimated(self.table)

    def _estimated(self, rows: Floats) -> Floats:
        norms = self.liked_share, self.usual_satisfaction, self.least_satisfaction
        return _estimates(rows, *norms, self.config.packed[0])


@finite_kernel
def guests_of(table: Floats, item: int) -> Any:
    """The number of users who have rated, booked or visited the item."""
    return table[item, Stat.POSITIVES] - table[item, Stat.LIKES] + table[item, Stat.RATINGS]


@finite_kernel
def _estimates(
    table: Floats, liked_share: float, satisfaction: float, least: float, config: RankerConfig
) -> Floats:
    """Each item's liked share, satisfaction, shortfall and discount, from shrunk means."""
    found = np.empty((_ESTIMATES, len(table)), np.float32)
    for item, own in enumerate(table):
        of_visits = config.prior_per_visit * (own[Stat.POSITIVES] - own[Stat.LIKES])
        weight = config.liked_share_prior + of_visits
        likes = own[Stat.LIKES] + liked_share * weight
        found[_LIKED_SHARE, item] = likes / (own[Stat.RATINGS] + weight)
        weight = config.shortfall_prior + of_visits
        mean = (own[Stat.SATISFACTION] + satisfaction * weight) / (own[Stat.RATINGS] + weight)
        shortfall = math.log(least / mean) if mean < least else 0.0
        found[_SATISFACTION, item], found[_SHORTFALL, item] = mean, shortfall
        found[_DISCOUNT, item] = math.exp(-config.shortfall_weight * shortfall)
    return found


@finite_kernel
def _standing(table: Floats, by_ratings: Floats, most_guests: float) -> Floats:
    for item in range(len(table)):
        guests = min(guests_of(table, item), np.float32(most_guests))
        by_ratings[item] *= np.sqrt(np.sqrt(np.float32(1) + guests))
    return by_ratings


@finite_kernel
def _trend_scales(table: Floats, trained_trends: Floats) -> Floats:
    sums = np.zeros(TREND_COUNT)
    for item in range(len(table) if trained_trends.any() else 0):
        for trend in range(TREND_COUNT):
            sums[trend] += table[item, Stat.TREND + trend]
    return ((trained_trends + 1) / (sums + 1)).astype(np.float32)


@finite_kernel
def _prior(
    table: Floats, smoothed_popularity: float, trend_weights: Floats, weight: float
) -> Floats:
    prior, each = np.empty(len(table), np.float32), np.float32(1 / smoothed_popularity)
    for item in range(len(table)):
        share = (table[item, Stat.POPULARITY] + np.float32(1)) * each
        for trend in range(TREND_COUNT):
            share += table[item, Stat.TREND + trend] * trend_weights[trend]
        prior[item] = share * np.float32(weight)
    return prior


def contributions(rows: Feedback, interaction_weights: InteractionWeights) -> Floats:
    """Each row's part in its item's statistics, bar BY_LIGHT_USERS. Give whole users, merged."""
    config = interaction_weights.config
    shares = np.zeros((len(rows), STAT_COUNT))
    shares[:, Stat.POPULARITY] = weights = interaction_weights.item_weights(rows)
    shares[:, Stat.LIKES] = rows.liked
    shares[:, Stat.RATINGS] = rows.kinds == Kind.RATING.value
    shares[:, Stat.POSITIVES] = rows.positive
    shares[:, Stat.SATISFACTION] = np.fmax(rows.satisfaction, 0)  # an event has NaN
    if len(interaction_weights.clock):
        weights = weights * ~rows.poor  # or a run of bad reviews would be a trend
        ages = interaction_weights.ages(rows)[:, None]
        decayed = weights[:, None] * 0.5 ** (ages / np.array(config.trend_half_lives))
        by_user = sums_by(rows.users, decayed, rows.user_count)[rows.users]
        shares[:, Stat.TREND :] = decayed / np.maximum(1, by_user / config.most_trend_per_user)
    return shares
