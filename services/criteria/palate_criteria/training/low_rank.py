"""Fitting the low-rank view of who went where."""

from typing import Any

import numpy as np
from scipy.sparse import diags_array
from sklearn.utils.extmath import randomized_svd

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import NEIGHBOURS, WALK, ItemKNN
from palate_criteria.components.low_rank import FULL_COSINE, RANK, LowRank
from palate_criteria.data.ratings import Ratings

_POWER_ITERATIONS, _FINE_POWER_ITERATIONS = 8, 5
_ITEMS_A_DIMENSION, _HIGHEST_RANK = 128, 256
# With fewer rows, a fine SVD is mostly noise.
_FEWEST_FOR_FINE = 200_000
_TINY, _ROUNDING = 1e-9, 1e-6


def fit_low_rank(rows: Ratings, entries: Floats, knn: ItemKNN, seed: int) -> LowRank:
    """Fit the truncated SVD. It is empty with few users, or if neighbours span the catalogue."""
    if rows.item_count <= NEIGHBOURS or rows.user_count <= RANK:
        return LowRank.none()
    matrix = rows.matrix(entries)
    user_scales, item_scales = (np.sqrt(matrix.sum(axis) + 1) for axis in (1, 0))
    scaled = diags_array(1 / user_scales) @ matrix @ diags_array(1 / item_scales)
    *_, transposed = randomized_svd(scaled, RANK, n_iter=_POWER_ITERATIONS, random_state=seed)
    coarse = np.ascontiguousarray(transposed.T, np.float32), item_scales.astype(np.float32)
    rank = min(rows.item_count // _ITEMS_A_DIMENSION, _HIGHEST_RANK)
    if rank <= RANK or len(rows) < _FEWEST_FOR_FINE:
        return LowRank(*coarse)
    vectors = _leading_subspace(scaled.astype(np.float32), rank, seed)
    lengths, walks = np.linalg.norm(vectors, axis=1), knn.weights[:, :, WALK]
    cosines = _cosines(vectors / (lengths[:, None] + _TINY), knn.neighbours)
    cohesions = (walks * cosines).sum(1) / (FULL_COSINE * walks.sum(1) + _TINY)
    return LowRank(*coarse, cosines, lengths, cohesions)


def _leading_subspace(matrix: Any, rank: int, seed: int) -> Floats:
    """An orthonormal basis, (columns, rank), of the leading right singular vectors.

    Lengths and cosines need no more than that, and it takes half as long as `randomized_svd`.
    """
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], rank), np.float32)
    for _ in range(_FINE_POWER_ITERATIONS):
        basis = matrix.T @ (matrix @ basis)
        squares, rotation = np.linalg.eigh(basis.T @ basis)
        basis = basis @ (rotation / np.sqrt(squares.clip(_ROUNDING * squares[-1] + _TINY)))
    return basis


@finite_kernel
def _cosines(directions: Floats, neighbours: Ints) -> Ints:
    """The cosine of each item with each of its neighbours, as a byte. A negative one is 0."""
    cosines = np.zeros(neighbours.shape, np.uint8)
    for item, near in enumerate(neighbours):
        for k, other in enumerate(near[near >= 0]):
            cosine = np.float32(0)
            for axis in range(directions.shape[1]):
                cosine += directions[item, axis] * directions[other, axis]
            cosines[item, k] = round(FULL_COSINE * max(float(cosine), 0.0))
    return cosines
