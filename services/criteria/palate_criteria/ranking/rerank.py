"""Re-ranking: changes to a list that are not predictions of where the user would go."""

from itertools import accumulate

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.ranking.fatigue import fatigue
from palate_criteria.ranking.query import Candidates, Query
from palate_criteria.ranking.variety import varied_scores


def rerank(query: Query, tiers: list[Ints], candidates: Candidates, scores: Floats) -> Floats:
    if query.variety is not None:
        scores = _varied(query, query.variety, tiers, candidates.items, scores)
    return _in_tiers(query, tiers, scores)


def _varied(
    query: Query, strength: float, tiers: list[Ints], items: Ints, scores: Floats
) -> Floats:
    model, request, user = query.model, query.request, query.user
    ends = list(accumulate(map(len, tiers)))
    if not request.method.gives_log_odds:
        by_tier = np.split(scores, ends[:-1])
        scores = np.concatenate(
            [_log_odds_by_rank(own, model.config.rank_prior) for own in by_tier]
        )
    if len(user.ignored.items):
        scores = scores - fatigue(model, user, items)
    inputs = model.variety_inputs
    if not strength and inputs.chain_count == 1:
        return scores
    wanted = min(request.offset + request.limit, model.config.candidates)
    return varied_scores(
        scores, items, np.array(ends), wanted, user.items, user.signals, strength, inputs
    )


def _log_odds_by_rank(scores: Floats, prior: float) -> Floats:
    """−log(prior + the number of better scores), for a method whose own scale is unknown."""
    return np.asarray(-np.log(prior + np.sort(-scores).searchsorted(-scores)))


def _in_tiers(query: Query, tiers: list[Ints], scores: Floats) -> Floats:
    """Lower each later tier below the earlier ones, so that a list's start never changes."""
    start = len(tiers[0])
    for tier in tiers[1:]:
        later = scores[start : start + len(tier)]
        overlap = later.max(initial=-np.inf) - scores[:start].min(initial=np.inf)
        later -= max(overlap + query.model.config.tier_gap, 0)
        start += len(tier)
    return scores
