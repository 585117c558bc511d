"""Two methods' rates, with intervals over users that hold however often they are looked at.

They are asymptotic confidence sequences (Waudby-Smith et al., "Time-uniform central limit
theory", 2021): for n users, ± the standard error × √((1 + 1/(nρ²)) · log((1 + nρ²) / α²)).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from palate.arrays import Floats
from palate.statistics import standard_error, terms_of_ratio

_RISK = 0.05
# 1/ρ². The intervals are at their tightest near ten times as many users.
_USERS_SCALE = 400
# With fewer of either for a method, the standard error is itself a matter of luck.
_FEWEST_USERS, _FEWEST_ACTIONS = 50, 10
_KEENEST_QUANTILE = 0.99
_UNEVEN_BELOW = 1e-4


class Rate(NamedTuple):
    """Actions for each view, or a difference of two such. `error` is infinite with too little."""

    value: float
    error: float
    users: int

    @classmethod
    def of(cls, actions: Floats, views: Floats) -> "Rate":
        """From a count of each for every user."""
        if not views.any():
            return cls(math.nan, math.inf, len(views))
        # So that a crawler or a monitor weighs no more than a keen user.
        most_views = np.quantile(views[views > 0], _KEENEST_QUANTILE, method="lower")
        weights = most_views / np.maximum(views, most_views)
        actions, views = weights * np.minimum(actions, views), weights * views
        is_enough = (
            np.count_nonzero(views) >= _FEWEST_USERS
            and np.count_nonzero(actions) >= _FEWEST_ACTIONS
        )
        error = standard_error(terms_of_ratio(actions, views)) if is_enough else math.inf
        return cls(float(actions.sum() / views.sum()), error, len(views))

    def less(self, other: "Rate") -> "Rate":
        error = math.hypot(self.error, other.error)
        return Rate(self.value - other.value, error, self.users + other.users)

    @property
    def margin(self) -> float:
        scaled = max(self.users, 1) / _USERS_SCALE
        return self.error * math.sqrt((1 + 1 / scaled) * math.log((1 + scaled) / _RISK**2))

    @property
    def is_sure(self) -> bool:
        return abs(self.value) > self.margin


def is_uneven(first: int, second: int) -> bool:
    """Whether these numbers of users cannot have come from an even split."""
    return bool(first + second and binomtest(first, first + second).pvalue < _UNEVEN_BELOW)
