"""CCM: a chain over the criteria in file order, ending with the overall rating.

Each link is a linear function of the earlier links plus a BiasedMF of what that leaves. It
trains on the true earlier ratings and predicts from the predicted ones.
"""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from palate.arrays import Floats, Ints
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold
from palate_criteria.evaluation.methods.lam import filled
from palate_criteria.evaluation.methods.plain import predicted_by


def criteria_chain(fold: Fold) -> Scorer:
    chain = np.roll(fold.train.values, -1, axis=1)
    known, length = filled(chain), chain.shape[1]
    links = np.zeros((length, length), np.float32)
    for link in range(1, length):
        links[:link, link] = Ridge().fit(known[:, :link], known[:, link]).coef_
    # Residuals can be negative, and BiasedMF clips to 0–1.
    residuals = replace(fold.train, values=(chain - known @ links + 2) / 4)
    model = BiasedMF.fit(residuals, fold.overall_mf.settings, fold.options.seed)
    to_overall = np.linalg.inv(np.eye(length) - links)[:, -1]

    def score(user: int, items: Ints) -> Floats:
        return (4 * predicted_by(model, user, items) - 2) @ to_overall

    return score
