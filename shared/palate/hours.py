"""Which items are open at a moment, by their opening hours."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from cachetools import LRUCache

from palate.answers.items import ItemDetails
from palate.arrays import Bools, Ints
from palate.limits import MIB
from palate.zones import coordinates_of, zone_of

if TYPE_CHECKING:
    from opening_hours import OpeningHours

NO_HOURS = 0

# Of all the syntax, only these depend on where in its zone a place is.
_SUN_EVENT = re.compile("dawn|sunrise|sunset|dusk", re.IGNORECASE)
_HOLIDAY = re.compile("[PS]H")

# The library takes an aware moment only if its zone is a ZoneInfo.
_UTC = ZoneInfo("UTC")
_HOUR = timedelta(hours=1)
_LAST_HOUR = 23

# A schedule's state through one hour.
_CLOSED, _OPEN, _CHANGING = range(3)

_CACHE_BYTES = 8 * MIB
# An entry counts as at least this share of a cache, which bounds the number of entries.
_MOST_CACHED = 1_024


class _Key(NamedTuple):
    """All that an item's answers depend on."""

    hours: str
    zone: str | None
    coordinates: tuple[float, float] | None


class _Schedule(NamedTuple):
    """Parsed hours. With no zone, they are read on the wall clock of whoever asks."""

    parsed: "OpeningHours"
    has_zone: bool


class _Moment(NamedTuple):
    """A time in UTC, and the same time as the asker's wall clock shows it."""

    utc: datetime
    wall: datetime

    def as_read_by(self, schedule: _Schedule) -> datetime:
        return self.utc if schedule.has_zone else self.wall


class Schedules:
    """The distinct opening hours of a catalogue, each under a code. Immutable and thread-safe.

    Most places stay open or closed for a whole hour. So the library is asked once an hour about
    every schedule, and once a minute only about those that change within that hour.
    """

    def __init__(self) -> None:
        self._codes: Mapping[_Key, int] = {}
        self._schedules: Sequence[_Schedule | None] = (None,)
        self._reads_wall_clock = False
        # Two locks, so that a cached answer does not wait while another hour is worked out.
        self._lock = Lock()
        self._evaluating = Lock()
        self._by_hour: LRUCache[_Moment, Ints] = LRUCache(_CACHE_BYTES, _cached_size)
        self._by_minute: LRUCache[_Moment, Bools] = LRUCache(_CACHE_BYTES, _cached_size)

    def __len__(self) -> int:
        """The number of codes, counting NO_HOURS."""
        return len(self._schedules)

    def with_items(self, details: Iterable[ItemDetails]) -> tuple["Schedules", list[int]]:
        """Schedules that hold these items' hours too, and each item's code.

        Earlier codes keep their meaning. Items that must get the same answers share a code.
        """
        keys = list(map(_key_of, details))
        new = dict.fromkeys(key for key in keys if key and key not in self._codes)
        grown = self._with_keys(list(new)) if new else self
        return grown, [grown._codes[key] if key else NO_HOURS for key in keys]

    def open_at(self, moment: datetime) -> Bools:
        """A read-only mask by code: (codes,). It is False for NO_HOURS, and for "unknown".

        `moment` must have an offset.
        """
        if moment.utcoffset() is None:
            raise ValueError("the moment has no offset")
        minute = moment.replace(second=0, microsecond=0)
        utc = minute.astimezone(_UTC)
        # Where the asker's offset does not matter, all offsets share one entry.
        wall = minute if self._reads_wall_clock else utc
        asked = _Moment(utc, wall.replace(tzinfo=None))
        with self._lock:
            is_open = self._by_minute.get(asked)
        if is_open is None:
            is_open = self._evaluate(asked)
            with self._lock:
                self._by_minute[asked] = is_open
        return is_open

    def _with_keys(self, keys: list[_Key]) -> "Schedules":
        grown = Schedules()
        grown._codes = {**self._codes, **{key: len(self) + at for at, key in enumerate(keys)}}
        grown._schedules = (*self._schedules, *map(_parse, keys))
        grown._reads_wall_clock = self._reads_wall_clock or not all(key.zone for key in keys)
        # The hours worked out so far still hold for the earlier codes.
        with self._lock:
            grown._by_hour.update(self._by_hour)
        return grown

    def _evaluate(self, asked: _Moment) -> Bools:
        into_hour = timedelta(minutes=asked.utc.minute)
        states = self._states_from(_Moment(asked.utc - into_hour, asked.wall - into_hour))
        is_open: Bools = states == _OPEN
        for code in np.flatnonzero(states == _CHANGING).tolist():
            is_open[code] = _is_open(self._schedules[code], asked)
        is_open.flags.writeable = False
        return is_open

    def _states_from(self, start: _Moment) -> Ints:
        """Each code's state through the hour from `start`."""
        states = self._cached_states(start)
        if len(states) == len(self):
            return states
        with self._evaluating:
            # Another thread may have done it meanwhile.
            states = self._cached_states(start)
            missing = [_state_from(schedule, start) for schedule in self._schedules[len(states) :]]
            states = np.append(states, np.array(missing, np.int8))
            with self._lock:
                self._by_hour[start] = states
        return states

    def _cached_states(self, start: _Moment) -> Ints:
        """The states that are known for the hour from `start`, which are of the first codes."""
        with self._lock:
            return self._by_hour.get(start, np.zeros(0, np.int8))


