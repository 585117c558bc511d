"""How much each row of feedback counts: by its kind, its rating and its age."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from palate.arrays import Bools, Floats
from palate.limits import DAY_SECONDS
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import BEEN, UNDATED, Feedback, Kind

# For each kind, where there are too few rows to learn its weight from.
USUAL_EVENT_WEIGHTS = np.array([0, 0.2, 0.5, 1, 1, 1], np.float32)
UNRATED = -1

_CLOCK_TICKS = 1024
# A user with more rows than this moves the clock no further.
_MOST_ROWS_ON_THE_CLOCK = 50


class Signal(IntEnum):
    """A column of what the ranker knows of one user and one of their items."""

    WEIGHT = 0
    RECENT_WEIGHT = 1  # decayed by age
    OVERALL = 2  # or UNRATED
    KIND = 3
    REGRET = 4  # 1 − satisfaction for a poor rating, and otherwise 0
    VISITS = 5
    DAY = 6  # since 1970, or 0 with no date


@dataclass(frozen=True)
class InteractionWeights:
    """A weight for each kind of row, and a `clock` of quantiles of the training targets' dates.

    A row's age is the fraction of those targets that came later, and not a time. So neither a pause
    in the data nor one fresh row can make all the rest look old. With no clock, every age is 1.
    """

    event_weights: Floats
    clock: Floats
    config: RankerConfig

    @classmethod
    def of(
        cls, feedback: Feedback, event_weights: Floats, by_time: bool, config: RankerConfig
    ) -> Self:
        targets = feedback.targets
        dated = targets.take((targets.dates > UNDATED) & ~targets.poor)
        clock = np.zeros(0)
        if by_time and len(dated):
            damping = np.minimum(1, _MOST_ROWS_ON_THE_CLOCK / np.diff(dated.starts)[dated.users])
            shares = np.linspace(0, 1, _CLOCK_TICKS)
            clock = np.quantile(dated.dates, shares, weights=damping, method="inverted_cdf")
        return cls(event_weights, clock, config)

    @cached_property
    def is_informative(self) -> Bools:
        """For each kind, whether it has any weight, or shows that the user has been."""
        return np.asarray((self.event_weights > 0) | (np.arange(len(Kind)) >= BEEN))

    def ages(self, rows: Feedback) -> Floats:
        earlier = self.clock.searchsorted(rows.dates, side="right")
        return np.asarray(1 - earlier / max(len(self.clock), 1))

    def weights(self, rows: Feedback) -> Floats:
        """Each row's weight for its user: its kind's, lowered for a middling or poor rating."""
        poor_weight = self.config.poor_weight
        by_rating = np.where(rows.poor, poor_weight, (1 + poor_weight) / 2)
        by_rating[rows.liked | (rows.kinds != Kind.RATING.value)] = 1
        return np.asarray(self.event_weights[rows.kinds] * by_rating, np.float32)

    def reach(self, rows: Feedback) -> Floats:
        """Each row's weight for other users, whatever its rating. A view may only echo a list."""
        is_chosen = rows.is_target | (rows.kinds != Kind.VIEW.value)
        return np.asarray(self.event_weights[rows.kinds] * is_chosen)

    def item_weights(self, rows: Feedback) -> Floats:
        return np.asarray(self.weights(rows) * (self.reach(rows) > 0))

    def informative(self, feedback: Feedback) -> Feedback:
        """The merged feedback, keeping the pairs whose strongest kind `is_informative`."""
        pairs = feedback.merged
        is_informative = self.is_informative[pairs.kinds]
        return pairs if is_informative.all() else pairs.take(is_informative)

    def signals(self, rows: Feedback) -> Floats:
        """The rows as the ranker reads them: (rows, Signal)."""
        table = np.empty((len(rows), len(Signal)), np.float32)
        table[:, Signal.WEIGHT] = weights = self.weights(rows)
        decay = 0.5 ** (self.ages(rows) / self.config.user_half_life)
        table[:, Signal.RECENT_WEIGHT] = weights * decay
        table[:, Signal.OVERALL] = np.fmax(rows.overall, UNRATED)  # an event has NaN
        table[:, Signal.KIND] = rows.kinds
        table[:, Signal.REGRET] = np.where(rows.poor, 1 - rows.satisfaction, 0)
        table[:, Signal.VISITS] = rows.visits
        table[:, Signal.DAY] = np.maximum(rows.dates, 0) / DAY_SECONDS
        return table
