"""Array types, and grouping and sampling rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]


def offsets(labels: Ints, count: int) -> Ints:
    """Where each of `count` labels starts among rows sorted by label: (count + 1,)."""
    return np.concatenate([[0], np.bincount(labels, minlength=count).cumsum()])


def grouped(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """The labels' `offsets`, and the row order of a stable sort by label."""
    return offsets(labels, count), np.argsort(labels, kind="stable")


def even_sample(count: int, most: int) -> slice:
    """A slice that takes at most `most` of the first `count` rows, evenly spread."""
    return slice(0, count, 1 + count // most)
