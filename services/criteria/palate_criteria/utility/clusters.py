"""Where a user stands among the clusters."""

import numpy as np

from palate.arrays import Floats, Ints


def user_embeddings_of(user_factors: Floats) -> Floats:
    """Each user's row of overall ratings, as BiasedMF compresses it: (users, factors).

    Raw rows would cluster by where people go, and unscaled ones by how much they rate.
    """
    overall = user_factors[:, 0]
    return np.asarray(overall / (np.linalg.norm(overall, axis=1, keepdims=True) + 1e-9))


def nearest(user_embeddings: Floats, centres: Floats) -> Ints:
    closeness = 2 * user_embeddings @ centres.T - (centres**2).sum(1)
    return np.asarray(closeness.argmax(1), np.int32)
