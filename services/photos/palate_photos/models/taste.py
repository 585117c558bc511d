"""`taste`: a user is the sum of their own photos, seen in a space where authors differ.

photo  f = for each block: weight · unit(x @ projection − the item's offset)
user   u = logit_scale · Σ own f / (own photos + 3)
Pr(u, f) = sigmoid(u · f + bias)

Subtracting the item's mean leaves what this photographer chose to show of it. The first blocks
are the whitened parts of the features and the labeller's scores, which need no authors. The
last is learned: the directions in which one author's different reviews agree.
"""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from palate.arrays import Floats, Ints
from palate_photos.models.heads import Head, Towers
from palate_photos.models.photo_set import PhotoSet, chunks

# NumPy's, or ndonnx's.
Array = TypeVar("Array", bound=Any)

_PRIOR_PHOTOS = 3.0
_TINY = 1e-6

# An item's mean is shrunk toward the global one by this many photos.
_ITEM_PRIOR = 5.0
# Full whitening (0.5) lifts noise as much as signal.
_WHITENING = 0.35
_LEARNED_WIDTH = 32
_RIDGE = 0.1
# For each layout of features: each block's width and weight.
_BLOCKS = {
    ("content", "look", "style"): {"content": (32, 0.2), "look": (96, 1.0), "style": (32, 0.25)},
    ("content", "style"): {"content": (128, 1.0), "style": (32, 1.0)},
}
_WHITENED_WIDTH = 160
_QUALITY_WEIGHT = 0.15


@dataclass(frozen=True)
class Taste:
    """The fitted `taste` model, which turns features into photo and user vectors.

    `offsets` has a row for each item, then one for an unknown item. `membership` (width, blocks)
    has a 1 where a column belongs to a block.
    """

    projection: Floats
    offsets: Floats
    membership: Floats
    weights: Floats
    logit_scale: float = 1.0
    bias: float = 0.0

    @classmethod
    def fit(cls, photos: PhotoSet, train: Ints) -> Self:
        means = _item_means(photos, train)
        total, agreement = _covariances(photos, train, means)
        deviation = np.sqrt(total.diagonal())
        deviation = deviation + 1e-3 * deviation.mean() + _TINY
        total, agreement = (m / np.outer(deviation, deviation) for m in (total, agreement))

        layout = _BLOCKS.get(tuple(photos.blocks), {})
        parts: list[Floats] = []
        weights, start = [], 0
        for name, size in photos.blocks.items():
            width, weight = layout.get(name, (_WHITENED_WIDTH, 1.0))
            own = slice(start, start + size)
            parts.append(np.zeros((len(total), min(width, size))))
            parts[-1][own] = _whitener(total[own, own], _WHITENING)[:, :width]
            weights.append(weight)
            start += size
        if photos.quality is not None:
            parts.append(_whitened_within(photos.quality * deviation[:, None], total))
            weights.append(_QUALITY_WEIGHT)
        parts.append(_agreeing_directions(total, agreement))
        projection = (np.hstack(parts) / deviation[:, None]).astype(np.float32)
        membership = np.repeat(np.eye(len(parts), dtype=np.float32), [p.shape[1] for p in parts], 0)
        shares = np.array([*weights, 0], np.float32) / np.float32(sum(weights))
        return cls(projection, means @ projection, membership, np.sqrt(shares))

    def with_learned_share(self, share: float) -> Self:
        whitened = self.weights[:-1] / np.linalg.norm(self.weights[:-1]) * (1 - share) ** 0.5
        return replace(self, weights=np.append(whitened, share**0.5).astype(np.float32))

    def photo_vectors(self, features: Array, items: Any) -> Array:
        """The photos' vectors, (photos, width).

        It uses only the array API, since the served graph is traced from it.
        """
        xp = features.__array_namespace__()
        membership = xp.asarray(self.membership)
        offsets = xp.take(xp.asarray(self.offsets), items, axis=0)
        projected = features @ xp.asarray(self.projection) - offsets
        lengths = xp.sqrt((projected * projected) @ membership) + _TINY
        vectors: Array = projected * ((xp.asarray(self.weights) / lengths) @ membership.T)
        return vectors

    def directions(self, features: Floats) -> Floats:
        """`projection`, scaled so that over these photos each block has its weight's length."""
        variances = (features @ self.projection).var(0) @ self.membership
        scales = self.weights / (np.sqrt(variances) + _TINY)
        return np.asarray(self.projection * (self.membership @ scales))

    def user_scale(self, photo_counts: Array) -> Array:
        """What the sum of a user's photo vectors is multiplied by."""
        scale: Array = self.logit_scale / (photo_counts + _PRIOR_PHOTOS)
        return scale

    def towers(self, photos: PhotoSet, train: Ints) -> Towers:
        vectors = np.empty((len(photos), self.projection.shape[1]), np.float32)
        for rows in chunks(np.arange(len(photos))):
            vectors[rows] = self.photo_vectors(photos.features[rows], photos.items[rows])
        authorship = _membership(photos.users[train], train, (photos.user_count, len(photos)))
        shrink = self.user_scale(authorship.sum(1))
        users = authorship @ vectors * shrink[:, None].astype(np.float32)
        return Towers(users, vectors, Head.dot(self.bias))


