"""Utility baselines: expectations by one swarm over all users, and filtering."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold, ScorerBuilder
from palate_criteria.training.utilities import UtilitySettings
from palate_criteria.utility.formula import OVER, UNDER, UtilityModel, utility_terms


def single_swarm(penalised: bool) -> ScorerBuilder:
    def fit(fold: Fold) -> Scorer:
        model = fold.fitted.trainer.fit(UtilitySettings(), penalised, "single-swarm")
        return _with_penalties(fold, model, model.penalties[0])

    return fit


def filtering(fold: Fold) -> Scorer:
    """UBM with either the over- or the under-expected items sent to the end of the list."""
    model, lists = fold.fitted.model.utilities["ubm"], fold.fitted.trainer.lists
    tries = np.tile([2.0, -2.0], (fold.train.user_count, 1))
    drop_under, drop_over = lists.ndcg(model.expectations, tries).sum(0)
    penalties = np.zeros_like(model.penalties[0])
    penalties[UNDER if drop_under >= drop_over else OVER] = -1
    return _with_penalties(fold, model, penalties)


def _with_penalties(fold: Fold, model: UtilityModel, penalties: Floats) -> Scorer:
    def score(user: int, items: Ints) -> Floats:
        criteria = fold.predicted(user, items)[:, 1:]
        expectation = model.expectations[user]
        utility, *_ = utility_terms(expectation, criteria, penalties, model.manhattan, False)
        return utility

    return score
