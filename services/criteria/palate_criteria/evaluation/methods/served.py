"""A served method, ranking exactly as the service does."""

import numpy as np

from palate.arrays import Arrays, Floats, Ints
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold, ScorerBuilder
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import Method, RankRequest

_NOT_SHOWN = -1e9


def served(method: Method) -> ScorerBuilder:
    def build(fold: Fold) -> Scorer:
        state = method.fit(fold.feedback, fold.options.seed, {}) if method.fit else {}
        return scorer_of(fold.fitted.model, method, state)

    return build


def scorer_of(
    model: Recommender, method: Method, state: Arrays, variety: float | None = None
) -> Scorer:
    """A scorer that gives the served top ten their scores, and all other items a lower one."""

    def score(user: int, items: Ints) -> Floats:
        passing = np.bincount(items, minlength=model.history.item_count) > 0
        users = [model.user_state(user, method.utility)]
        (ranking,) = rank(
            [
                RankRequest(
                    model,
                    method,
                    users,
                    passing,
                    include_visited=True,
                    state=state,
                    variety=variety,
                )
            ]
        )
        everywhere = np.full(len(passing), _NOT_SHOWN)
        everywhere[ranking.shown.items] = ranking.scores
        return everywhere[items]

    return score
