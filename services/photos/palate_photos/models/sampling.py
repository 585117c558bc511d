"""Negatives for each photo: 10 of the same item and 10 of other items, all by other users."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from palate.arrays import Floats, Ints
from palate_photos.models.photo_set import PhotoSet

EACH_KIND = 10
NEGATIVES = 2 * EACH_KIND

_REDRAWS = 4
# A batch holds runs of one item's photos, so that it has negatives of both kinds.
_RUN = 32


class Batch(NamedTuple):
    """One training batch: users, each with their own photo and its negatives.

    `pairs` (positives, 1 + NEGATIVES) indexes `rows`: the user's own photo, then the others.
    `valid` is 0 where no fitting negative exists.
    """

    users: Ints
    rows: Ints
    pairs: Ints
    valid: Floats


def draw_negatives(users: Ints, items: Ints, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw each photo's negatives from among the photos given, with a mask of the valid ones.

    An item with no photo by anyone else draws all 20 from other items.
    """
    count = len(users)
    keys = items * np.int64(users.max() + 1) + users
    order = np.argsort(keys, kind="stable")

    def span(values: Ints) -> tuple[Ints, Ints]:
        first, end = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
        return first[:, None], (end - first)[:, None]

    def outside(first: Ints | int, size: Ints | int, hole: tuple[Ints, Ints], draws: int) -> Ints:
        at = first + (random.random((count, draws)) * (size - hole[1])).astype(int)
        return np.asarray(order[np.minimum(at + hole[1] * (at >= hole[0]), count - 1)])

    item, own = span(items), span(keys)
    negatives = outside(0, count, item, NEGATIVES)
    for _ in range(_REDRAWS):
        mine = users[negatives] == users[:, None]
        if not mine.any():
            break
        negatives = np.where(mine, outside(0, count, item, NEGATIVES), negatives)
    same = outside(*item, own, EACH_KIND)
    negatives[:, :EACH_KIND] = np.where(item[1] > own[1], same, negatives[:, :EACH_KIND])
    return negatives, (users[negatives] != users[:, None]).astype(np.float32)


def paper_epochs(
    photos: PhotoSet, train: Ints, size: int, epochs: int, random: np.random.Generator
) -> Iterator[Batch]:
    """Training batches as in the paper, with negatives drawn once from all training photos."""
    negatives, valid = draw_negatives(photos.users[train], photos.items[train], random)
    pairs = train[np.column_stack([np.arange(len(train)), negatives])]
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(len(train)), math.ceil(len(train) / size)):
            rows, local = np.unique(pairs[batch], return_inverse=True)
            yield Batch(photos.users[train[batch]], rows, local, valid[batch])


def in_batch_epochs(
    photos: PhotoSet, train: Ints, size: int, epochs: int, random: np.random.Generator
) -> Iterator[Batch]:
    """Training batches with negatives drawn afresh from the batch itself.

    Each photo's tower therefore runs once an epoch.
    """
    for _ in range(epochs):
        shuffled = random.permutation(train)
        by_item = shuffled[np.argsort(photos.items[shuffled], kind="stable")]
        items = photos.items[by_item]
        runs = np.cumsum((np.arange(len(items)) - np.searchsorted(items, items)) % _RUN == 0) - 1
        order = by_item[np.argsort(random.permutation(runs[-1] + 1)[runs], kind="stable")]
        for rows in np.array_split(order, math.ceil(len(train) / size)):
            users = photos.users[rows]
            negatives, valid = draw_negatives(users, photos.items[rows], random)
            yield Batch(users, rows, np.column_stack([np.arange(len(rows)), negatives]), valid)
