"""What a feature group declares, and what its kernels are given."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_stats import Stat
from palate_criteria.config import RankerConfig
from palate_criteria.ranking.causes import Cause


class FeatureInputs(NamedTuple):
    """The parts of a model that features come from, as kernels take them."""

    config: Sequence[RankerConfig]
    neighbours: Ints
    weights: Floats
    vectors: Floats
    scales: Floats
    cosines: Ints
    lengths: Floats
    cohesions: Floats
    stats: Floats
    total_popularity: float
    usual_popularity: float
    liked_shares: Floats
    usual_liked_share: float
    shortfalls: Floats
    has_time: bool
    trend_scales: Floats
    trained_trends: Floats
    has_details: bool
    points: Floats
    tags: Ints
    tag_shares: Floats
    prices: Floats


class Column(NamedTuple):
    """One feature. Models store its weights under its `name`, so never rename one.

    With a `sign` of 1 it can only raise a score, and with −1 only lower it. Its linear weight
    starts at `weight`, and stays there unless it `is_learned`. To measure what its `cause` added to
    a score, attribution sets it to `neutral` and scores the item again.
    """

    name: str
    sign: int = 0
    weight: float = 0
    is_learned: bool = True
    cause: Cause | None = None
    neutral: float = 0


class FeatureGroup(NamedTuple):
    """Features that one kernel computes together.

    `fill(out, items, signals, candidates, inputs)` is given zeros of (columns, candidates), and the
    user's items and signals. It leaves a feature at 0 where the data for it is absent.
    Where a neutral value depends on the data, `undo[cause](out, candidates, inputs)` writes it.
    """

    columns: tuple[Column, ...]
    fill: Callable[[Floats, Ints, Floats, Ints, FeatureInputs], None]
    undo: Mapping[Cause, Callable[[Floats, Ints, FeatureInputs], None]] | None = None


@finite_kernel
def popularity_of(item: int, inputs: FeatureInputs) -> float:
    """The item's smoothed share of all weight."""
    return float((inputs.stats[item, Stat.POPULARITY] + 1) / inputs.total_popularity)
