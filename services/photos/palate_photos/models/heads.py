"""The cheap last step of a two-tower model, and the fused sum φ(S, f) over a group.

ELVis:  logit = w · relu(A_u + B_f) + b = w · max(A_u, −B_f) + (w · B_f + b)
taste:  logit = A_u · B_f + b
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.special import expit

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel

# The served methods. Every method, served or only evaluated, comes down to `Towers`.
Method = Literal["taste", "elvis"]
METHODS: tuple[Method, ...] = get_args(Method)

# A tile's logits stay in the first-level cache until they are summed.
_TILE = 64
_NO_WEIGHTS = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Head:
    """Turns a user vector and a photo vector into a logit.

    With `weights` it is ELVis's head, and without them a dot product.
    """

    bias: float
    weights: Floats

    @classmethod
    def dot(cls, bias: float = 0.0) -> "Head":
        return cls(bias, _NO_WEIGHTS)

    def logits(self, user: Floats, photos: Floats) -> Floats:
        """The logit of one user (width,) for each of the photos (photos, width)."""
        return _logits(user, photos, self.weights, self.bias)

    def probabilities(self, user: Floats, photos: Floats) -> Floats:
        return np.asarray(expit(self.logits(user, photos)))

    def best(self, user: Floats, photos: Floats, allowed: Ints) -> tuple[int, float]:
        """The most probable of the `allowed` rows (the first, in a tie), and its probability."""
        return _best(user, photos, allowed, self.weights, self.bias)

    def phi(self, users: Floats, members: Ints, photos: Floats) -> Floats:
        """Σ over `users[members]` of Pr(u, f), for each photo, with no users × photos tensor."""
        if not len(self.weights):
            return _phi(users, members, photos, self.weights, np.full(len(photos), self.bias))
        constants = photos.astype(np.float64) @ self.weights + self.bias
        return _phi(users, members, -photos, self.weights, constants)


class Towers(NamedTuple):
    """A trained model: a vector for every user and every photo, and the head that joins them."""

    users: Floats
    photos: Floats
    head: Head


@finite_kernel
def _logit(user: Floats, photos: Floats, photo: int, weights: Floats, bias: float) -> float:
    total = np.float32(0)
    if len(weights):
        for k in range(len(user)):
            total += weights[k] * max(user[k] + photos[photo, k], np.float32(0))
    else:
        for k in range(len(user)):
            total += user[k] * photos[photo, k]
    return float(total) + bias


@finite_kernel
def _logits(user: Floats, photos: Floats, weights: Floats, bias: float) -> Floats:
    logits = np.empty(len(photos))
    for photo in range(len(photos)):
        logits[photo] = _logit(user, photos, photo, weights, bias)
    return logits


@finite_kernel
def _best(
    user: Floats, photos: Floats, allowed: Ints, weights: Floats, bias: float
) -> tuple[int, float]:
    best, highest = allowed[0], _logit(user, photos, allowed[0], weights, bias)
    for photo in allowed[1:]:
        logit = _logit(user, photos, photo, weights, bias)
        if logit > highest:
            best, highest = photo, logit
    return best, 1 / (1 + math.exp(min(-highest, 700.0)))


@finite_kernel
def _phi(
    users: Floats, members: Ints, photos: Floats, weights: Floats, constants: Floats
) -> Floats:
    """Each photo's sum of Pr(u, f) over the members: the kernel behind `Head.phi`.

    Four users meet two photos in each pass, so one load serves several multiplications.
    """
    count, width = photos.shape
    sums = np.zeros(count)
    tile = np.zeros((_TILE, width), np.float32)
    logits = np.zeros((2, _TILE), np.float32)
    for start in range(0, len(members), _TILE):
        size = min(_TILE, len(members) - start)
        for slot in range(size):
            member = users[members[start + slot]]
            for k in range(width):
                tile[slot, k] = member[k]
        for f in range(0, count, 2):
            g = min(f + 1, count - 1)
            for u in range(0, size, 4):
                f0 = f1 = f2 = f3 = g0 = g1 = g2 = g3 = np.float32(0)
                if len(weights):
                    for k in range(width):
                        w, x, y = weights[k], photos[f, k], photos[g, k]
                        a0, a1, a2, a3 = tile[u, k], tile[u + 1, k], tile[u + 2, k], tile[u + 3, k]
                        f0, g0 = f0 + w * max(a0, x), g0 + w * max(a0, y)
                        f1, g1 = f1 + w * max(a1, x), g1 + w * max(a1, y)
                        f2, g2 = f2 + w * max(a2, x), g2 + w * max(a2, y)
                        f3, g3 = f3 + w * max(a3, x), g3 + w * max(a3, y)
                else:
                    for k in range(width):
                        x, y = photos[f, k], photos[g, k]
                        a0, a1, a2, a3 = tile[u, k], tile[u + 1, k], tile[u + 2, k], tile[u + 3, k]
                        f0, f1, f2, f3 = f0 + a0 * x, f1 + a1 * x, f2 + a2 * x, f3 + a3 * x
                        g0, g1, g2, g3 = g0 + a0 * y, g1 + a1 * y, g2 + a2 * y, g3 + a3 * y
                logits[0, u], logits[0, u + 1], logits[0, u + 2], logits[0, u + 3] = f0, f1, f2, f3
                logits[1, u], logits[1, u + 1], logits[1, u + 2], logits[1, u + 3] = g0, g1, g2, g3
            for photo in range(f, g + 1):
                sums[photo] += _sum_of_sigmoids(
                    logits[photo - f], size, np.float32(constants[photo])
                )
    return sums


@finite_kernel
def _sum_of_sigmoids(logits: Floats, size: int, constant: np.float32) -> np.float32:
    """The sum of sigmoid(logit + constant) over the first `size` logits.

    exp(x) = exp(x / 256)²⁵⁶ by a short series: unlike a library call, it vectorises.
    """
    total = np.float32(0)
    for at in range(size):
        x = min(max(-logits[at] - constant, np.float32(-60)), np.float32(60)) * np.float32(1 / 256)
        rest = np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720))
        grown = x + x * x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * rest))
        for _ in range(8):  # (1 + g)² − 1, which keeps the low bits
            grown = grown * grown + (grown + grown)
        total += np.float32(1) / (np.float32(2) + grown)
    return total
