"""Views that led to nothing, by which a card that a user keeps passing over sinks for them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats, Ints, offsets
from palate.limits import DAY_SECONDS
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import UNDATED, Feedback, Kind

# Every time zone's day begins on a quarter of an hour.
_QUARTER_HOUR_SECONDS = 900


class Views(NamedTuple):
    """One user's ignored views. Each item's are together, in the order of their `dates`."""

    items: Ints
    dates: Floats


NO_VIEWS = Views(np.zeros(0, np.int32), np.zeros(0))


@dataclass(frozen=True)
class IgnoredViews:
    """All users' ignored views. User u has the rows from `starts[u]` to `starts[u + 1]`."""

    starts: Ints
    items: Ints
    dates: Floats

    @classmethod
    def none(cls, user_count: int) -> Self:
        return cls(np.zeros(user_count + 1, np.int64), *NO_VIEWS)

    @classmethod
    def of(cls, feedback: Feedback, config: RankerConfig) -> Self:
        """The views since the user last did anything else with the item, where there are enough."""
        is_view = feedback.kinds == Kind.VIEW.value
        if feedback.target_from == Kind.VIEW or is_view.sum() < config.ignored_days:
            return cls.none(feedback.user_count)
        firsts = np.flatnonzero(np.diff(feedback.pairs, prepend=-1))
        pair = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(feedback)))
        dates = feedback.dates
        acted = np.maximum.reduceat(np.where(is_view, UNDATED, dates), firsts)[pair]
        latest = np.maximum.reduceat(dates, firsts)[pair]
        is_recent = dates > latest - config.fatigue_days * DAY_SECONDS
        rows = np.flatnonzero(is_view & (dates > acted) & is_recent)
        is_later = np.diff(dates[rows] // _QUARTER_HOUR_SECONDS, prepend=0) != 0
        rows = rows[is_later | (np.diff(pair[rows], prepend=-1) != 0)]
        rows = rows[np.bincount(pair[rows])[pair[rows]] >= config.ignored_days]
        starts = offsets(feedback.users[rows], feedback.user_count)
        return cls(starts, feedback.items[rows], dates[rows])

    def by(self, user: int) -> Views:
        first, end = self.starts[user : user + 2].tolist()
        return NO_VIEWS if first == end else Views(self.items[first:end], self.dates[first:end])
