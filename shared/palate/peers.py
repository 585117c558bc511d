"""The restaurants with which an owner's is compared."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from palate.answers.items import ItemDetails
from palate.arrays import Bools, Floats, Ints
from palate.text import folded

# With fewer, a comparison would describe one particular rival.
FEWEST_PEERS = 3
# A narrower choice must leave this many.
_ENOUGH_PEERS = 6
# Just short of $$$ against $$$$.
_SIMILAR_PRICE_RATIO = 1.3


class Peers(NamedTuple):
    """An item's peers as positions in a `PeerIndex`, and a phrase: "Thai restaurants in Bath"."""

    places: Ints
    description: str


@dataclass(frozen=True)
class PeerIndex:
    """The items that can be peers, in the order of their ids. A price is NaN where unknown."""

    item_ids: list[str]
    by_city: dict[str, Ints]
    by_tag: dict[str, Ints]
    prices: Floats

    @classmethod
    def of(cls, items: Mapping[str, ItemDetails]) -> Self:
        item_ids = sorted(items)
        by_city, by_tag = defaultdict(list), defaultdict(list)
        for place, item in enumerate(map(items.__getitem__, item_ids)):
            by_city[folded(item.get("city"))].append(place)
            for tag in set(map(folded, item.get("tags") or ())):
                by_tag[tag].append(place)
        cities, tags = ({key: np.array(own) for key, own in d.items()} for d in (by_city, by_tag))
        prices = np.array([items[item_id].get("price") for item_id in item_ids], float)
        return cls(item_ids, cities, tags, prices)

    def peers_of(self, item_id: str, own: ItemDetails) -> Peers:
        """An item's peers, narrowed by city, then cuisine, then price, where enough are left."""
        where, kind, cost = "", "", ""
        others = np.ones(len(self.item_ids), bool)
        others[bisect_left(self.item_ids, item_id) : bisect_right(self.item_ids, item_id)] = False
        city = folded(own.get("city"))
        local = others & self._marking(self.by_city.get(city))
        if city and local.sum() >= FEWEST_PEERS:
            others, where = local, f" in {own['city']}"
        for tag in own.get("tags") or ():
            alike = others & self._marking(self.by_tag.get(folded(tag)))
            # Its first tag that enough others have, but not most: "Restaurants" says nothing.
            if _ENOUGH_PEERS <= alike.sum() <= others.sum() / 2:
                others, kind = alike, f"{tag} "
                break
        if (price := own.get("price")) is not None:
            dearer, cheaper = np.maximum(self.prices, price), np.minimum(self.prices, price)
            priced = others & (dearer <= _SIMILAR_PRICE_RATIO * cheaper)
            if priced.sum() >= _ENOUGH_PEERS:
                others, cost = priced, " at a similar price"
        places = np.flatnonzero(others & (others.sum() >= FEWEST_PEERS))
        return Peers(places, f"{kind or 'other '}restaurants{where}{cost}")

    def _marking(self, places: Ints | None) -> Bools:
        marked = np.zeros(len(self.item_ids), bool)
        if places is not None:
            marked[places] = True
        return marked
