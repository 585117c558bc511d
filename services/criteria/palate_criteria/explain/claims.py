"""Which reasons a card gives: the causes of its score that are large enough, and true of it.

A claim is packed into one number with the item and the detail that its words need, such as a
tag's code. So equal claims are equal numbers, whose words can be looked up.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, inner_kernel
from palate.ndcg import TOP
from palate_criteria.components.item_stats import guests_of
from palate_criteria.data.feedback import BEEN, Kind
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.data.ratings import ROUNDING
from palate_criteria.explain import facts as true
from palate_criteria.explain.facts import Facts
from palate_criteria.ranking.causes import NOTHING, Cause


class Claim(IntEnum):
    """What a reason says. Each is named as its `type` is."""

    NEW = 0
    YOUR_REGULAR = 1
    YOU_LIKED = 2
    YOU_BOOKED = 3
    YOU_HAVE_BEEN = 4
    YOU_SAVED = 5
    YOU_LOOKED = 6
    SUITS_EVERYONE = 7
    SHORT_WALK = 8  # detail: minutes
    BECAUSE_YOU_LIKED = 9  # item: the user's place, as for the next three
    BECAUSE_YOU_BOOKED = 10
    BECAUSE_YOU_VISITED = 11
    GUESTS_ALSO_GO = 12
    SAME_GUESTS = 13
    BUSY_THEN = 14  # detail: the hour
    MATCHES_TASTE = 15  # item: the card's. detail: a tag's code, as for the next two
    SAME_KIND = 16
    POPULAR_OF_KIND = 17
    STRONG_ON = 18  # detail: the criterion
    NEAR_YOUR_PLACES = 19  # item: the user's place
    IN_YOUR_AREA = 20  # item: the user's place. detail: tenths of a km
    NEARBY = 21
    TRENDING = 22
    WELL_RATED = 23
    POPULAR = 24
    OTHERS_GO_HERE = 25
    LITTLE_KNOWN = 26


class Page(NamedTuple):
    """A list's cards, with what is known of each or else NOTHING, and whom they are for.

    `like` is the item that they are similar to, if they are. Items that arrived after `new_since`
    are new.
    """

    items: Ints
    gains: Floats
    rows: Ints
    tags: Ints
    strengths: Ints
    minutes: Ints
    busy_hours: Ints
    own: Ints
    signals: Floats
    like: int
    new_since: float


_CLAIM_COUNT = len(Claim)
_CLAIM_BITS, _ITEM_BITS = 8, 28
_TENTHS = 10
# The steps from YOU_LIKED, or from BECAUSE_YOU_LIKED, to the claim for what the user did.
_LIKED, _BOOKED, _VISITED = range(3)


def unpacked(claim: int) -> tuple[Claim, int, int]:
    """The claim, its item and its detail."""
    rest, said = divmod(claim, 1 << _CLAIM_BITS)
    detail, item = divmod(rest, 1 << _ITEM_BITS)
    return Claim(said), item, detail


@inner_kernel
def _packed(said: int, item: int, detail: int) -> int:
    """One claim as a number. It is NOTHING if its item or its detail is."""
    if item == NOTHING or detail == NOTHING:
        return NOTHING
    return said + ((item + (detail << _ITEM_BITS)) << _CLAIM_BITS)


@finite_kernel
def claims_of(page: Page, facts: Facts) -> Ints:
    """Each card's claims, the most specific first, padded with NOTHING. It has at least one."""
    config = facts.config[0]
    found = np.full((len(page.items), config.most_reasons), NOTHING)
    for at in range(len(page.items)):
        count = 0
        for claim in _all_claims(at, page, facts):
            if claim != NOTHING and count < config.most_reasons:
                found[at, count] = claim
                count += 1
        if not count:
            found[at, 0] = _at_least(at, page, facts)
    vary_leads(found, config.most_leads)
    return found


@finite_kernel
def vary_leads(claims: Ints, most_leads: int) -> None:
    """Where a card's first claim has led enough of its ten cards, put a fresher one first."""
    leads = np.zeros(_CLAIM_COUNT, np.int64)
    for at in range(len(claims)):
        if at % TOP == 0:
            leads[:] = 0
        best, fewest = 0, TOP
        for slot in range(claims.shape[1]):
            if claims[at, slot] != NOTHING:
                used = max(leads[claims[at, slot] % (1 << _CLAIM_BITS)], most_leads - 1)
                if used < fewest:
                    best, fewest = slot, used
        for slot in range(best, 0, -1):
            claims[at, slot], claims[at, slot - 1] = claims[at, slot - 1], claims[at, slot]
        leads[claims[at, 0] % (1 << _CLAIM_BITS)] += 1


