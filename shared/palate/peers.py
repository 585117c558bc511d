"""The restaurants with which an owner's is compared."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from palate.answers.items import ItemDetails
from palate.text import folded

# With fewer, a comparison would describe one particular rival.
FEWEST_PEERS = 3
# A narrower choice must leave this many.
_ENOUGH_PEERS = 6
# Just short of $$$ against $$$$.
_SIMILAR_PRICE_RATIO = 1.3


class Peers(NamedTuple):
    """`description` reads as "Thai restaurants in Bath at a similar price"."""

    item_ids: list[str]
    description: str


def peers_of(own: ItemDetails, others: Mapping[str, ItemDetails]) -> Peers:
    """Those in its city, then of its cuisine, then at its price, as far as enough are left."""
    where, kind, cost = "", "", ""
    city = folded(own.get("city"))
    local = {key: item for key, item in others.items() if folded(item.get("city")) == city}
    if city and len(local) >= FEWEST_PEERS:
        others, where = local, f" in {own['city']}"
    if cuisine := _cuisine(own, others):
        others = {key: item for key, item in others.items() if folded(cuisine) in _tags(item)}
        kind = f"{cuisine} "
    priced = {key: item for key, item in others.items() if _costs_alike(own, item)}
    if len(priced) >= _ENOUGH_PEERS:
        others, cost = priced, " at a similar price"
    item_ids = sorted(others) if len(others) >= FEWEST_PEERS else []
    return Peers(item_ids, f"{kind or 'other '}restaurants{where}{cost}")


def _cuisine(own: ItemDetails, others: Mapping[str, ItemDetails]) -> str | None:
    """Its first tag that enough others have, but not most: "Restaurants" says nothing."""
    tags = own.get("tags") or ()
    counts = Counter(tag for item in others.values() for tag in _tags(item)) if tags else {}
    telling = (t for t in tags if _ENOUGH_PEERS <= counts.get(folded(t), 0) <= len(others) / 2)
    return next(telling, None)


def _tags(item: ItemDetails) -> set[str]:
    return set(map(folded, item.get("tags") or ()))


def _costs_alike(first: ItemDetails, second: ItemDetails) -> bool:
    prices = [price for item in (first, second) if (price := item.get("price")) is not None]
    return len(prices) == 2 and max(prices) <= _SIMILAR_PRICE_RATIO * min(prices)
