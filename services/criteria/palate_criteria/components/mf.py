"""BiasedMF: μ + b_u + b_i + p_u·q_i for the overall rating and each criterion (the heads)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import BaseModel, PositiveFloat, PositiveInt

from palate.arrays import Floats, Ints
from palate.errors import UnusableModel
from palate.kernels import finite_kernel, kernel
from palate_criteria.data.ratings import Ratings, column_means, sums_by

_POOLING_L2 = 10


class MFSettings(BaseModel, frozen=True):
    """BiasedMF's hyperparameters. L2 is per user or item, so the rarely rated shrink the most."""

    factors: PositiveInt = 16
    epochs: PositiveInt = 30
    learning_rate: PositiveFloat = 0.04
    factor_l2: PositiveFloat = 8
    user_l2: PositiveFloat = 5
    item_l2: PositiveFloat = 3


@dataclass(frozen=True)
class BiasedMF:
    """Biases (n, heads) and factors (n, heads, k) that predict ratings, in standard deviations.

    `pooling` (3 · heads, heads) turns all heads' b_u, b_i and p_u·q_i into each head's rating.
    An item past the end of `item_factors` has arrived since training, and has only a bias.
    """

    mean: Floats
    deviation: Floats
    pooling: Floats
    user_bias: Floats
    user_factors: Floats
    item_bias: Floats
    item_factors: Floats
    factor_l2: float
    user_l2: float
    item_l2: float

    @classmethod
    def fit(cls, ratings: Ratings, settings: MFSettings, seed: int) -> Self:
        random = np.random.default_rng(seed)
        mean = column_means(ratings.values)
        deviation = np.sqrt(column_means((ratings.values - mean) ** 2)).clip(0.05)
        targets = (ratings.values - mean) / deviation
        heads = len(mean)

        def side(labels: Ints, count: int, bias_l2: float) -> tuple[Floats, Floats, Floats]:
            sizes = np.bincount(labels, minlength=count)
            factors = random.random((count, heads, settings.factors), np.float32)
            factors -= 0.5
            factors *= np.where(sizes, 0.3, 0).astype(np.float32)[:, None, None]
            l2 = np.array([bias_l2, settings.factor_l2]) / np.maximum(sizes, 1)[:, None]
            return np.zeros((count, heads), np.float32), factors, l2.astype(np.float32)

        users = side(ratings.users, ratings.user_count, settings.user_l2)
        items = side(ratings.items, ratings.item_count, settings.item_l2)
        for epoch in range(settings.epochs):
            rate = np.float32(settings.learning_rate * (1 - epoch / settings.epochs))
            order = random.permutation(ratings.user_count)
            _sgd_epoch(order, ratings.starts, ratings.items, targets, *users, *items, rate)
        if not all(np.abs(part).max(initial=0) < 1e3 for part in (*users[:2], *items[:2])):
            raise UnusableModel("training diverged: the factors are not finite; lower the rate")
        return cls(
            mean,
            deviation,
            np.tile(np.diag(deviation), (3, 1)),
            *users[:2],
            *items[:2],
            settings.factor_l2,
            settings.user_l2,
            settings.item_l2,
        )

    def terms(self, users: Ints, items: Ints) -> Floats:
        """The terms b_u, b_i and p_u·q_i of every head for each pair: (pairs, 3 · heads)."""
        return _terms(
            users, items, self.user_bias, self.user_factors, self.item_bias, self.item_factors
        )

    def combine(self, terms: Floats) -> Floats:
        return np.asarray((terms @ self.pooling + self.mean).clip(0, 1))

    def predict(self, bias: Floats, factors: Floats, items: Ints) -> Floats:
        """One user's predicted ratings of `items`, clipped to the scale: (items, heads)."""
        return _predict(
            bias, factors, items, self.item_bias, self.item_factors, self.pooling, self.mean
        )

    def pooled(self, terms: Floats, values: Floats) -> Self:
        """Let each head borrow from the others, by ridge regression on out-of-fold terms."""
        pooling = self.pooling.copy()
        for head in range(len(self.mean)):
            given = ~np.isnan(values[:, head])
            known = terms[given].astype(np.float64)
            errors = values[given, head] - self.mean[head] - known @ pooling[:, head]
            ridge = _POOLING_L2 * np.eye(len(pooling))
            pooling[:, head] += np.linalg.solve(known.T @ known + ridge, known.T @ errors)
        return replace(self, pooling=pooling)

    def contributions(self, rows: Ratings) -> Floats:
        """Each row's is-rated flags, then its standardised ratings: (rows, 2 · heads)."""
        scores = (rows.values - self.mean) / self.deviation
        is_rated = ~np.isnan(scores)
        return np.concatenate([is_rated, np.where(is_rated, scores, 0)], axis=1)

    def rating_sums(self, rows: Ratings) -> Floats:
        return sums_by(rows.items, self.contributions(rows), rows.item_count)

    def fold_in(self, items: Ints, values: Floats) -> tuple[Floats, Floats]:
        """A user's bias and factors with the items held still: the loss's exact minimum."""
        targets = (values - self.mean) / self.deviation
        weights = float(self.user_l2), float(self.factor_l2)
        return _fold_in(items, targets, self.item_bias, self.item_factors, *weights)


