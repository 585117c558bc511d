"""What is true of an item, apart from any user: the tests that a reason must pass."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel, inner_kernel
from palate_criteria.components.crowds import HOURS
from palate_criteria.components.item_stats import Stat, guests_of
from palate_criteria.config import RankerConfig
from palate_criteria.data.places import NO_TAG
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.model import Recommender


class Facts(NamedTuple):
    """What claims are checked against, as kernels take it. `steady` is a popularity of 1's trend.

    `guests` has each trained item's users in ascending order, and `has_left` those not to count.
    """

    config: Sequence[RankerConfig]
    usual_popularity: float
    liked_share: float
    usual_bias: float
    steady: float
    trend_scale: float
    liked_from: float
    stats: Floats
    item_bias: Floats
    points: Floats
    tags: Ints
    kinds: Ints
    cities: Ints
    tag_starts: Ints
    tagged: Ints
    guest_starts: Ints
    guests: Ints
    has_left: Bools
    visible: Bools
    arrivals: Floats

    @classmethod
    def of(cls, model: Recommender, has_left: Bools, visible: Bools, arrivals: Floats) -> Self:
        config, stats, places = model.config, model.stats, model.places
        return cls(
            config.packed,
            stats.usual_popularity,
            max(stats.liked_share, config.least_liked_share),
            model.usual_bias,
            stats.trained_trends.item(config.claimed_trend) / stats.smoothed_popularity,
            stats.trend_scales.item(config.claimed_trend),
            float(model.history.liked_from),
            stats.table,
            model.mf.item_bias,
            places.points,
            places.tags,
            places.kinds,
            places.cities.codes,
            *places.items_by_tag,
            *model.history.users_by_item,
            has_left,
            visible,
            arrivals,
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


def are_busy(model: Recommender, items: Ints, at: datetime) -> Bools:
    """Whether each item is clearly busier at that hour than at others, and than places are."""
    config, crowds, places = model.config, model.crowds, model.places
    shares, guests = crowds.expected
    is_trained = items < len(guests)
    hours, rows = places.hours_at(at)[places.zones.codes[items]], items * is_trained
    least = config.least_hour_lift * guests[rows] * np.maximum(shares[hours], 1 / HOURS)
    is_busy = crowds.by_hour[hours, rows] >= np.maximum(least, config.least_hour_guests)
    return np.asarray(is_trained & is_busy)


@inner_kernel
def is_rising(item: int, facts: Facts) -> bool:
    config, stats = facts.config[0], facts.stats
    lately = stats[item, Stat.TREND + config.claimed_trend] * facts.trend_scale
    usual = stats[item, Stat.POPULARITY] * facts.steady
    return bool(lately >= max(config.fewest_guests, config.least_rise * usual))


@inner_kernel
def is_well_rated(item: int, facts: Facts) -> bool:
    """A diner will hold the words against the stars, so the likes and the mean must both agree."""
    ratings = facts.stats[item, Stat.RATINGS]
    is_liked = facts.stats[item, Stat.LIKES] >= np.float32(facts.liked_share * ratings)
    is_judged = ratings >= facts.config[0].fewest_ratings
    return bool(is_judged and is_liked and facts.item_bias[item, 0] >= facts.usual_bias)


@inner_kernel
def is_popular(item: int, facts: Facts) -> bool:
    has_many = guests_of(facts.stats, item) > facts.config[0].fewest_for_popular
    return bool(has_many and facts.stats[item, Stat.POPULARITY] > facts.usual_popularity)


@inner_kernel
def leading_kind(item: int, facts: Facts) -> int:
    """A kind of which the item is one of the few most visited in its city, or NOTHING."""
    config, stats, cities, tagged = facts.config[0], facts.stats, facts.cities, facts.tagged
    guests = guests_of(stats, item)
    for slot in range(facts.kinds.shape[1]):
        tag, peers, as_visited = facts.kinds[item, slot], 0, 0
        for at in range(facts.tag_starts[tag], facts.tag_starts[tag + 1]):
            if cities[tagged[at]] == cities[item]:
                peers += 1
                as_visited += guests_of(stats, tagged[at]) >= guests
                if as_visited > config.leaders_of_kind:
                    break
        if as_visited <= config.leaders_of_kind and peers >= config.fewest_of_kind:
            return int(tag)
    return NOTHING


@inner_kernel
def are_alike(item: int, other: int, facts: Facts) -> bool:
    """Whether two items have a kind in common, or one has no tags to say otherwise."""
    tags, kinds = facts.tags, facts.kinds
    is_alike = not (tags.shape[1] and tags[item, 0] != NO_TAG and tags[other, 0] != NO_TAG)
    for mine in range(kinds.shape[1]):
        for theirs in range(kinds.shape[1]):
            is_alike |= kinds[item, mine] == kinds[other, theirs] != NO_TAG
    return is_alike


@inner_kernel
def share_guests(item: int, other: int, facts: Facts) -> bool:
    """Whether enough users went to both. With fewer, it would show one person's outings."""
    starts, guests, fewest = facts.guest_starts, facts.guests, facts.config[0].fewest_guests
    if max(item, other) >= len(starts) - 1:
        return False
    mine, theirs, count = starts[item], starts[other], 0
    while mine < starts[item + 1] and theirs < starts[other + 1] and count < fewest:
        first, second = guests[mine], guests[theirs]
        count += first == second and not facts.has_left[first]
        mine, theirs = mine + (first <= second), theirs + (second <= first)
    return count >= fewest


@inner_kernel
def km_between(item: int, other: int, facts: Facts) -> float:
    square = 0.0
    for axis in range(3):
        square += (facts.points[item, axis] - facts.points[other, axis]) ** 2
    return math.sqrt(square)
