"""One user's part of the model."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.ignored_views import NO_VIEWS, Views
from palate_criteria.data.feedback import BEEN
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.utility.preferences import StatedPreferences, UtilityParams


class UserState(NamedTuple):
    """A user's items with their (items, Signal) `signals`, BiasedMF terms, and expectations."""

    items: Ints
    signals: Floats
    bias: Floats
    factors: Floats
    utility_params: UtilityParams
    ignored: Views = NO_VIEWS

    @property
    def has_been(self) -> Bools:
        """A mask of the rows that show that the user has been to the item."""
        return self.signals[:, Signal.KIND] >= BEEN.value

    @property
    def been_to(self) -> Ints:
        return _been_to(self.items, self.signals)

    def stating(self, preferences: StatedPreferences | None) -> Self:
        if preferences is None:
            return self
        return self._replace(utility_params=self.utility_params.with_preferences(preferences))


def as_one(members: Sequence[UserState]) -> UserState:
    """A party's mean taste. It has no history, so that no reason can tell of one member's."""
    first, params = members[0], [member.utility_params for member in members]
    utility_params = first.utility_params._replace(
        expectation=_mean([own.expectation for own in params]),
        penalties=_mean([own.penalties for own in params]),
    )
    bias = _mean([member.bias for member in members])
    factors = _mean([member.factors for member in members])
    return UserState(first.items[:0], first.signals[:0], bias, factors, utility_params)


def _mean(arrays: list[Floats]) -> Floats:
    return np.asarray(sum(arrays[1:], arrays[0]) / len(arrays))


@finite_kernel
def _been_to(items: Ints, signals: Floats) -> Ints:
    found, count = np.empty_like(items), 0
    for row, item in enumerate(items):
        found[count] = item
        count += int(signals[row, Signal.KIND]) >= BEEN
    return found[:count]
