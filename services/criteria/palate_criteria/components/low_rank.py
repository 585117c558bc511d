"""The leading singular vectors of who went where, which see past an item's nearest neighbours."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from palate.arrays import Floats, Ints

RANK = 32
# A cosine of 1, as it is stored in a byte.
FULL_COSINE = 255


@dataclass(frozen=True)
class LowRank:
    """A truncated SVD, UΣVᵀ, of the interactions divided by √ of their row and column sums.

    `vectors` (items, RANK) is V and `scales` the √ column sums. Both are empty if none was fitted.

    A large catalogue also gets a *fine* SVD of a higher rank, whose vectors are too long to read
    for each list. So only these are kept of it, and they are empty where there is none:

    - `cosines` (items, neighbours), between each item and each of its neighbours in the kNN graph
    - `lengths` (items,), of the vectors
    - `cohesions` (items,), the mean of an item's cosines, weighted by the walk
    """

    vectors: Floats
    scales: Floats
    cosines: Ints = field(default_factory=lambda: np.zeros((0, 0), np.uint8))
    lengths: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    cohesions: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((0, RANK), np.float32), np.zeros(0, np.float32))
