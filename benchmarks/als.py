"""The peer for speed: `implicit`'s ALS with 64 factors, and otherwise its defaults."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

FACTORS = 64


def matrix_of(feedback):
    targets = feedback.targets
    shape = targets.user_count, targets.item_count
    return csr_matrix((np.ones(len(targets), np.float32), (targets.users, targets.items)), shape)


def fit_als(matrix, threads, **options):
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(FACTORS, num_threads=threads, random_state=0, **options)
        model.fit(matrix, show_progress=False)
    return model
