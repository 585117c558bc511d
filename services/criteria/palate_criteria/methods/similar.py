"""Places like a given one: of its kind, at a like price and within reach, by shared guests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.config import RankerConfig
from palate_criteria.data.places import NO_PRICE, NO_TAG, nearness
from palate_criteria.ranking.adjustments import for_the_moment
from palate_criteria.ranking.causes import NOTHING, Cause, Causes
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import network_scores
from palate_criteria.ranking.query import Candidates, Method, Query
from palate_criteria.ranking.selection import likeliest

_TINY = np.float32(1e-30)


class _Visits(NamedTuple):
    """Who went where in training, by item and by user, as kernels take it."""

    item_starts: Ints
    guests: Ints
    user_starts: Ints
    items: Ints
    is_target: Bools
    has_left: Bools


def similar_to(model: Recommender, item: int, has_left: Bools, from_itself: bool = True) -> Method:
    """A method that ranks by likeness to the item, and a little by the user's own taste.

    Users who `has_left` are no one's guests. Distance counts only if it is `from_itself`.
    """
    history, places, config = model.history, model.places, model.config
    visits = _Visits(
        *history.users_by_item, history.starts, history.items, history.is_target, has_left
    )
    surpluses = shared_surpluses(item, visits, len(places.points), config.most_guests)
    rarities = np.zeros(len(places.tag_shares), np.float32)
    own = places.kinds[item][places.kinds[item] != NO_TAG]
    rarities[own] = np.log(2 / places.tag_shares[own])
    odds = surpluses + np.float32(1)
    odds *= model.stats.standing
    _lift_by_kind(odds, rarities, places.kinds, *places.items_by_tag, config.packed)
    _lift_by_price_and_distance(odds, item, from_itself, places.prices, places.axes, config.packed)

    def retrieve(query: Query, size: int) -> Ints:
        return likeliest(query, odds, size)

    def score(_: Query, found: Candidates) -> Floats:
        return np.log(odds[found.items] + _TINY, dtype=float)

    def causes(_: Query, shown: Candidates) -> Causes:
        found, kinds = Causes.only(Cause.POPULARITY, len(shown.items)), places.kinds[shown.items]
        if len(own):
            rarest = kinds[np.arange(len(kinds)), rarities[kinds].argmax(1)]
            found.tags[:] = np.where(rarities[rarest] > 0, rarest, NOTHING)
        if from_itself and places.points.item(item, 0):
            squares = ((places.points[shown.items] - places.points[item]) ** 2).sum(1)
            found.gains[:, Cause.NEARNESS] = squares <= config.district_km**2
        found.gains[:, Cause.TAG] = found.tags != NOTHING
        found.gains[:, Cause.HISTORY] = surpluses[shown.items] > 0
        found.gains[:, Cause.LIKING] = 1
        return found

    about = "Places like a given one"
    adjustments = _by_taste, for_the_moment
    return Method(about, score, causes, retrieve, adjustments=adjustments, gives_log_odds=True)


@finite_kernel
def shared_surpluses(item: int, visits: _Visits, count: int, most_guests: int) -> Floats:
    """How far each item's guests in common with this one are beyond chance, in standard errors.

    surplus = (shared − 1 − expected) / √(expected + 1), and at least 0. One guest is taken off,
    since a single one is no evidence, and would show one person's outings.
    """
    item_starts, guests, user_starts, items, is_target, has_left = visits
    shared, outings, trained = np.zeros(count, np.float32), 0, len(item_starts) - 1
    own = guests[item_starts[item] : item_starts[item + 1]] if item < trained else guests[:0]
    for user in own[:: 1 + len(own) // most_guests]:
        for row in range(user_starts[user], 0 if has_left[user] else user_starts[user + 1]):
            if is_target[row] and items[row] != item:
                shared[items[row]] += 1
                outings += 1
    chance = np.float32(outings / max(len(guests) - len(own), 1))
    for other in range(trained):
        expected = chance * np.float32(item_starts[other + 1] - item_starts[other])
        surplus = max(shared[other] - np.float32(1) - expected, np.float32(0))
        shared[other] = surplus / np.sqrt(expected + np.float32(1))
    return shared


@finite_kernel
def _lift_by_kind(
    odds: Floats,
    rarities: Floats,
    kinds: Ints,
    starts: Ints,
    tagged: Ints,
    packed: Sequence[RankerConfig],
) -> None:
    """Multiply the odds of each item that has one of the kinds whose `rarities` are above 0."""
    config, total, is_lifted = packed[0], rarities.sum(), np.zeros(len(odds), np.bool_)
    for tag in np.flatnonzero(rarities):
        for item in tagged[starts[tag] : starts[tag + 1]]:
            common, matched, count = 0.0, 0, 0
            for slot in range(kinds.shape[1]):
                common += rarities[kinds[item, slot]]
                matched += rarities[kinds[item, slot]] > 0
                count += kinds[item, slot] != NO_TAG
            if not is_lifted[item]:
                overlap = (common / total) ** 2 * matched / count
                odds[item] *= config.same_kind_lift * (1 + config.all_kinds_lift * overlap)
            is_lifted[item] = True


@finite_kernel
def _lift_by_price_and_distance(
    odds: Floats,
    own: int,
    from_itself: bool,
    prices: Floats,
    axes: Floats,
    packed: Sequence[RankerConfig],
) -> None:
    config, (east, north, up) = packed[0], axes
    price, x, y, z, km = prices[own], east[own], north[own], up[own], config.town_km
    one, half, step = np.float32(1), np.float32(0.5), np.float32(config.like_price_gap)
    for item in range(len(odds) if price != NO_PRICE else 0):
        gap = (prices[item] - price) / step
        unlike = one + gap * gap * gap * gap
        odds[item] *= half if prices[item] == NO_PRICE else one / (unlike * unlike)
    unlocated = np.float32(config.unlocated_km**2)
    for item in range(len(odds) if from_itself and x != 0 else 0):
        square = (east[item] - x) ** 2 + (north[item] - y) ** 2 + (up[item] - z) ** 2
        odds[item] *= nearness(square if east[item] != 0 else unlocated, km)


def _by_taste(query: Query, found: Candidates, scores: Floats) -> Floats:
    """Add a part of what the user's history adds to a stranger's score."""
    model = query.model
    if not len(query.user.items):
        return scores
    own, strangers = (
        network_scores(
            model.network, model.features(user, found.items), found.overall, found.utility
        )
        for user in (query.user, model.cold_start_user())
    )
    return np.asarray(scores + model.config.own_taste_weight * (own - strangers))
