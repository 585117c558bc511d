"""Which items a list may hold. A filter is a mask over the catalogue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Ints
from palate_criteria.serving.catalogue import Catalogue


class Filters(NamedTuple):
    city: str | None = None
    item_ids: Sequence[str] | None = None
    exclude: Sequence[str] = ()


NO_FILTERS = Filters()


def allowed_items(catalogue: Catalogue, filters: Filters, been_to: Ints) -> tuple[Bools, list[str]]:
    """The visible items that pass every filter, and those of `item_ids` that are unknown."""
    allowed, unknown = catalogue.in_city(filters.city), list[str]()
    if filters.item_ids is not None:
        listed, unknown = catalogue.find(filters.item_ids)
        allowed = allowed & _mask(catalogue, listed)
    allowed = allowed.copy()
    allowed[been_to] = False
    if filters.exclude:
        excluded, _ = catalogue.find(filters.exclude)
        allowed[excluded] = False
    return allowed, unknown


def _mask(catalogue: Catalogue, items: Ints) -> Bools:
    mask = np.zeros(len(catalogue.ids), bool)
    mask[items] = True
    return mask
