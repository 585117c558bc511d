"""What variety costs: NDCG against the head's share, for the default and its baselines."""

from collections.abc import Iterator, Sequence

import numpy as np

from palate.arrays import Floats, Ints, even_sample
from palate_criteria.data.tuning import Scorer
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import Candidates, Method, Query, RankRequest
from palate_criteria.ranking.top_k import top_k
from palate_criteria.training.measures import Yardstick

STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)
COMPARED = (DEFAULT_METHOD, "ease", "trending", "most-liked")

# A baseline's retrieval knows nothing of variety, so it gets more candidates than the default.
_CANDIDATES = 500
_USERS_A_FOLD = 2_000


def tradeoff(model: Recommender, name: str, score: Scorer, yardstick: Yardstick) -> list[Floats]:
    """For each of a sample of users, (STRENGTHS, 2): the head share and the NDCG of their list."""
    users, cases = np.unique(yardstick.held.users[yardstick.held.positive]), []
    for user in users[even_sample(len(users), _USERS_A_FOLD)].tolist():
        lists = varied_lists(model, None if name == DEFAULT_METHOD else score, user, STRENGTHS)
        measured = [yardstick.of(user, top) for top in lists]
        cases.append(np.array([(own.get("head_share", 0), own["ndcg"]) for own in measured]))
    return cases


def varied_lists(
    model: Recommender, baseline: Scorer | None, user: int, strengths: Sequence[float]
) -> Iterator[Ints]:
    """The user's top ten at each strength: the baseline's, re-ranked, or else the default's."""
    is_new, targets = np.ones(model.history.item_count, bool), model.history.targets
    is_new[targets.items[targets.rows_of(user)]] = False
    method = METHODS[DEFAULT_METHOD]
    if baseline:
        items, scores = np.flatnonzero(is_new).astype(np.int32), np.zeros(len(is_new))
        scores[items] = baseline(user, items)
        method = _ranking_by(scores)
    request = RankRequest(model, method, [model.user_state(user)], is_new)
    for ranking in rank([request._replace(variety=strength) for strength in strengths]):
        yield ranking.shown.items


def _ranking_by(scores: Floats) -> Method:
    def retrieve(query: Query, size: int) -> Ints:
        return top_k(scores, query.allowed, max(size, _CANDIDATES))

    def score(_: Query, found: Candidates) -> Floats:
        return scores[found.items]

    return METHODS["most-liked"]._replace(score=score, retrieve=retrieve)