def _membership(labels: Ints, rows: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (labels, rows)), shape)


def _item_means(photos: PhotoSet, train: Ints) -> Floats:
    of_item = _membership(photos.items[train], train, (photos.item_count + 1, len(photos)))
    sums = of_item @ photos.features
    overall = sums.sum(0, dtype=np.float64) / len(train)
    counts = of_item.sum(1)[:, None]
    return np.asarray((sums + _ITEM_PRIOR * overall) / (counts + _ITEM_PRIOR), np.float32)


def _covariances(photos: PhotoSet, train: Ints, means: Floats) -> tuple[Floats, Floats]:
    """The features' covariance over all photos, and that between one author's different reviews.

    The second is the covariance of the authors' taste.
    """
    width = photos.features.shape[1]
    total, agreement, review_count = np.zeros((width, width)), np.zeros((width, width)), 0
    by_user = train[np.argsort(photos.users[train], kind="stable")]
    authors = photos.users[by_user]
    cuts = np.unique(np.searchsorted(authors, authors[::8_192]))[1:]
    for rows in np.split(by_user, cuts):
        centred = photos.features[rows] - means[photos.items[rows]]
        total += centred.T @ centred
        _, first, reviews, sizes = np.unique(
            photos.reviews[rows], return_index=True, return_inverse=True, return_counts=True
        )
        _, users, written = np.unique(
            photos.users[rows[first]], return_inverse=True, return_counts=True
        )
        several = written[users] > 1
        review_means = _membership(reviews, np.arange(len(rows)), (len(first), len(rows))) @ centred
        scale = 1 / (sizes * np.sqrt((written[users] - 1).clip(1)))
        scaled = (review_means * scale[:, None].astype(np.float32))[several]
        sums = (
            _membership(users[several], np.arange(len(scaled)), (len(written), len(scaled)))
            @ scaled
        )
        sums = sums[written > 1]
        agreement += sums.T @ sums - scaled.T @ scaled
        review_count += len(scaled)
    return total / len(train), agreement / max(review_count, 1)


def _whitener(covariance: Floats, power: float) -> Floats:
    """Principal directions, strongest first, each divided by its variance to the `power`."""
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray((directions / (variances.clip(0) + _RIDGE) ** power)[:, ::-1])


def _whitened_within(directions: Floats, total: Floats) -> Floats:
    """The scores along `directions` (features, scores), standardised and then whitened."""
    deviations = np.sqrt((directions.T @ total @ directions).diagonal()) + _TINY
    scaled = directions / deviations
    return np.asarray(scaled @ _whitener(scaled.T @ total @ scaled, _WHITENING))


def _agreeing_directions(total: Floats, agreement: Floats) -> Floats:
    """The linear discriminants: the directions in which one author's reviews agree.

    Noise spreads eigenvalues evenly about zero, so the most negative one shows how much of each
    positive one to discount; with little data, little is left.
    """
    whitener = _whitener(total, 0.5)
    shares, directions = np.linalg.eigh(whitener.T @ agreement @ whitener)
    kept = np.sqrt((shares.clip(0) ** 2 - min(shares[0], 0) ** 2).clip(0)).clip(0, 0.9)
    return np.asarray(
        (whitener @ directions * np.sqrt(kept / (1 - kept)))[:, ::-1][:, :_LEARNED_WIDTH]
    )
