"""What ties an item to another, or sets it apart from those of its kind."""

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel, inner_kernel
from palate_criteria.components.item_stats import guests_of
from palate_criteria.data.places import NO_TAG
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.model import Recommender

# How a card is tied to the place that its reason would cite.
NO_TIE, ALIKE, BY_GUESTS = range(3)


def ties(model: Recommender, cited: Ints, items: Ints, has_left: Bools, by_kind: bool) -> Ints:
    """Each item's tie to its `cited` one, which may be NOTHING.

    If `by_kind`, two are ALIKE with a kind in common, or where one has no tags to say otherwise.
    They are tied BY_GUESTS if enough trained users, of those who have not left, went to both.
    """
    places, guests = model.places, (*model.history.users_by_item, has_left)
    fewest = model.config.fewest_guests
    return _ties(cited, items, by_kind, places.tags, places.kinds, *guests, fewest)


def leading_kinds(model: Recommender, items: Ints) -> Ints:
    """For each item, a kind of which it is one of the few most visited in its city, or NOTHING."""
    config, places = model.config, model.places
    known = model.stats.table, places.cities.codes, places.kinds, *places.items_by_tag
    return _leading_kinds(items, *known, config.leaders_of_kind, config.fewest_of_kind)


@finite_kernel
def _ties(
    cited: Ints,
    items: Ints,
    by_kind: bool,
    tags: Ints,
    kinds: Ints,
    starts: Ints,
    users: Ints,
    has_left: Bools,
    fewest: int,
) -> Ints:
    found = np.full(len(items), NO_TIE)
    for at, item in enumerate(items):
        other = cited[at]
        if other == NOTHING:
            continue
        is_alike = not (tags.shape[1] and tags[item, 0] != NO_TAG and tags[other, 0] != NO_TAG)
        for mine in kinds[item]:
            for theirs in kinds[other]:
                is_alike |= mine == theirs != NO_TAG
        if by_kind and is_alike:
            found[at] = ALIKE
        elif _shared_guests(item, other, starts, users, has_left, fewest) == fewest:
            found[at] = BY_GUESTS
    return found


@inner_kernel
def _shared_guests(
    item: int, other: int, starts: Ints, users: Ints, has_left: Bools, most: int
) -> int:
    """The two items' guests in common, counted up to `most`. Each item's `users` ascend."""
    if max(item, other) >= len(starts) - 1:
        return 0
    mine, theirs, count = starts[item], starts[other], 0
    while mine < starts[item + 1] and theirs < starts[other + 1] and count < most:
        first, second = users[mine], users[theirs]
        count += first == second and not has_left[first]
        mine, theirs = mine + (first <= second), theirs + (second <= first)
    return count


@finite_kernel
def _leading_kinds(
    items: Ints,
    stats: Floats,
    cities: Ints,
    kinds: Ints,
    starts: Ints,
    tagged: Ints,
    leaders: int,
    fewest: int,
) -> Ints:
    found = np.full(len(items), NOTHING)
    for at, item in enumerate(items):
        guests = guests_of(stats, item)
        for tag in kinds[item]:
            peers = as_visited = 0
            for other in tagged[starts[tag] : starts[tag + 1]]:
                if cities[other] == cities[item]:
                    peers += 1
                    as_visited += guests_of(stats, other) >= guests
                    if as_visited > leaders:
                        break
            if as_visited <= leaders and peers >= fewest:
                found[at] = tag
    return found
