"""All that users did, as arrays: their ratings and their events."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from palate.arrays import Bools, Floats, Ints, grouped
from palate_criteria.data.ratings import ROUNDING, Ratings


class Kind(IntEnum):
    """What a row records, weakest first. Models store these numbers."""

    VIEW = 0
    CLICK = 1
    SAVE = 2
    BOOK = 3
    VISIT = 4
    RATING = 5


# From this kind up, the user has been to the item.
BEEN = Kind.BOOK
# Sorts before every date.
UNDATED = -np.inf

_BLANKS = {"lead_times": np.float32(np.nan), "visits": np.int32(1)}
_OUTING_SECONDS = 3 * 3600
_ENOUGH_TARGETS = 100
_ENOUGH_TARGET_SHARE = 0.1


@dataclass(frozen=True)
class Feedback(Ratings):
    """Rows of ratings and events, by user, item and kind. A pair has several until `merged`.

    An event's `values` are NaN. Kinds from `target_from` up are the targets: what a list predicts.
    `lead_times` has the seconds from a booking to its meal, or NaN. `visits` has the number of
    outings that a merged row stands for. Either may be left out.
    """

    kinds: Ints
    dates: Floats
    target_from: int = BEEN.value
    poor_up_to: float = 0.5  # the middle of the scale. A model stores its own.
    lead_times: Floats = field(default_factory=lambda: np.zeros(0))
    visits: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    def __post_init__(self) -> None:
        for name, blank in _BLANKS.items():
            if len(getattr(self, name)) != len(self):
                object.__setattr__(self, name, np.full(len(self), blank))

    @classmethod
    def of_ratings(cls, ratings: Ratings) -> Self:
        kinds, dates = np.full(len(ratings), Kind.RATING, np.int8), np.full(len(ratings), UNDATED)
        counts = ratings.user_count, ratings.item_count
        return cls(
            ratings.users, ratings.items, ratings.values, *counts, ratings.liked_from, kinds, dates
        )

    def in_order(self) -> Self:
        return self.take(np.lexsort((self.dates, self.kinds, self.items, self.users)))

    def with_targets_chosen(self) -> Self:
        """A copy whose targets are bookings and up, or else the strongest plentiful kind."""
        kinds = self.merged.kinds
        enough = min(_ENOUGH_TARGETS, _ENOUGH_TARGET_SHARE * len(kinds))
        plentiful = (kind for kind in range(BEEN, -1, -1) if (kinds >= kind).sum() >= enough)
        return replace(self, target_from=next(plentiful))

    @cached_property
    def ratings(self) -> Ratings:
        is_rating = self.kinds == Kind.RATING.value
        rows = slice(None) if is_rating.all() else is_rating
        columns = self.users[rows], self.items[rows], self.values[rows]
        return Ratings(*columns, self.user_count, self.item_count, self.liked_from)

    @cached_property
    def pairs(self) -> Ints:
        """An ascending key for each row, which identifies its user and item."""
        return self.users.astype(np.int64) * self.item_count + self.items

    @cached_property
    def merged(self) -> Self:
        """A copy with each pair's strongest row.

        A rating is as late as any visit to the item, and a view as early as the first, unless views
        are targets. A booking and a visit are taken for one outing, and so are two for one meal.
        """
        is_first = np.ones(len(self), bool)
        is_first[1:] = self.pairs[1:] != self.pairs[:-1]
        if is_first.all():
            return replace(self)
        firsts = np.flatnonzero(is_first)
        strongest = self.take(np.append(firsts[1:], len(self)) - 1)
        went = np.maximum.reduceat(np.where(self.kinds >= BEEN, self.dates, UNDATED), firsts)
        dates = np.maximum(strongest.dates, went)
        if self.target_from > Kind.VIEW:
            dates = np.where(strongest.kinds == Kind.VIEW.value, self.dates[firsts], dates)
        is_outing = is_first | self._follows_a_gap()
        booked, visited = (
            np.add.reduceat(is_outing & (self.kinds == kind), firsts, dtype=np.int32)
            for kind in (Kind.BOOK.value, Kind.VISIT.value)
        )
        return replace(strongest, dates=dates, visits=np.maximum(booked, visited).clip(1))

    def _follows_a_gap(self) -> Bools:
        """Whether each row is of another kind than the one before it, or for another meal."""
        meals = np.maximum(self.dates, 0) + np.fmax(self.lead_times, 0)
        is_apart = abs(np.diff(meals, prepend=0)) > _OUTING_SECONDS
        return np.asarray(is_apart | (np.diff(self.kinds, prepend=0) != 0))

    @property
    def poor(self) -> Bools:
        """Whether each row is a rating of `poor_up_to` or less, and is not counted as liked."""
        return (self.overall <= self.poor_up_to + ROUNDING) & ~self.liked

    @cached_property
    def is_target(self) -> Bools:
        return self.kinds >= self.target_from

    @cached_property
    def targets(self) -> Self:
        return self.merged.take(self.merged.is_target)

    @cached_property
    def users_by_item(self) -> tuple[Ints, Ints]:
        """An index of the targets by item: each item's start offset, and the users."""
        # Not `targets`, which would keep a copy of every column in each service.
        pairs = self.merged
        starts, order = grouped(pairs.items[pairs.is_target], self.item_count)
        return starts, pairs.users[pairs.is_target][order]

    @cached_property
    def positive(self) -> Bools:
        """A mask of the likes, and of the targets that have no rating to say otherwise."""
        return np.asarray(self.liked | (self.is_target & (self.kinds != Kind.RATING.value)))
