"""The leading singular vectors of who went where, which see past an item's nearest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.arrays import Floats

RANK = 32


@dataclass(frozen=True)
class LowRank:
    """A truncated SVD, UΣVᵀ, of the interactions divided by √ of their row and column sums.

    `vectors` (items, RANK) is V and `scales` the √ column sums. Both are empty if none was fitted.
    """

    vectors: Floats
    scales: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((0, RANK), np.float32), np.zeros(0, np.float32))