@kernel
def _fold_in(
    items: Ints,
    targets: Floats,
    item_bias: Floats,
    item_factors: Floats,
    user_l2: float,
    factor_l2: float,
) -> tuple[Floats, Floats]:
    """One user's bias and factors, by a ridge regression on [q_i, 1] for each head."""
    trained, heads, width = item_factors.shape
    bias, factors = np.empty(heads, np.float32), np.empty((heads, width), np.float32)
    design = np.ones(width + 1)
    for head in range(heads):
        gram, moments = np.eye(width + 1) * factor_l2, np.zeros(width + 1)
        gram[width, width] = user_l2
        for row, item in enumerate(items):
            if np.isnan(targets[row, head]):
                continue
            target = targets[row, head] - (item_bias[item, head] if item < trained else 0)
            for a in range(width):
                design[a] = item_factors[item, head, a] if item < trained else 0
            for a in range(width + 1):
                moments[a] += design[a] * target
                for b in range(width + 1):
                    gram[a, b] += design[a] * design[b]
        solved = np.linalg.solve(gram, moments)
        bias[head] = solved[width]
        for a in range(width):
            factors[head, a] = solved[a]
    return bias, factors


@kernel
def _sgd_epoch(
    order: Ints,
    starts: Ints,
    items: Ints,
    targets: Floats,
    user_bias: Floats,
    user_factors: Floats,
    user_l2: Floats,
    item_bias: Floats,
    item_factors: Floats,
    item_l2: Floats,
    rate: np.float32,
) -> None:
    """Run one epoch of SGD in place, user by user, so that their factors stay in the cache.

    L2 is applied as a division, which is stable however large the weight.
    """
    heads, width = user_factors.shape[1:]
    one = np.float32(1)
    steps = np.empty(heads, np.float32)
    for user in order:
        keep_user_bias = one / (one + rate * user_l2[user, 0])
        keep_user = one / (one + rate * user_l2[user, 1])
        for row in range(starts[user], starts[user + 1]):
            item = np.uint64(items[row])
            keep_item_bias = one / (one + rate * item_l2[item, 0])
            keep_item = one / (one + rate * item_l2[item, 1])
            for head in range(heads):
                estimate = user_bias[user, head] + item_bias[item, head]
                for k in range(width):
                    estimate += user_factors[user, head, k] * item_factors[item, head, k]
                target = targets[row, head]
                steps[head] = 0 if np.isnan(target) else rate * (target - estimate)
            for head in range(heads):
                step = steps[head]
                user_bias[user, head] = (user_bias[user, head] + step) * keep_user_bias
                item_bias[item, head] = (item_bias[item, head] + step) * keep_item_bias
                for k in range(width):
                    p, q = user_factors[user, head, k], item_factors[item, head, k]
                    user_factors[user, head, k] = (p + step * q) * keep_user
                    item_factors[item, head, k] = (q + step * p) * keep_item


@finite_kernel
def _terms(
    users: Ints,
    items: Ints,
    user_bias: Floats,
    user_factors: Floats,
    item_bias: Floats,
    item_factors: Floats,
) -> Floats:
    trained, heads, width = item_factors.shape
    terms = np.empty((len(items), 3 * heads), np.float32)
    for row in range(len(items)):
        user, item = users[row], items[row]
        for head in range(heads):
            product = np.float32(0)
            if item < trained:
                for k in range(width):
                    product += user_factors[user, head, k] * item_factors[item, head, k]
            terms[row, head] = user_bias[user, head]
            terms[row, heads + head] = item_bias[item, head]
            terms[row, 2 * heads + head] = product
    return terms


@finite_kernel
def _predict(
    bias: Floats,
    factors: Floats,
    items: Ints,
    item_bias: Floats,
    item_factors: Floats,
    pooling: Floats,
    mean: Floats,
) -> Floats:
    alone = np.zeros(len(items), np.int32)
    terms = _terms(alone, items, bias[np.newaxis], factors[np.newaxis], item_bias, item_factors)
    weights = pooling.T.copy()
    predicted = np.empty((len(items), len(mean)), np.float32)
    for row in range(len(items)):
        for head in range(len(mean)):
            rating = mean[head]
            for term in range(len(pooling)):
                rating += terms[row, term] * weights[head, term]
            predicted[row, head] = min(max(rating, np.float32(0)), np.float32(1))
    return predicted
