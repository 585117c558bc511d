"""Fitting the low-rank view of who went where."""

import numpy as np
from scipy.sparse import diags_array
from sklearn.utils.extmath import randomized_svd

from palate.arrays import Floats
from palate_criteria.components.item_knn import NEIGHBOURS
from palate_criteria.components.low_rank import RANK, LowRank
from palate_criteria.data.ratings import Ratings

_POWER_ITERATIONS = 8


def fit_low_rank(rows: Ratings, entries: Floats, seed: int) -> LowRank:
    """Fit the truncated SVD. It is empty with few users, or if neighbours span the catalogue."""
    if rows.item_count <= NEIGHBOURS or rows.user_count <= RANK:
        return LowRank.none()
    matrix = rows.matrix(entries)
    user_scales, item_scales = (np.sqrt(matrix.sum(axis) + 1) for axis in (1, 0))
    scaled = diags_array(1 / user_scales) @ matrix @ diags_array(1 / item_scales)
    *_, vectors = randomized_svd(scaled, RANK, n_iter=_POWER_ITERATIONS, random_state=seed)
    return LowRank(np.ascontiguousarray(vectors.T, np.float32), item_scales.astype(np.float32))
