"""What a user asks for in one request: levels that they expect, and weights on the criteria."""

from typing import NamedTuple

import numpy as np

from palate.arrays import Floats

# The blend is in log odds, and predictions differ by a tenth of the scale or so. So these let a
# wish reorder the likely items, without calling up unlikely ones.
_FOR_SHORTFALL, _FOR_WEIGHT = 10, 30


class StatedPreferences(NamedTuple):
    """`levels` is NaN where none is stated. `weights` has a mean of 1."""

    levels: Floats
    weights: Floats

    def gains(self, criteria: Floats) -> Floats:
        """What each of (items, criteria) adds to the blend. A better rating never adds less."""
        shortfall = np.nan_to_num(self.levels - criteria).clip(0)
        emphasis = (self.weights - 1).clip(0) / len(self.weights)
        gains = _FOR_WEIGHT * emphasis * (criteria - 1) - _FOR_SHORTFALL * self.weights * shortfall
        return np.asarray(gains)
