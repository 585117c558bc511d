"""Item k-nearest neighbours, from who went where: would this user consider the item at all?

Each item keeps its nearest neighbours with two weights: the chance of walking item → user →
neighbour, and a local, non-negative EASE regression. Cost is linear in the items, where dense
EASE is cubic.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.arrays import Floats, Ints, grouped
from palate.kernels import finite_kernel
from palate_criteria.data.ratings import Ratings

# The last axis of `weights`.
WALK, EASE = 0, 1

NEIGHBOURS = 200

_REGRESSED = 48
_EASE_L2 = 100.0
_SWEEPS = 8
# Pairs grow with the square of a user's ratings, so a very long history is sampled.
_LONGEST_HISTORY = 400


@dataclass(frozen=True)
class ItemKNN:
    """The kNN graph: (items, n) `neighbours`, padded with −1, with walk and EASE `weights`."""

    neighbours: Ints
    weights: Floats

    @classmethod
    def fit(cls, rows: Ratings, for_walk: Floats, for_ease: Floats) -> Self:
        """Build the graph from each row's matrix entries. Both must be 0 in the same rows."""
        kept = for_walk > 0
        rows, entries = rows.take(kept), np.column_stack([for_walk, for_ease])[kept]
        item_starts, by_item = grouped(rows.items, rows.item_count)
        width = min(NEIGHBOURS, rows.item_count)
        neighbours, walk, together = _neighbours(
            rows.starts, rows.users, rows.items, entries, item_starts, by_item, width
        )
        squares = np.bincount(rows.items, entries[:, EASE] ** 2, rows.item_count)
        ease = _local_ease(neighbours, together, squares.astype(np.float32))
        return cls(neighbours, np.stack([walk, ease], axis=2))


@finite_kernel
def slots_of(candidates: Ints, trained: int) -> Ints:
    """A lookup from each trained item to 1 + its place among the candidates, or 0.

    The neighbours' padding, −1, reads the spare last entry.
    """
    slots = np.zeros(trained + 1, np.int32)
    for slot, item in enumerate(candidates):
        if item < trained:
            slots[item] = slot + 1
    return slots


@finite_kernel
def links_among(near: Ints, slots: Ints, scratch: Ints) -> Ints:
    """The places in `near`, an item's neighbours, of those that have a slot."""
    count, spare = np.uint64(0), np.uint32(len(slots) - 1)
    for k in range(len(near)):
        # A miss is written and then overwritten, since a branch here would be hard to predict.
        scratch[count] = k
        count += np.uint64(slots[min(np.uint32(near[k]), spare)] > 0)
    return scratch[:count]


@finite_kernel
def _neighbours(
    user_starts: Ints,
    users: Ints,
    items: Ints,
    entries: Floats,
    item_starts: Ints,
    by_item: Ints,
    width: int,
) -> tuple[Ints, Floats, Floats]:
    count = len(item_starts) - 1
    neighbours = np.full((count, width), -1, np.int32)
    walks, together = np.zeros((count, width), np.float32), np.zeros((count, width), np.float32)
    sums, met = np.zeros((count, 2), np.float32), np.empty(count, np.int32)
    for item in range(count):
        found, total = 0, 0.0
        for own in by_item[item_starts[item] : item_starts[item + 1]]:
            user, walk, ease = users[own], entries[own, WALK], entries[own, EASE]
            total += walk
            length = user_starts[user + 1] - user_starts[user]
            stride = 1 + (length - 1) // _LONGEST_HISTORY
            for row in range(user_starts[user] + item % stride, user_starts[user + 1], stride):
                other = items[row]
                if other != item:
                    if sums[other, EASE] == 0:
                        met[found] = other
                        found += 1
                    sums[other, WALK] += stride * walk * entries[row, WALK] / length
                    sums[other, EASE] += stride * ease * entries[row, EASE]
        near = met[:found]
        strength = sums[:, WALK][near]
        if found > width:
            strong = strength >= np.partition(strength, found - width)[found - width]
            near, strength = near[strong], strength[strong]
        for slot, other in enumerate(near[np.argsort(-strength, kind="mergesort")[:width]]):
            neighbours[item, slot] = other
            walks[item, slot] = sums[other, WALK] / total
            together[item, slot] = sums[other, EASE]
        for other in met[:found]:
            sums[other, WALK] = sums[other, EASE] = 0
    return neighbours, walks, together


@finite_kernel
def _local_ease(neighbours: Ints, together: Floats, popularity: Floats) -> Floats:
    """EASE weights β_ij · v_j / v_i, where β regresses i on its neighbours, with variance v_i."""
    count, width = neighbours.shape
    weights, variance = np.zeros((count, width), np.float32), np.empty(count, np.float32)
    # The padding, −1, reads the spare last slot. Other items go to the spare last row and column.
    slots = np.full(count + 1, _REGRESSED, np.uint8)
    gram = np.empty((_REGRESSED + 1, _REGRESSED + 1), np.float32)
    for item in range(count):
        near = neighbours[item, :_REGRESSED]
        near = near[near >= 0]
        size = len(near)
        slots[near] = np.arange(size)
        gram[:size] = 0
        for a in range(size):
            for k in range(width):
                b = slots[neighbours[near[a], k]]
                gram[a, b] = gram[b, a] = together[near[a], k]
            gram[a, a] = popularity[near[a]] + _EASE_L2
        slots[near] = _REGRESSED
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
