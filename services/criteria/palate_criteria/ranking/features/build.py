"""The list of feature groups, and the table of features that they fill."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, inner_kernel
from palate_criteria.ranking.features import (
    cohesion,
    collaborative,
    feedback,
    places,
    popularity,
    tags,
)
from palate_criteria.ranking.features.columns import FeatureGroup, FeatureInputs

GROUPS = (
    collaborative.NEIGHBOURS,
    collaborative.LOW_RANK,
    cohesion.COHESION,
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


def _chained(kernels_of: Callable[[FeatureGroup], Mapping[Any, _Kernel]]) -> _Kernel:
    """One kernel that calls all the groups', since calls from Python would cost too much.

    It takes a stack of tables. A group's kernel gets its rows of the table that its key names.
    """

    def then(earlier: _Kernel, kernel: _Kernel, key: int, start: int, end: int) -> _Kernel:
        def both(tables: Floats, *arguments: Any) -> None:
            earlier(tables, *arguments)
            kernel(tables[key][start:end], *arguments)

        return inner_kernel(both)

    chain: _Kernel = inner_kernel(lambda tables, *arguments: None)
    for group in GROUPS:
        start = COLUMNS.index(group.columns[0])
        for key, kernel in kernels_of(group).items():
            chain = then(chain, kernel, int(key), start, start + len(group.columns))
    return chain


_fill_groups = _chained(lambda group: {0: group.fill})
undo_groups = _chained(lambda group: group.undo or {})


@finite_kernel
def feature_table(items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs) -> Floats:
    """The features, (FEATURE_COUNT, candidates), for the user with these `items` and `signals`."""
    tables = np.zeros((1, FEATURE_COUNT, len(candidates)), np.float32)
    _fill_groups(tables, items, signals, candidates, inputs)
    return tables.reshape(FEATURE_COUNT, len(candidates))
