"""The leading singular vectors of who went where, which see past an item's nearest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.arrays import Floats

RANK = 32


@dataclass(frozen=True)
class LowRank:
    """`vectors` (items, RANK) is V in X̃ ≈ UΣVᵀ, where X̃ divides X by √ of its row and column sums.

    `scales` has the √ of each column's sum. Both are empty where there is no such model.
    """

    vectors: Floats
    scales: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((0, RANK), np.float32), np.zeros(0, np.float32))
