"""A served method, ranking exactly as the service does."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.ndcg import TOP
from palate_criteria.data.tuning import Scorer
from palate_criteria.evaluation.fold import Fold, ScorerBuilder
from palate_criteria.ranking.pipeline import Method, Query, score_candidates

_NOT_A_CANDIDATE = -1e9


def served(method: Method) -> ScorerBuilder:
    def build(fold: Fold) -> Scorer:
        model = fold.fitted.model
        state = method.fit(fold.feedback, fold.options.seed, {}) if method.fit else {}

        def score(user: int, items: Ints) -> Floats:
            allowed = np.bincount(items, minlength=fold.train.item_count) > 0
            query = Query(model, model.user_state(user, method.utility), allowed, TOP, state)
            candidates, scores = score_candidates(method, query)
            everywhere = np.full(len(allowed), _NOT_A_CANDIDATE)
            everywhere[candidates.items] = scores
            return everywhere[items]

        return score

    return build
