"""Features that reach past the nearest neighbours of the user's items."""

import math

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.components.item_knn import WALK
from palate_criteria.components.low_rank import RANK
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.features.columns import Feature
from palate_criteria.ranking.top_k import top_k

_STEPPING_STONES = 16
_COARSE_RANK = RANK // 4
# Each logarithm is of 1 + the value / this.
_LEAST = 1e-3
_TINY = 1e-18


@finite_kernel
def fill_second_walk(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, neighbours: Ints, weights: Floats
) -> None:
    trained, width = neighbours.shape
    # The padding, −1, falls on the spare last entry, with no weight.
    first, second = np.zeros(trained + 1, np.float32), np.zeros(trained + 1, np.float32)
    for row, item in enumerate(items):
        for k in range(width if item < trained else 0):
            first[neighbours[item, k]] += signals[row, Signal.WEIGHT] * weights[item, k, WALK]
    for item in items:
        first[min(item, trained)] = 0
    total = _TINY
    for stone in top_k(first, first > 0, _STEPPING_STONES):
        total += first[stone]
        for k in range(width):
            second[neighbours[stone, k]] += first[stone] * weights[stone, k, WALK]
    for slot, item in enumerate(candidates):
        walk = second[min(item, trained)] / total
        table[slot, Feature.SECOND_WALK] = quick_log(1 + walk / _LEAST)


@finite_kernel
def fill_low_rank(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, vectors: Floats, scales: Floats
) -> None:
    taste = np.zeros(RANK, np.float32)
    for row, item in enumerate(items):
        for k in range(RANK if item < len(scales) else 0):
            taste[k] += signals[row, Signal.WEIGHT] / scales[item] / len(items) * vectors[item, k]
    for slot, item in enumerate(candidates):
        if item < len(scales):
            product, cosine = _compare(taste, vectors, item, RANK)
            table[slot, Feature.LOW_RANK] = quick_log(1 + max(product, 0) * scales[item] / _LEAST)
            table[slot, Feature.LOW_RANK_COSINE] = cosine
            table[slot, Feature.COARSE_COSINE] = _compare(taste, vectors, item, _COARSE_RANK)[1]


@finite_kernel
def _compare(taste: Floats, vectors: Floats, item: int, width: int) -> tuple[float, float]:
    """The dot product and the cosine, over the first `width` dimensions."""
    product = own = other = np.float32(0)
    for k in range(width):
        product += taste[k] * vectors[item, k]
        own += taste[k] * taste[k]
        other += vectors[item, k] * vectors[item, k]
    return float(product), float(product) / math.sqrt(float(own) * float(other) + _TINY)
