"""Interest: would this user consider the item at all? Judged from who rated what.

Each item keeps its nearest neighbours with two weights: the chance of walking item → user →
neighbour, and a local, non-negative EASE regression. Cost is linear in the items, where dense
EASE is cubic.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from palate.arrays import Bools, Floats, Ints, finite_kernel
from palate_criteria.models.ratings import Ratings

SIGNALS = 11

_NEIGHBOURS = 200
_REGRESSED = 96
_EASE_L2 = 100.0
_SWEEPS = 8
# Pairs grow with the square of a user's ratings, so a very long history is sampled.
_LONGEST_HISTORY = 400
_LOWEST = np.float32(-1e30)


@dataclass(frozen=True)
class Interest:
    """`neighbours` is (items, n), padded with −1; `weights` (items, n, 2) holds walk and EASE.

    `counts` is (3, items): ratings, likes, and ratings each divided by its user's count. It may
    cover more items than `neighbours`: those that have arrived since training.
    """

    neighbours: Ints
    weights: Floats
    counts: Floats
    rating_count: int
    liked_share: float

    @classmethod
    def fit(cls, ratings: Ratings) -> Self:
        by_item = ratings.matrix().tocsc()
        width = min(_NEIGHBOURS, ratings.item_count)
        neighbours, walk, together = _neighbours(
            ratings.starts, ratings.items, by_item.indptr, by_item.indices, width
        )
        share = 1 / np.diff(ratings.starts)[ratings.users]
        counts = np.array(
            [
                np.bincount(ratings.items, w, ratings.item_count)
                for w in (None, ratings.liked, share)
            ],
            np.float32,
        )
        weights = np.stack([walk, _local_ease(neighbours, together, counts[0])], axis=2)
        liked_share = (int(ratings.liked.sum()) + 1) / (len(ratings) + 2)
        return cls(neighbours, weights, counts, len(ratings), liked_share)

    def shortlist(
        self, rated: Ints, overall: Floats, allowed: Bools, size: int
    ) -> tuple[Ints, Floats]:
        """The `size` likeliest allowed items not in `rated`, and their (size, SIGNALS) signals."""
        return _shortlist(
            rated,
            overall,
            allowed,
            size,
            self.neighbours,
            self.weights,
            self.counts,
            self.rating_count + len(self.neighbours),
            self.liked_share,
        )


@finite_kernel
def _neighbours(
    user_starts: Ints, items: Ints, item_starts: Ints, users: Ints, width: int
) -> tuple[Ints, Floats, Floats]:
    count = len(item_starts) - 1
    neighbours = np.full((count, width), -1, np.int32)
    walks, together = np.zeros((count, width), np.float32), np.zeros((count, width), np.float32)
    sums, met = np.zeros((count, 2), np.float32), np.empty(count, np.int32)
    for item in range(count):
        found = 0
        for user in users[item_starts[item] : item_starts[item + 1]]:
            length = user_starts[user + 1] - user_starts[user]
            stride = 1 + (length - 1) // _LONGEST_HISTORY
            for row in range(user_starts[user] + item % stride, user_starts[user + 1], stride):
                other = items[row]
                if other != item:
                    if sums[other, 1] == 0:
                        met[found] = other
                        found += 1
                    sums[other, 0] += stride / length
                    sums[other, 1] += stride
        near = met[:found]
        strength = sums[:, 0][near]
        if found > width:
            strong = strength >= np.partition(strength, found - width)[found - width]
            near, strength = near[strong], strength[strong]
        for slot, other in enumerate(near[np.argsort(-strength, kind="mergesort")[:width]]):
            neighbours[item, slot] = other
            walks[item, slot] = sums[other, 0] / (item_starts[item + 1] - item_starts[item])
            together[item, slot] = sums[other, 1]
        for other in met[:found]:
            sums[other, 0] = sums[other, 1] = 0
    return neighbours, walks, together


@finite_kernel
def _local_ease(neighbours: Ints, together: Floats, popularity: Floats) -> Floats:
    """B_ij = β_ij · v_j / v_i: β regresses item i on its neighbours, leaving variance v_i."""
    count, width = neighbours.shape
    weights, variance = np.zeros((count, width), np.float32), np.empty(count, np.float32)
    slots = np.full(count + 1, -1, np.int32)  # the padding, −1, reads the spare last slot
    gram = np.empty((_REGRESSED, _REGRESSED), np.float32)
    for item in range(count):
        near = neighbours[item, :_REGRESSED]
        near = near[near >= 0]
        size = len(near)
        slots[near] = np.arange(size)
        gram[:size] = 0
        for a in range(size):
            for k in range(width):
                b = slots[neighbours[near[a], k]]
                if b >= 0:
                    gram[a, b] = gram[b, a] = together[near[a], k]
            gram[a, a] = popularity[near[a]] + _EASE_L2
        slots[near] = -1
        for _ in range(_SWEEPS):
            for a in range(size):
                unexplained = together[item, a]
                for b in range(size):
                    unexplained -= gram[a, b] * weights[item, b]
                weights[item, a] = max(0, weights[item, a] + unexplained / gram[a, a])
        explained = (weights[item] * together[item]).sum()
        variance[item] = max(0, popularity[item] - explained) + _EASE_L2
    for item in range(count):
        for k in range(width):
            weights[item, k] *= variance[neighbours[item, k]] / variance[item]
    return weights


@finite_kernel
def _nth_best(values: Floats, n: int) -> Any:
    """By counting, for the short lists that are usual: it vectorises, and a partition does not."""
    if len(values) > 512:
        return np.partition(values, len(values) - n)[len(values) - n]
    nth = _LOWEST
    for value in values:
        if value > nth:
            reached = np.int32(0)
            for other in range(len(values)):
                reached += np.int32(values[other] >= value)
            if reached >= n:
                nth = value
    return nth


@finite_kernel
def best_of(scores: Floats, allowed: Bools, size: int) -> Ints:
    """The `size` best allowed positions, in ascending order; a tie goes to the earlier."""
    # Lanes' maxima give a floor in one vectorised pass, and few scores reach it.
    maxima = np.full(32 * (1 + size // 16), _LOWEST, scores.dtype)
    for start in range(0, len(scores), len(maxima)):
        part, is_open = scores[start : start + len(maxima)], allowed[start : start + len(maxima)]
        for lane in range(len(part)):
            score = part[lane]
            maxima[lane] = max(maxima[lane], score if is_open[lane] else _LOWEST)
    floor = _nth_best(maxima, size)
    kept, held = np.empty(len(scores), np.int32), 0
    for at in range(len(scores)):
        if scores[at] >= floor and allowed[at]:
            kept[held] = at
            held += 1
    if held <= size:
        return kept[:held].copy()
    values = scores[kept[:held]]
    floor = _nth_best(values, size)
    ties, held = size - (values > floor).sum(), 0
    for slot in range(len(values)):
        if values[slot] > floor or (values[slot] == floor and ties > 0):
            ties -= values[slot] == floor
            kept[held] = kept[slot]
            held += 1
    return kept[:held].copy()


@finite_kernel
def _shortlist(
    rated: Ints,
    overall: Floats,
    allowed: Bools,
    size: int,
    neighbours: Ints,
    weights: Floats,
    counts: Floats,
    total: int,
    liked_share: float,
) -> tuple[Ints, Floats]:
    ratings, likes, light = counts[0], counts[1], counts[2]
    length = np.float32(max(len(rated), 1))
    likelihood = (ratings + np.float32(1)) * np.float32(0.2 / total)
    mainstream = 1e-4
    for item in rated:
        mainstream += (ratings[item] + 1) / total
        for k in range(neighbours.shape[1]):
            if neighbours[item, k] < 0:
                break
            weight = weights[item, k, 0] + np.float32(0.2) * weights[item, k, 1]
            likelihood[neighbours[item, k]] += weight / length
    for item in rated:
        likelihood[item] = -1e31
    items = best_of(likelihood, allowed, size)

    slots = np.zeros(len(ratings) + 1, np.int32)
    for slot, item in enumerate(items):
        slots[item] = slot + 1
    sums = np.zeros((len(items) + 1, 5), np.float32)
    usual = (overall.sum() + 3 * 0.7) / (len(rated) + 3)
    for row, item in enumerate(rated):
        for k in range(neighbours.shape[1]):
            slot = slots[neighbours[item, k]]
            if slot:
                walk, ease = weights[item, k, 0], weights[item, k, 1]
                sums[slot, 0] += walk
                sums[slot, 1] += walk * walk
                sums[slot, 2] += math.sqrt(walk)
                sums[slot, 3] += ease
                sums[slot, 4] += ease * (overall[row] - usual)
    signals = np.empty((len(items), SIGNALS), np.float32)
    activity, typicality = math.log1p(len(rated)), math.log(mainstream / (len(rated) + 0.1))
    for slot, item in enumerate(items):
        own, share = sums[slot + 1], (ratings[item] + 1) / total
        signals[slot, 0] = math.log(np.float32(own[0] / length + 0.1 * share))
        signals[slot, 1] = math.log(np.float32(math.sqrt(own[1]) + 0.01))
        signals[slot, 2] = math.log(np.float32(own[2] / length + 0.01))
        signals[slot, 3] = math.log(np.float32(own[3] + 0.01))
        signals[slot, 4] = own[3]
        signals[slot, 5] = own[4]
        signals[slot, 6] = math.log(np.float32(share))
        signals[slot, 7] = math.log(
            np.float32((likes[item] + 3 * liked_share) / (ratings[item] + 3))
        )
        signals[slot, 8] = math.log(np.float32((light[item] + 0.5) / (ratings[item] + 3)))
        signals[slot, 9] = activity
        signals[slot, 10] = typicality
    return items, signals
