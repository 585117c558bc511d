"""All that users did, as arrays: their ratings and their events."""

from dataclasses import dataclass, replace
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

_ENOUGH_TARGETS = 100
_ENOUGH_TARGET_SHARE = 0.1


@dataclass(frozen=True)
class Feedback(Ratings):
    """Rows of ratings and events, by user, item and kind. A pair has several until `merged`.

    An event's `values` are NaN. Kinds from `target_from` up are the targets: what a list predicts.
    """

    kinds: Ints
    dates: Floats
    target_from: int = BEEN.value
    poor_up_to: float = 0.5  # the middle of the scale. A model stores its own.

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
        """A copy with each pair's strongest row. A rating is as late as any visit to the item."""
        is_first = np.ones(len(self), bool)
        is_first[1:] = self.pairs[1:] != self.pairs[:-1]
        if is_first.all():
            return replace(self)
        firsts = np.flatnonzero(is_first)
        strongest = self.take(np.append(firsts[1:], len(self)) - 1)
        went = np.maximum.reduceat(np.where(self.kinds >= BEEN, self.dates, UNDATED), firsts)
        return replace(strongest, dates=np.maximum(strongest.dates, went))

    @property
    def poor(self) -> Bools:
        """Whether each row is a rating of `poor_up_to` or less, and is not counted as liked."""
        return (self.overall <= self.poor_up_to + ROUNDING) & ~self.liked

    @property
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