def _cached_size(entry: Ints | Bools) -> int:
    return min(max(entry.nbytes, _CACHE_BYTES // _MOST_CACHED), _CACHE_BYTES)


def _key_of(details: ItemDetails) -> _Key | None:
    hours = details.get("hours")
    if not hours:
        return None
    is_local = _SUN_EVENT.search(hours) or _HOLIDAY.search(hours)
    return _Key(hours, zone_of(details), coordinates_of(details) if is_local else None)


def _parse(key: _Key) -> _Schedule | None:
    """The key's schedule, or None for what only another version of the libraries accepted."""
    # A site with no hours never needs it.
    import opening_hours

    try:
        parsed = opening_hours.OpeningHours(
            key.hours,
            timezone=ZoneInfo(key.zone) if key.zone else None,
            coords=key.coordinates,
            # Finding a country loads 100 MB of maps, and only holidays depend on it.
            auto_country=bool(_HOLIDAY.search(key.hours)),
        )
    except (opening_hours.ParserError, KeyError, TypeError, ValueError):  # type: ignore[attr-defined]
        return None
    return _Schedule(parsed, has_zone=bool(key.zone or key.coordinates))


def _state_from(schedule: _Schedule | None, start: _Moment) -> int:
    """Whether the schedule is open, closed or changing through the hour from `start`."""
    if schedule is None:
        return _CLOSED
    begins = start.as_read_by(schedule)
    try:
        spans = list(schedule.parsed.intervals(begins, begins + _HOUR))
    except BaseException as error:
        _raise_unless_panic(error)
        return _CHANGING
    if len(spans) != 1:
        return _CHANGING
    local_start, local_end, state, _ = spans[0]
    if not _is_plain_hour(local_start, local_end):
        return _CHANGING
    return _OPEN if state == type(state).OPEN else _CLOSED


def _is_plain_hour(start: datetime, end: datetime) -> bool:
    """Whether local times are an hour apart, with no change of clocks or of date between them."""
    passes_midnight = start.hour == _LAST_HOUR and start.minute > 0
    return end - start == _HOUR and not passes_midnight


def _is_open(schedule: _Schedule | None, asked: _Moment) -> bool:
    try:
        return schedule is not None and schedule.parsed.is_open(asked.as_read_by(schedule))
    except BaseException as error:
        _raise_unless_panic(error)
        return False


def _raise_unless_panic(error: BaseException) -> None:
    """Let a panic in the library pass, so that one item's hours cannot fail a whole list.

    It panics at `(sunset+03:00)-25:00` on a day when the sun sets after 22:00.
    """
    # PyO3's class is no Exception, and cannot be imported.
    if type(error).__name__ != "PanicException":
        raise error
