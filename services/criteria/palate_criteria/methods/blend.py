"""The default method: a few likely candidates, scored by the network."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.explain.attribution import network_causes
from palate_criteria.ranking import adjustments
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.network import network_scores
from palate_criteria.ranking.query import Candidates, Method, Query
from palate_criteria.ranking.retrieval import joint_likelihoods, likelihoods
from palate_criteria.ranking.selection import likeliest


def _retrieve(query: Query, size: int) -> Ints:
    model, inputs = query.model, query.model.retrieval_inputs
    if len(query.members) > 1:
        odds = joint_likelihoods(query.members, inputs, model.odds_in_company)
    else:
        odds = likelihoods(query.members[0].items, query.members[0].signals, inputs)
    found = likeliest(query, odds, size)
    if not query.request.returns:
        return found
    own = query.visited[query.allowed[query.visited]]
    return np.sort(np.concatenate([found[~query.are_visited(found)], own]))


def _features(query: Query, items: Ints) -> Floats:
    return query.model.features(query.user, items)


def _score(query: Query, found: Candidates) -> Floats:
    return network_scores(query.model.network, found.features, found.overall, found.utility)


def _causes(query: Query, shown: Candidates) -> Causes:
    model = query.model
    causes = network_causes(model, query.user, shown)
    utility_weight = model.network.linear[-1]
    # Utility is 1 where each expectation is just met.
    causes.gains[:, Cause.CRITERIA] = utility_weight * (shown.utility - 1)
    if query.user.utility_params.preferences:
        usual = adjustments.preference_gains(query, model.mf.mean[None, 1:])
        gains = adjustments.preference_gains(query, shown.predicted[:, 1:])
        causes.gains[:, Cause.CRITERIA] += gains - usual
    if query.variety:
        causes.gains[:, Cause.TAG] += query.variety * model.config.own_kind_weight
    if query.request.returns:  # the network has no part in the score of the user's own place
        is_own = query.are_visited(shown.items)
        causes.gains[is_own] = 0
        causes.gains[is_own, Cause.RETURN] = 1
    return causes


BLEND = Method(
    "The default: would the user go, and be glad of it?",
    _score,
    _causes,
    _retrieve,
    _features,
    (
        adjustments.toward_a_stranger,
        adjustments.for_returning,
        adjustments.for_company,
        adjustments.for_stated_preferences,
        adjustments.for_the_moment,
    ),
    gives_log_odds=True,
    is_varied=True,
    takes_weights=True,
    is_relative=True,
)
