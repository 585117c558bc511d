"""What is popular lately: likes and unrated visits, decayed from the newest of them."""

import numpy as np

from palate_criteria.data.feedback import Feedback
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold

_DAY_SECONDS = 24 * 3600
_HALF_LIVES_IN_DAYS = np.geomspace(0.5, 1024, 12).tolist()


def trending(fold: Fold) -> Scorer:
    return fold.tuned(_HALF_LIVES_IN_DAYS, _decayed)


def _decayed(train: Feedback, half_life: float) -> Scorer:
    targets = train.targets
    days_old = (targets.dates.max() - targets.dates) / _DAY_SECONDS
    weights = targets.positive * 0.5 ** (days_old / half_life)
    totals = np.bincount(targets.items, weights, targets.item_count).astype(float)
    return lambda _, items: totals[items]
