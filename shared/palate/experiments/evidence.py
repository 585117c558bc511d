"""Two methods' rates, with intervals over users that hold however often they are looked at.

They are asymptotic confidence sequences (Waudby-Smith et al., "Time-uniform central limit
theory", 2021): ± the standard error × √((1 + 1/t) · log((1 + t) / α²)), for a risk α.

That bound is for evidence that only grows, and t is its amount. Two things adapt it:

- t counts actions, not users, because the same users bring more evidence each time they return.
- A report sees a sliding window, so an old experiment gets a fresh chance of a fluke in each one,
  at a rate of at most about α/2 a window. `risk_at` lowers α with age, so that the sum is bounded.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binomtest

from palate.arrays import Floats
from palate.statistics import standard_error, terms_of_ratio

# With fewer of either for a method, the standard error is itself a matter of luck.
FEWEST_USERS, FEWEST_ACTORS = 50, 10

# All later windows together add a quarter as much, which makes 5%.
_FIRST_WINDOWS_RISK = 0.04
# The unit of t. The intervals are at their tightest near ten times as many actions.
_ACTIONS_SCALE = 400
_KEENEST_QUANTILE = 0.99
_UNEVEN_BELOW = 1e-4
_MOST_GROWTH = 1_000


def risk_at(windows: float) -> float:
    """The false-positive risk α allowed to an experiment that is `windows` report windows old."""
    return _FIRST_WINDOWS_RISK / max(windows, 1) ** 3


class Rate(NamedTuple):
    """Actions per view, or a difference of two rates. With too little data, `error` is infinite."""

    value: float
    error: float
    actions: float

    @classmethod
    def of(cls, actions: Floats, views: Floats) -> "Rate":
        """The rate and its standard error, from each user's counts of actions and views."""
        if not views.any():
            return cls(math.nan, math.inf, 0)
        actions, error = np.minimum(actions, views), math.inf
        if np.count_nonzero(views) >= FEWEST_USERS and np.count_nonzero(actions) >= FEWEST_ACTORS:
            # So that a crawler or a monitor weighs no more than a keen user.
            most_views = np.quantile(views[views > 0], _KEENEST_QUANTILE, method="lower")
            weights = most_views / np.maximum(views, most_views)
            actions, views = weights * actions, weights * views
            error = standard_error(terms_of_ratio(actions, views))
        return cls(float(actions.sum() / views.sum()), error, float(actions.sum()))

    def less(self, other: "Rate") -> "Rate":
        error = math.hypot(self.error, other.error)
        return Rate(self.value - other.value, error, self.actions + other.actions)

    def margin(self, risk: float) -> float:
        amount = max(self.actions, 1) / _ACTIONS_SCALE
        return self.error * math.sqrt((1 + 1 / amount) * math.log((1 + amount) / risk**2))

    def is_sure(self, risk: float) -> bool:
        return abs(self.value) > self.margin(risk)

    def growth_needed(self, risk: float) -> float | None:
        """The factor by which users must grow to make this value sure; None if out of reach."""

        def shortfall(growth: float) -> float:
            grown = Rate(self.value, self.error / math.sqrt(growth), self.actions * growth)
            return grown.margin(risk) - abs(self.value)

        if self.is_sure(risk):
            return 1
        return float(brentq(shortfall, 1, _MOST_GROWTH)) if shortfall(_MOST_GROWTH) < 0 else None


def is_uneven(first: int, second: int) -> bool:
    """Whether these numbers of users cannot have come from an even split."""
    return bool(first + second and binomtest(first, first + second).pvalue < _UNEVEN_BELOW)
