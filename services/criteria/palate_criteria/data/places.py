"""Where items are, what they serve and what they cost, as arrays."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any, Self
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from palate.answers.items import ItemDetails
from palate.arrays import Bools, Floats, Ints, grouped
from palate.kernels import finite_kernel, kernel
from palate.text import folded
from palate.zones import zone_of
from palate_criteria.data.kinds import is_kind
from palate_criteria.data.names import Names

NO_TAG = 0
NO_PRICE = 0

EARTH_KM = 6371.0


@dataclass(frozen=True)
class Places:
    """Items' details: a row each, all zeros for an item with no details.

    `points` (items, 3) is in km from the Earth's centre, so a distance needs no trigonometry.
    `tags` (items, most tags) has codes, padded with NO_TAG. `prices` has log(2 + the price).
    `zones` has the names of time zones.
    """

    points: Floats
    tags: Ints
    prices: Floats
    tag_codes: Mapping[str, int]
    cities: Names
    chains: Names
    zones: Names

    @classmethod
    def blank(cls, count: int) -> Self:
        points, prices = np.zeros((count, 3), np.float32), np.zeros(count, np.float32)
        names = Names.blank(count)
        return cls(points, np.zeros((count, 0), np.int32), prices, {}, names, names, names)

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
        given = details.items()
        cities = self.cities.with_names({row: folded(own.get("city")) for row, own in given})
        chains = self.chains.with_names({row: folded(own.get("chain")) for row, own in given})
        zones = self.zones.with_names({row: zone_of(own) or "" for row, own in given})
        return type(self)(points, tags, prices, codes, cities, chains, zones)

    def with_rows(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        points, tags, prices = map(change, (self.points, self.tags, self.prices))
        names = (own.with_rows(change) for own in (self.cities, self.chains, self.zones))
        return type(self)(points, tags, prices, self.tag_codes, *names)

    def offset_at(self, moment: datetime, zone: int) -> float:
        """The seconds by which the clocks of the zone with this code are ahead of UTC."""
        return (moment.astimezone(self.clocks[zone]).utcoffset() or timedelta()).total_seconds()

    def offsets_at(self, moment: datetime, items: Ints) -> Floats:
        by_zone = np.array([self.offset_at(moment, zone) for zone in range(len(self.clocks))])
        return by_zone[self.zones.codes[items]]

    def hours_at(self, moment: datetime) -> Ints:
        """The hour of the day in each zone."""
        return np.array([moment.astimezone(clock).hour for clock in self.clocks])

    def tagged(self, tag: str) -> Ints:
        """The items that have the tag, ignoring letter case and accents."""
        starts, items = self.items_by_tag
        code = self.tag_codes.get(folded(tag), NO_TAG)
        return items[slice(*starts[code : code + 2])] if code + 1 < len(starts) else items[:0]

    @cached_property
    def has_details(self) -> bool:
        return bool(self.points.any() or self.tags.any() or self.prices.any())

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """A store for what others work out from these details, which lasts as long as they do."""
        return {}

    @cached_property
    def clocks(self) -> list[tzinfo]:
        """Each zone's clock. Items with no zone take that of the most items, or else UTC."""
        names = list(self.zones.known)
        counts = np.bincount(self.zones.codes, minlength=len(names)).tolist()
        present = [(count, name) for count, name in zip(counts, names, strict=True) if name]
        usual = max([(0, "UTC"), *(own for own in present if own[0])])[1]
        return [ZoneInfo(name or usual) for name in names]

    @cached_property
    def kinds(self) -> Ints:
        """`tags`, with NO_TAG in place of each that does not name a kind of place."""
        is_a_kind = np.array([False, *map(is_kind, self.tag_codes)])
        return np.asarray(self.tags * is_a_kind[self.tags])

    @cached_property
    def is_unlocated(self) -> Bools:
        return np.asarray(self.points[:, 0] == 0)

    @cached_property
    def span(self) -> float:
        """A distance in km that no two items are further apart than."""
        located = self.points[~self.is_unlocated]
        return float(np.linalg.norm(np.ptp(located, axis=0))) if len(located) else 0.0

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


def chord(km: float) -> float:
    """The straight distance between two points that are `km` apart over the Earth's surface."""
    return 2 * EARTH_KM * math.sin(min(km / EARTH_KM, math.pi) / 2)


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
