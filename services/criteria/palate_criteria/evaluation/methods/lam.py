"""LAM: a linear regression from the criteria to the overall rating, applied to predictions."""

import numpy as np
from sklearn.linear_model import Ridge

from palate.arrays import Floats
from palate_criteria.data.ratings import column_means
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold


def filled(values: Floats) -> Floats:
    """The values, with each blank replaced by its column's mean."""
    return np.where(np.isnan(values), column_means(values), values)


def linear_aggregation(fold: Fold) -> Scorer:
    weights = Ridge().fit(filled(fold.train.criteria), fold.train.overall).coef_
    return lambda user, items: fold.predicted(user, items)[:, 1:] @ weights
