"""Near-duplicates, by a 256-bit signature: each bit is the side of one random hyperplane."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Bools, Floats, Ints
from palate_photos.models.photo_set import PhotoSet

Signatures = NDArray[np.uint64]

_BITS = 256
# The share of bits that differ is the angle over π: this is a cosine of 0.87, which a crop of a
# tenth stays within.
_NEAR = 42


@dataclass(frozen=True)
class SimHash:
    planes: Floats
    thresholds: Floats

    @classmethod
    def fit(cls, photos: PhotoSet) -> Self:
        width = photos.blocks["content"]
        planes = np.random.default_rng(0).standard_normal((width, _BITS), np.float32)
        mean = photos.features[:, :width].mean(0, dtype=np.float64)
        return cls(planes, (mean @ planes).astype(np.float32))

    def signatures(self, features: Floats) -> Signatures:
        sides = features[:, : len(self.planes)] @ self.planes > self.thresholds
        return np.packbits(sides, axis=1).view(np.uint64)


def are_near(signatures: NDArray[Any], signature: NDArray[Any]) -> Bools:
    return np.asarray(np.bitwise_count(signatures ^ signature).sum(1) <= _NEAR)


def distinct(order: Ints, signatures: NDArray[Any], limit: int) -> list[int]:
    """The first `limit` rows of `order` that are no near-duplicate of an earlier pick."""
    picked: list[int] = []
    for row in order.tolist():
        if len(picked) == limit:
            break
        if not are_near(signatures[picked], signatures[row]).any():
            picked.append(row)
    return picked
