"""Changes to the network's scores, for what its training has no examples of."""

import numpy as np

from palate.arrays import Floats
from palate.kernels import finite_kernel
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.ranking import pipeline
from palate_criteria.ranking.features.build import FEATURE_NAMES
from palate_criteria.ranking.network import network_scores
from palate_criteria.ranking.query import Candidates, Query
from palate_criteria.ranking.returning import return_odds, rivals

_REGRETS = [FEATURE_NAMES.index(name) for name in ("regret", "tag_regret")]


def toward_a_stranger(query: Query, candidates: Candidates, scores: Floats) -> Floats:
    """Mix in a stranger's scores for a user who has liked nothing. Their regrets count in full."""
    model, trust = query.model, _best_experience(query.user.signals)
    if trust >= 1:
        return scores
    features = model.features(model.cold_start_user(), candidates.items)
    features[_REGRETS] = candidates.features[_REGRETS]
    strangers = network_scores(model.network, features, candidates.overall, candidates.utility)
    return np.asarray(trust * scores + (1 - trust) * strangers)


def for_returning(query: Query, candidates: Candidates, scores: Floats) -> Floats:
    """Score the user's own places by the odds of a return, on the scale of their other scores."""
    if not (query.request.returns and (is_own := query.are_visited(candidates.items)).any()):
        return scores
    model, user, level = query.model, query.user, 0.0
    if len(others := rivals(model, user)):
        theirs = pipeline.score(query, pipeline.featurise(query, [others]))
        level = np.logaddexp.reduce(theirs)
    scores[is_own] = level + return_odds(model, user, candidates.items[is_own])
    return scores


def for_the_moment(query: Query, candidates: Candidates, scores: Floats) -> Floats:
    if query.lifts is None:
        return scores
    return np.asarray(scores + np.log(query.lifts[candidates.items]))


def for_company(query: Query, candidates: Candidates, scores: Floats) -> Floats:
    """Count enjoyment for more in a party, against where each member would go alone."""
    if len(query.members) == 1:
        return scores
    weight = query.model.config.enjoyment_in_company * (1 - 1 / len(query.members))
    return np.asarray(scores + weight * candidates.overall)


def for_stated_preferences(query: Query, candidates: Candidates, scores: Floats) -> Floats:
    if query.user.utility_params.preferences is None:
        return scores
    return np.asarray(scores + preference_gains(query, candidates.predicted[:, 1:]))


def preference_gains(query: Query, criteria: Floats) -> Floats:
    """What stated preferences add for each row of ratings. A better rating never adds less."""
    config, preferences = query.model.config, query.user.utility_params.preferences
    if preferences is None:
        return np.zeros(len(criteria))
    levels, weights = preferences
    shortfalls = np.nan_to_num(levels - criteria).clip(0)
    emphasis = (weights - 1).clip(0) / len(weights)
    gains = config.stated_emphasis_weight * emphasis * (criteria - 1)
    return np.asarray((gains - config.stated_level_weight * weights * shortfalls).sum(1))


@finite_kernel
def _best_experience(signals: Floats) -> float:
    """The largest weight among a user's rows, or 1 for a user who has rated nothing."""
    best, has_rated = 0.0, False
    for row in range(len(signals)):
        best = max(best, signals[row, Signal.WEIGHT])
        has_rated |= signals[row, Signal.OVERALL] != UNRATED
    return best if has_rated else 1.0
