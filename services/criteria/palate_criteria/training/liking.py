"""Pr(likes it), by logistic regression on held-out ratings."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from palate.arrays import Bools, Floats
from palate_criteria.ranking.network import BY_SHARE_ALONE

# Toward the item's liked share, which is all that there is to go by with few ratings.
_L2 = 1.0
_LEAST_SLOPES = (1.0, 0.1)


def fit_liking(overall: Floats, shares: Floats, liked: Bools) -> Floats:
    """Fit the weights of Pr(likes it). Its slopes are positive, so low ratings always hurt."""
    inputs = np.column_stack([np.ones(len(liked)), overall, logit(shares)])

    def loss(liking: Floats) -> tuple[float, Floats]:
        logits, shift = inputs @ liking, liking - BY_SHARE_ALONE
        total = (np.logaddexp(0, logits) - liked * logits).sum() + _L2 * shift @ shift / 2
        return total, (expit(logits) - liked) @ inputs + _L2 * shift

    bounds = [(None, None), *((least, None) for least in _LEAST_SLOPES)]
    return np.asarray(minimize(loss, BY_SHARE_ALONE, jac=True, bounds=bounds).x)
