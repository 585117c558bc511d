"""FMM: latent user and item classes, fitted by EM.

For each pair of classes the overall rating is Gaussian, and each criterion is Gaussian around a
linear function of the overall rating. The score is the expected overall rating.
"""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.data.ratings import means_by
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold
from palate_criteria.evaluation.methods.lam import filled

_CLASSES = 3
_ITERATIONS = 30
_SMOOTHING = 2.0
# Ratings are whole numbers; without a floor a class would collapse onto one of them.
_LEAST_VARIANCE = 0.02


def flexible_mixture(fold: Fold) -> Scorer:
    train = fold.train
    values = filled(train.values)
    centred = values - values.mean(0)
    slopes = centred[:, 0] @ centred[:, 1:] / (centred[:, 0] @ centred[:, 0] + 1e-9)
    values[:, 1:] -= np.outer(values[:, 0], slopes)
    even = np.full(_CLASSES, 1 / _CLASSES)

    def start(labels: Ints, count: int) -> Floats:
        """Initial class memberships, which lean to low, middle or high by mean rating."""
        means = means_by(labels, centred[:, :1], count, np.array(0.0), _SMOOTHING)
        leaning = np.exp(5 * means * np.linspace(-1, 1, _CLASSES))
        return np.asarray(leaning / leaning.sum(1, keepdims=True))

    users, items = start(train.users, train.user_count), start(train.items, train.item_count)
    likelihood = np.ones((len(train), _CLASSES**2))
    for _ in range(_ITERATIONS):
        prior = users[train.users][:, :, None] * items[train.items][:, None, :]
        shares = prior.reshape(len(train), -1) * likelihood + 1e-30
        shares /= shares.sum(1, keepdims=True)
        weights = shares.sum(0)[:, None]
        means = shares.T @ values / weights
        variance = ((values**2).mean(0) - (weights * means**2).sum(0) / len(train)).clip(
            _LEAST_VARIANCE
        )
        logs = values @ (means / variance).T - (means**2 / variance).sum(1) / 2
        likelihood = np.exp(logs - logs.max(1, keepdims=True))
        shares = shares.reshape(-1, _CLASSES, _CLASSES)
        users = means_by(train.users, shares.sum(2), train.user_count, even, _SMOOTHING)
        items = means_by(train.items, shares.sum(1), train.item_count, even, _SMOOTHING)
    expected = means[:, 0].reshape(_CLASSES, _CLASSES)
    return lambda user, asked: items[asked] @ (users[user] @ expected)
