"""Which items a list may hold. A filter is a mask over the catalogue."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from palate.answers.criteria import LeftOut
from palate.arrays import Bools, Floats, Ints
from palate_criteria.data.places import EARTH_KM, points_at
from palate_criteria.online.catalogue import Catalogue

# Of a cosine, so that a place is within any distance of itself.
_ROUNDING = 1e-15
_NONE: Ints = np.zeros(0, np.int32)


class Near(NamedTuple):
    latitude: float
    longitude: float
    km: float | None

    @property
    def point(self) -> Floats:
        return np.asarray(
            points_at(np.array([self.latitude], float), np.array([self.longitude], float))[0]
        )

    def holds(self, points: Floats) -> Bools:
        angle = math.pi if self.km is None else min(self.km / EARTH_KM, math.pi)
        return np.asarray(points @ self.point >= (math.cos(angle) - _ROUNDING) * EARTH_KM**2)

    def distances(self, points: Floats) -> Floats:
        """In km, over the Earth's surface."""
        half_chords = np.linalg.norm(points - self.point, axis=1) / (2 * EARTH_KM)
        return np.asarray(2 * EARTH_KM * np.arcsin(half_chords.clip(max=1)))


class Filters(NamedTuple):
    city: str | None = None
    item_ids: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    tags: Sequence[str] = ()
    exclude_tags: Sequence[str] = ()
    max_price: float | None = None
    near: Near | None = None
    include_rated: bool = False


NO_FILTERS = Filters()


class Allowed(NamedTuple):
    """With those of `item_ids` that are left out, and those that are unknown."""

    mask: Bools
    left_out: list[LeftOut]
    unknown: list[str]


def allowed_items(catalogue: Catalogue, filters: Filters, been_to: Ints) -> Allowed:
    allowed = _passing(catalogue, filters)
    rated = _NONE if filters.include_rated else been_to
    allowed.put(rated, False)
    excluded = _NONE
    if filters.exclude:
        excluded, _ = catalogue.find(filters.exclude)
        allowed.put(excluded, False)
    if filters.item_ids is None:
        return Allowed(allowed, [], [])
    listed, unknown = catalogue.find(dict.fromkeys(filters.item_ids))
    reasons: dict[int, Literal["excluded", "rated"]] = dict.fromkeys(rated.tolist(), "rated")
    reasons.update(dict.fromkeys(excluded.tolist(), "excluded"))
    left_out = [
        LeftOut(item_id=catalogue.ids[item], reason=reasons.get(item, "filtered"))
        for item in listed[~allowed[listed]].tolist()
    ]
    return Allowed(allowed & _mask(catalogue, listed), left_out, unknown)


def _passing(catalogue: Catalogue, filters: Filters) -> Bools:
    """The visible items whose details pass."""
    passing, places = catalogue.in_city(filters.city).copy(), catalogue.model.places
    for tag in filters.tags:
        passing &= _mask(catalogue, places.tagged(tag))
    for tag in filters.exclude_tags:
        passing[places.tagged(tag)] = False
    if filters.max_price is not None:
        passing &= catalogue.prices <= filters.max_price
    if filters.near:
        passing &= filters.near.holds(catalogue.points)
    return passing


def _mask(catalogue: Catalogue, items: Ints) -> Bools:
    mask = np.zeros(len(catalogue.ids), bool)
    mask[items] = True
    return mask
