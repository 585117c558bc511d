"""Users' rating rows in a few dimensions, where K-Means can tell them apart."""

from dataclasses import dataclass

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.models.ratings import Ratings


@dataclass(frozen=True)
class RowSpace:
    """`item_means` is (items,), and `basis` (items, dimensions)."""

    item_means: Floats
    basis: Floats

    def place(self, ratings: Ratings) -> Floats:
        """Unit vectors, (users, dimensions), so that a cluster is a taste and not a count."""
        places = ratings.matrix(residuals(ratings, self.item_means)) @ self.basis
        return np.asarray(places / (np.linalg.norm(places, axis=1, keepdims=True) + 1e-9))


def residuals(ratings: Ratings, item_means: Floats) -> Floats:
    return np.asarray(ratings.overall - item_means[ratings.items])


def nearest(places: Floats, centres: Floats) -> Ints:
    closeness = 2 * places @ centres.T - (centres**2).sum(1)
    return np.asarray(closeness.argmax(1), np.int32)