@inner_kernel
def _all_claims(at: int, page: Page, facts: Facts) -> tuple[int, ...]:
    """A claim or NOTHING for each thing that might be said, the most specific first.

    What a diner can check for themselves need only have raised the score at all.
    """
    item, gains, least = page.items[at], page.gains, facts.config[0].least_gain
    is_rising = gains[at, Cause.TREND.value] > least and true.is_rising(item, facts)
    is_well_rated = gains[at, Cause.LIKING.value] > 0 and true.is_well_rated(item, facts)
    is_popular = gains[at, Cause.POPULARITY.value] > 0 and true.is_popular(item, facts)
    is_own = max(gains[at, Cause.RETURN.value], gains[at, Cause.INTENT.value]) > least
    by_kind = Claim.MATCHES_TASTE.value if page.like == NOTHING else Claim.SAME_KIND.value
    by_criterion = _packed(Claim.STRONG_ON.value, 0, page.strengths[at])
    return (
        Claim.NEW.value if facts.arrivals[item] > page.new_since else NOTHING,
        _of_own_place(item, page, facts) if is_own else NOTHING,
        Claim.SUITS_EVERYONE.value if gains[at, Cause.PARTY.value] else NOTHING,
        _packed(Claim.SHORT_WALK.value, 0, page.minutes[at]),
        _of_history(at, page, facts) if gains[at, Cause.HISTORY.value] > least else NOTHING,
        _packed(Claim.BUSY_THEN.value, 0, page.busy_hours[at]),
        _packed(by_kind, item, page.tags[at]) if gains[at, Cause.TAG.value] > least else NOTHING,
        by_criterion if gains[at, Cause.CRITERIA.value] > 0 else NOTHING,
        _of_nearness(item, page, facts) if gains[at, Cause.NEARNESS.value] > least else NOTHING,
        Claim.TRENDING.value if is_rising else NOTHING,
        Claim.WELL_RATED.value if is_well_rated else NOTHING,
        _of_popularity(item, facts) if is_popular else NOTHING,
    )


@inner_kernel
def _deed(row: int, page: Page, facts: Facts) -> int:
    """What the user did at the row's place, or NOTHING if it is not something to cite."""
    overall, kind = page.signals[row, Signal.OVERALL], int(page.signals[row, Signal.KIND])
    if overall >= facts.liked_from - ROUNDING:
        return _LIKED
    if overall == UNRATED and kind >= BEEN:
        return _BOOKED if kind == Kind.BOOK else _VISITED
    return NOTHING


@inner_kernel
def _of_own_place(item: int, page: Page, facts: Facts) -> int:
    signals = page.signals
    for row in range(len(page.own)):
        kind = int(signals[row, Signal.KIND])
        if page.own[row] != item:
            continue
        if kind < BEEN:
            return Claim.YOU_SAVED.value if kind == Kind.SAVE else Claim.YOU_LOOKED.value
        is_often = signals[row, Signal.VISITS] >= facts.config[0].regular_visits
        if is_often and not signals[row, Signal.REGRET]:
            return Claim.YOUR_REGULAR.value
        deed = _deed(row, page, facts)
        return Claim.YOU_LIKED.value + (_VISITED if deed == NOTHING else deed)
    return NOTHING


@inner_kernel
def _of_history(at: int, page: Page, facts: Facts) -> int:
    """A claim that cites the user's place: as the cause if it is alike, or else by its guests."""
    item, row = page.items[at], page.rows[at]
    if page.like != NOTHING:
        return Claim.SAME_GUESTS.value if true.share_guests(item, page.like, facts) else NOTHING
    if row == NOTHING:
        return NOTHING
    cited, deed = page.own[row], _deed(row, page, facts)
    if deed == NOTHING or not facts.visible[cited]:
        return NOTHING
    if true.are_alike(item, cited, facts):
        return _packed(Claim.BECAUSE_YOU_LIKED.value + deed, cited, 0)
    has_guests = true.share_guests(item, cited, facts)
    return _packed(Claim.GUESTS_ALSO_GO.value, cited, 0) if has_guests else NOTHING


@inner_kernel
def _nearest(item: int, km: float, with_poor: bool, page: Page, facts: Facts) -> int:
    """The nearest visible place within `km` that the user has been to, or NOTHING."""
    nearest, signals = NOTHING, page.signals
    for row in range(len(page.own) if facts.points[item, 0] != 0 else 0):
        other, has_been = page.own[row], int(signals[row, Signal.KIND]) >= BEEN
        is_citable = facts.visible[other] and (with_poor or not signals[row, Signal.REGRET])
        distance = true.km_between(item, other, facts)
        if has_been and is_citable and other != item and distance <= km:
            nearest, km = other, distance
    return nearest


@inner_kernel
def _of_nearness(item: int, page: Page, facts: Facts) -> int:
    if page.like != NOTHING:
        return Claim.NEARBY.value
    nearest = _nearest(item, facts.config[0].district_km, False, page, facts)
    return _packed(Claim.NEAR_YOUR_PLACES.value, nearest, 0)


@inner_kernel
def _of_popularity(item: int, facts: Facts) -> int:
    kind = true.leading_kind(item, facts)
    return (
        Claim.POPULAR.value if kind == NOTHING else _packed(Claim.POPULAR_OF_KIND.value, item, kind)
    )


@inner_kernel
def _at_least(at: int, page: Page, facts: Facts) -> int:
    """A claim for a card where nothing stands out."""
    item, config = page.items[at], facts.config[0]
    if page.like == NOTHING and page.gains[at, Cause.NEARNESS.value] > 0:
        nearest = _nearest(item, config.area_km, True, page, facts)
        if nearest != NOTHING:
            tenths = max(1, round(_TENTHS * true.km_between(item, nearest, facts)))
            return _packed(Claim.IN_YOUR_AREA.value, nearest, tenths)
    is_known = guests_of(facts.stats, item) >= config.fewest_guests
    return Claim.OTHERS_GO_HERE.value if is_known else Claim.LITTLE_KNOWN.value
