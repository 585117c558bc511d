"""Where items are, what they serve and what they cost, as arrays."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from palate.answers.items import ItemDetails
from palate.arrays import Floats, Ints, grouped
from palate.kernels import finite_kernel, kernel
from palate.text import folded

NO_TAG = 0
NO_PRICE = 0

EARTH_KM = 6371.0


@dataclass(frozen=True)
class Places:
    """Items' locations, tags and prices: a row each, all zeros for an item with no details.

    `points` (items, 3) is in km from the Earth's centre, so a distance needs no trigonometry.
    `tags` (items, most tags) has codes, padded with NO_TAG. `prices` has log(2 + the price).
    """

    points: Floats
    tags: Ints
    prices: Floats
    tag_codes: Mapping[str, int]

    @classmethod
    def blank(cls, count: int) -> Self:
        points, prices = np.zeros((count, 3), np.float32), np.zeros(count, np.float32)
        return cls(points, np.zeros((count, 0), np.int32), prices, {})

    @classmethod
    def of(cls, details: Sequence[ItemDetails]) -> Self:
        return cls.blank(len(details)).with_details(dict(enumerate(details)))

    def with_details(self, details: Mapping[int, ItemDetails]) -> Self:
        codes, rows = dict(self.tag_codes), list(details)
        listed = [sorted(set(map(folded, given.get("tags") or ()))) for given in details.values()]
        width = max(map(len, listed), default=0)
        tags = np.pad(self.tags, [(0, 0), (0, max(0, width - self.tags.shape[1]))])
        tags[rows] = NO_TAG
        for row, own in zip(rows, listed, strict=True):
            tags[row, : len(own)] = [codes.setdefault(tag, len(codes) + 1) for tag in own]
        points, prices = self.points.copy(), self.prices.copy()
        new_points, new_prices = detail_columns(details.values())
        points[rows] = np.nan_to_num(new_points)
        prices[rows] = np.nan_to_num(np.log(2 + new_prices), nan=NO_PRICE)
        return replace(self, points=points, tags=tags, prices=prices, tag_codes=codes)

    def with_rows(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        points, tags, prices = map(change, (self.points, self.tags, self.prices))
        return replace(self, points=points, tags=tags, prices=prices)

    def tagged(self, tag: str) -> Ints:
        """The items that have the tag, ignoring letter case."""
        starts, items = self.items_by_tag
        code = self.tag_codes.get(folded(tag), NO_TAG)
        return items[slice(*starts[code : code + 2])] if code + 1 < len(starts) else items[:0]

    @cached_property
    def has_details(self) -> bool:
        return bool(self.points.any() or self.tags.any() or self.prices.any())

    @cached_property
    def axes(self) -> Floats:
        """The points transposed to (3, items), so that loops over the items vectorise."""
        return np.ascontiguousarray(self.points.T)

    @cached_property
    def tag_shares(self) -> Floats:
        """For each code, the share of the tagged items that have it."""
        counts = np.bincount(self.tags.ravel(), minlength=1)
        return np.asarray(counts / max(np.any(self.tags, axis=1).sum(), 1), np.float32)

    @cached_property
    def items_by_tag(self) -> tuple[Ints, Ints]:
        """An index of the items by tag code: each code's start offset, and the items."""
        items, slots = np.nonzero(self.tags)
        starts, order = grouped(self.tags[items, slots], len(self.tag_shares))
        return starts, items[order]


def detail_columns(details: Collection[ItemDetails]) -> tuple[Floats, Floats]:
    """The items' points and prices as arrays, NaN where they are not given."""

    def column(name: str) -> Floats:
        return np.array([given.get(name) for given in details], float)

    return points_at(column("latitude"), column("longitude")), column("price")


@finite_kernel
def nearness(square: Any, km: float) -> Any:
    """Nearness from a squared distance, or an array of them: 1 at 0 km, and a half at `km`."""
    return np.float32(km * km) / (np.float32(km * km) + square)


@kernel
def points_at(latitudes: Floats, longitudes: Floats) -> Floats:
    """Points in km from the Earth's centre: (places, 3), NaN where a coordinate is missing."""
    points = np.full((len(latitudes), 3), np.nan)
    for at, point in enumerate(points):
        north, east = math.radians(latitudes[at]), math.radians(longitudes[at])
        if not math.isnan(north + east):
            point[0] = EARTH_KM * math.cos(north) * math.cos(east)
            point[1] = EARTH_KM * math.cos(north) * math.sin(east)
            point[2] = EARTH_KM * math.sin(north)
    return points
