"""The list of feature groups, and the table of features that they fill."""

from collections.abc import Callable
from typing import Any

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, inner_kernel
from palate_criteria.ranking.features import collaborative, feedback, places, popularity, tags
from palate_criteria.ranking.features.columns import FeatureInputs

GROUPS = (
    collaborative.NEIGHBOURS,
    collaborative.LOW_RANK,
    popularity.POPULARITY,
    popularity.TRENDS,
    feedback.RATINGS,
    feedback.INTENT,
    places.NEARNESS,
    places.PRICE,
    tags.TAGS,
)

COLUMNS = [column for group in GROUPS for column in group.columns]
FEATURE_NAMES = [column.name for column in COLUMNS]
FEATURE_COUNT = len(COLUMNS)

_Kernel = Callable[..., None]


def _chained(kernels: list[_Kernel | None]) -> _Kernel:
    """One kernel that calls each group's on its rows. Calls from Python would cost too much."""

    def then(earlier: _Kernel, kernel: _Kernel, start: int, end: int) -> _Kernel:
        def both(table: Floats, *arguments: Any) -> None:
            earlier(table, *arguments)
            kernel(table[start:end], *arguments)

        return inner_kernel(both)

    chain: _Kernel = inner_kernel(lambda table, *arguments: None)
    start = 0
    for group, kernel in zip(GROUPS, kernels, strict=True):
        end = start + len(group.columns)
        chain = then(chain, kernel, start, end) if kernel else chain
        start = end
    return chain


_fill_groups = _chained([group.fill for group in GROUPS])
undo_groups = _chained([group.undo for group in GROUPS])


@finite_kernel
def feature_table(items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs) -> Floats:
    """The features, (FEATURE_COUNT, candidates), for the user with these `items` and `signals`."""
    table = np.zeros((FEATURE_COUNT, len(candidates)), np.float32)
    _fill_groups(table, items, signals, candidates, inputs)
    return table
