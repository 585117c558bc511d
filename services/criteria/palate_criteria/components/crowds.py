"""How many guests each item had in training, and at what hours they came."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

import numpy as np

from palate.arrays import Floats, Ints, grouped
from palate.limits import DAY_SECONDS
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import UNDATED, Feedback, Kind
from palate_criteria.data.places import NO_TAG, Places
from palate_criteria.data.ratings import sums_by

HOURS = 24
HOUR_SECONDS = 3_600

# The most visited items that have this share of a city's guests are its head.
_HEAD_SHARE = 1 / 6
_JUST_OUTSIDE = 0.999
_SPREAD_HOURS = 1.0
# Hardly anyone eats out at these hours, which shows up local times that were stored as UTC.
NIGHT, _USUAL_NIGHT_SHARE = (2, 6), 0.03
_FEWEST_AT_NIGHT, _NIGHT_RATIO = 20, 4


@dataclass(frozen=True, eq=False)
class Crowds:
    """`fame` is an item's guests over the fewest that an item of its city's head has.

    So the head is the items with a fame of 1 or more. `by_hour` (HOURS, items) shares each guest
    among the local hours of their meals. Both cover only the trained items.
    """

    fame: Floats
    by_hour: Floats

    @classmethod
    def fit(cls, feedback: Feedback, places: Places, config: RankerConfig) -> Self:
        return cls(fame_of(feedback, places, config), _by_hour(feedback, places))

    @classmethod
    def unknown(cls, count: int) -> Self:
        return cls(np.zeros(count, np.float32), np.zeros((HOURS, 0), np.float32))

    @cached_property
    def has_hours(self) -> bool:
        return bool(self.by_hour.any())

    @cached_property
    def expected(self) -> tuple[Floats, Floats]:
        """Each hour's share of all guests, and each item's guests. Their product is chance."""
        return self.by_hour.sum(1) / self.by_hour.sum(), self.by_hour.sum(0)

    @property
    def night_share(self) -> float:
        return float(self.expected[0][slice(*NIGHT)].sum()) if self.has_hours else 0.0

    def hour_lifts(self, places: Places, at: datetime, config: RankerConfig) -> Floats:
        """How many times likelier than usual a visit to each item is at that time of day.

        lift = (guests then + prior · its kinds' lift) / (guests expected then + prior)
        """
        hours = places.hours_at(at)
        key = self, hours.tobytes()
        if key not in places.memo:
            lifts, own_hours = np.ones(len(places.points), np.float32), hours[places.zones.codes]
            for hour in np.unique(own_hours).tolist():
                np.copyto(lifts, self._lifts(places.kinds, hour, config), where=own_hours == hour)
            places.memo[key] = lifts
        return np.asarray(places.memo[key])

    def _lifts(self, kinds: Ints, hour: int, config: RankerConfig) -> Floats:
        shares, guests = self.expected
        seen, expected = np.zeros((2, len(kinds)), np.float32)
        seen[: len(guests)], expected[: len(guests)] = self.by_hour[hour], guests * shares[hour]
        items, slots = np.nonzero(kinds != NO_TAG)
        codes, prior = kinds[items, slots], config.hour_prior
        of_kind = (np.bincount(codes, seen[items]) + prior) / (
            np.bincount(codes, expected[items]) + prior
        )
        counts = np.bincount(items, minlength=len(kinds))
        summed = np.bincount(items, of_kind[codes], len(kinds))
        usual = np.where(counts > 0, summed / counts.clip(1), 1)
        return np.asarray((seen + prior * usual) / (expected + prior), np.float32)


def fame_of(feedback: Feedback, places: Places, config: RankerConfig) -> Floats:
    guests = np.bincount(feedback.targets.items, minlength=feedback.item_count)
    fame = np.zeros(len(guests), np.float32)
    starts, by_city = grouped(places.cities.codes, len(places.cities.known))
    for items in filter(len, np.split(by_city, starts[1:-1])):
        items = items[np.argsort(-guests[items], kind="stable")]
        reached = guests[items].cumsum()
        last = reached.searchsorted(_HEAD_SHARE * reached[-1])
        fame[items] = guests[items] / max(guests[items[last]], config.fewest_for_popular)
        fame[items[last + 1 :]] = fame[items[last + 1 :]].clip(max=_JUST_OUTSIDE)
    return fame


def _by_hour(feedback: Feedback, places: Places) -> Floats:
    meals, hours = _meals(feedback, places)
    if not len(meals):
        return np.zeros((HOURS, 0), np.float32)
    # A regular counts as one guest, or their own habits would be the place's.
    _, pair, repeats = np.unique(meals.pairs, return_inverse=True, return_counts=True)
    gaps = abs(hours[:, None] - np.arange(0.5, HOURS, dtype=np.float32))
    shares = np.exp(-((np.minimum(gaps, HOURS - gaps) / _SPREAD_HOURS) ** 2) / 2)
    shares /= shares.sum(1, keepdims=True) * repeats[pair, None]
    return np.ascontiguousarray(sums_by(meals.items, shares, meals.item_count).T, np.float32)


def _meals(feedback: Feedback, places: Places) -> tuple[Feedback, Floats]:
    """The visits and bookings that say when the meal was, and its hour by the item's clock."""
    is_dated_visit = (feedback.kinds == Kind.VISIT.value) & (feedback.dates > UNDATED)
    meals = feedback.take(is_dated_visit | ~np.isnan(feedback.lead_times))
    is_visit, zones = meals.kinds == Kind.VISIT.value, places.zones.codes[meals.items]
    times = np.rint(meals.dates + np.nan_to_num(meals.lead_times))
    as_stored = times % DAY_SECONDS / HOUR_SECONDS
    hours = (times + _offsets(times, zones, places)) % DAY_SECONDS / HOUR_SECONDS
    # A date with no time of day is midnight.
    is_timed = ~is_visit | ((as_stored != 0) & (hours != 0))
    is_counted = is_visit & is_timed
    by_the_clock, as_it_stands = (
        np.bincount(zones, is_counted & (own >= NIGHT[0]) & (own < NIGHT[1]))
        for own in (hours, as_stored)
    )
    is_local_already = by_the_clock > _NIGHT_RATIO * as_it_stands + _FEWEST_AT_NIGHT
    is_local_already &= as_it_stands < _USUAL_NIGHT_SHARE * np.bincount(zones, is_counted)
    hours = np.where(is_visit & is_local_already[zones], as_stored, hours)
    return meals.take(is_timed), hours[is_timed].astype(np.float32)


def _offsets(times: Floats, zones: Ints, places: Places) -> Floats:
    """Each time's offset from UTC in its zone, in seconds, as of noon UTC on that day."""
    count, days = len(places.clocks), (times // DAY_SECONDS).astype(np.int64)
    keys, rows = np.unique(days * count + zones, return_inverse=True)
    offsets = []
    for day, zone in (divmod(key, count) for key in keys.tolist()):
        noon = datetime.fromtimestamp((day + 0.5) * DAY_SECONDS, UTC)
        offsets.append(places.offset_at(noon, zone))
    return np.array(offsets, float)[rows]
