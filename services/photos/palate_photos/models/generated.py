"""Generated feature vectors with planted tastes, for checks and benchmarks."""

import numpy as np

from palate_photos.models.photo_set import PhotoSet, chunks

_TASTE_DIRECTIONS = 8
_DISTRACTIONS = 48


def generate_photos(users: int, items: int, count: int, width: int, seed: int = 0) -> PhotoSet:
    """A synthetic photo set with long-tailed users and items, in reviews of one to four photos.

    A vector is its item's look, its author's taste in eight directions, stronger variation in other
    directions that says nothing of the author, and noise in all.
    """
    random = np.random.default_rng(seed)

    def long_tailed(size: int, draws: int) -> np.ndarray:
        weights = random.lognormal(0, 1.3, size)
        drawn = random.choice(size, draws, p=weights / weights.sum())
        drawn[: min(size, draws)] = np.arange(min(size, draws))  # everyone appears
        return random.permutation(drawn)

    review_count = max(users, items, count // 2)
    spare = random.permutation(np.repeat(np.arange(review_count), 3))[: count - review_count]
    review_of = np.sort(np.concatenate([np.arange(review_count), spare]))
    authors, subjects = (long_tailed(size, review_count)[review_of] for size in (users, items))

    def normal(rows: int, columns: int) -> np.ndarray:
        return random.standard_normal((rows, columns), np.float32)

    latent = _TASTE_DIRECTIONS + _DISTRACTIONS
    directions = normal(latent, width) * np.float32(3 / width**0.5)
    tastes, looks = 0.7 * normal(users, _TASTE_DIRECTIONS), normal(items, latent)
    features = np.empty((len(review_of), width), np.float32)
    for rows in chunks(np.arange(len(review_of))):
        causes = normal(len(rows), latent) + 0.5 * looks[subjects[rows]]
        causes[:, :_TASTE_DIRECTIONS] += tastes[authors[rows]]
        causes[:, _TASTE_DIRECTIONS:] *= 2.5
        features[rows] = causes @ directions + normal(len(rows), width)
    reviews = np.unique(authors * items + subjects, return_inverse=True)[1]
    order = np.arange(len(review_of))
    return PhotoSet(authors, subjects, reviews, order, features, {"content": width}, users, items)
