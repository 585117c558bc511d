"""Baselines that ignore the criteria."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold


def at_random(fold: Fold) -> Scorer:
    seed, count = fold.options.seed, fold.train.item_count
    return lambda user, items: np.random.default_rng([seed, user]).random(count)[items]


def overall_mf(fold: Fold) -> Scorer:
    model = fold.overall_mf.model
    return lambda user, items: predicted_by(model, user, items)[:, 0]


def predicted_by(model: BiasedMF, user: int, items: Ints) -> Floats:
    return model.predict(model.user_bias[user], model.user_factors[user], items)
