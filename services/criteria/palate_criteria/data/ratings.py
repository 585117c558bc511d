"""Ratings as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from palate.arrays import Bools, Floats, Ints, offsets
from palate.kernels import kernel

ROUNDING = 1e-6


@dataclass(frozen=True)
class Ratings:
    """A table of ratings, with one row for each user and item, sorted by user and then item.

    `values` is (rows, 1 + criteria) float32: the overall rating first, and NaN for a blank.
    """

    users: Ints
    items: Ints
    values: Floats
    user_count: int
    item_count: int
    liked_from: float

    def __len__(self) -> int:
        return len(self.users)

    @property
    def overall(self) -> Floats:
        return self.values[:, 0]

    @property
    def criteria(self) -> Floats:
        return self.values[:, 1:]

    @cached_property
    def liked(self) -> Bools:
        return self.overall >= self.liked_from - ROUNDING

    @property
    def satisfaction(self) -> Floats:
        """Each row's satisfaction: 1 for a like, falling in proportion to 0 for the lowest."""
        return np.where(self.liked, 1, self.overall / max(self.liked_from, ROUNDING))

    @cached_property
    def starts(self) -> Ints:
        return offsets(self.users, self.user_count)

    def rows_of(self, user: int) -> slice:
        return slice(self.starts[user], self.starts[user + 1])

    def take(self, rows: Bools | Ints | slice) -> Self:
        return replace(self, **{name: column[rows] for name, column in self.columns.items()})

    @property
    def columns(self) -> dict[str, Any]:
        parts = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return {name: part for name, part in parts if isinstance(part, np.ndarray)}

    def matrix(self, entries: Floats | None = None) -> Any:
        """The sparse users × items matrix that holds `entries`, or else ones."""
        data = np.ones(len(self), np.float32) if entries is None else entries
        return sparse.csr_array((data, self.items, self.starts), (self.user_count, self.item_count))

    def folds(self, count: int, seed: int) -> Ints:
        """Each row's fold, at random and in equal shares."""
        return np.random.default_rng(seed).permutation(len(self)) % count


def sums_by(labels: Ints, values: Floats | Bools, count: int) -> Floats:
    """The sum of the rows of `values` for each label: (count, columns)."""
    # Each other type or layout would be compiled apart.
    floats = np.ascontiguousarray(values, np.result_type(values, np.float32))
    return _sums_by(np.ascontiguousarray(labels, np.int32), floats, count)


@kernel
def _sums_by(labels: Ints, values: Floats, count: int) -> Floats:
    sums = np.zeros((count, values.shape[1]))
    for row, label in enumerate(labels):
        for column in range(values.shape[1]):
            sums[label, column] += values[row, column]
    return sums


def means_by(labels: Ints, values: Floats, count: int, prior: Floats, weight: float) -> Floats:
    """Each label's shrunk mean, (Σ values + weight · prior) / (n + weight), skipping NaN."""
    given = ~np.isnan(values)
    sums = sums_by(labels, np.where(given, values, 0), count)
    means = (sums + weight * prior) / (sums_by(labels, given, count) + weight)
    return np.ascontiguousarray(means, np.float32)


def column_means(values: Floats) -> Floats:
    """The mean of each column; the middle of the scale where it is all blank."""
    return np.asarray(means_by(np.zeros(len(values), int), values, 1, np.array(0.5), 1e-6)[0])
