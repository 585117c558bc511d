"""Which items a list may hold. A filter is a mask over the catalogue."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np

from palate.answers.criteria import LeftOut
from palate.arrays import Bools, Floats, Ints
from palate_criteria.data.names import UNNAMED
from palate_criteria.data.places import EARTH_KM, points_at
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.ranking.query import Query

# Of a cosine, so that a place is within any distance of itself.
_ROUNDING = 1e-15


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
        """The distance to each point in km, over the Earth's surface."""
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
    open: bool = False


NO_FILTERS = Filters()


def passing_items(catalogue: Catalogue, filters: Filters, at: datetime | None) -> Bools:
    """A mask of the visible items that pass every filter but `item_ids`, whoever asks."""
    passing, places = catalogue.in_city(filters.city), catalogue.model.places
    for tag in filters.tags:
        passing = passing & mask_of(catalogue, places.tagged(tag))
    for tag in filters.exclude_tags:
        passing = passing & ~mask_of(catalogue, places.tagged(tag))
    if filters.max_price is not None:
        passing = passing & (catalogue.prices <= filters.max_price)
    if filters.near:
        passing = passing & filters.near.holds(catalogue.points)
    if filters.exclude:
        passing = passing & ~mask_of(catalogue, catalogue.find(filters.exclude)[0])
    if filters.open:
        moment = at or datetime.now(places.clocks[UNNAMED])
        passing = passing & catalogue.schedules.open_at(moment)[catalogue.hours]
    return passing


def left_out(catalogue: Catalogue, filters: Filters, listed: Ints, query: Query) -> list[LeftOut]:
    """Those of the `listed` items that the list may not hold, with why."""
    omitted = listed[~query.allowed[listed]].tolist()
    if not omitted:
        return []
    visited = set() if query.request.include_visited else set(query.visited.tolist())
    excluded, found = set(filters.exclude), []
    for item in omitted:
        item_id = catalogue.ids[item]
        reason: Literal["filtered", "rated"] = "rated" if item in visited else "filtered"
        found.append(LeftOut(item_id=item_id, reason="excluded" if item_id in excluded else reason))
    return found


def mask_of(catalogue: Catalogue, items: Ints) -> Bools:
    mask = np.zeros(len(catalogue.ids), bool)
    mask[items] = True
    return mask
