"""The default: a few likely candidates, scored on their features, rating and utility."""

import numpy as np

from palate.arrays import Floats, Ints, finite_kernel
from palate_criteria.models.candidates import CANDIDATES, likeliest
from palate_criteria.models.featurising import ranking_features
from palate_criteria.models.pipeline import Candidates, Method, Query, every_allowed
from palate_criteria.models.recommender import UserState
from palate_criteria.models.weighing import UNRATED, Signal

_TIER_GROWTH = 10
_BETWEEN_TIERS = 1e-3


def _tiers(query: Query) -> list[int]:
    """A long list goes on in ever wider tiers of candidates, so that its start never changes."""
    sizes = [CANDIDATES]
    while sizes[-1] < query.size:
        sizes.append(sizes[-1] * _TIER_GROWTH)
    return sizes


def _candidates(query: Query) -> Ints:
    if query.is_chosen:
        return every_allowed(query)
    return likeliest(query.model, query.user, query.allowed, _tiers(query)[-1])


def _score(query: Query, candidates: Candidates) -> Floats:
    scores = _blended(query, candidates)
    for size in [] if query.is_chosen else _tiers(query)[:-1]:
        earlier = likeliest(query.model, query.user, query.allowed, size)
        is_later = ~np.isin(candidates.items, earlier)
        if is_later.any():
            overlap = scores[is_later].max() - scores[~is_later].min() + _BETWEEN_TIERS
            scores[is_later] -= max(overlap, 0)
    return scores


def _blended(query: Query, candidates: Candidates) -> Floats:
    """The network knows little of how far to trust a few bad meals, so it is told: a list departs
    from a stranger's only as far as the user's best experience warrants.
    """
    model = query.model

    def scores_for(user: UserState) -> Floats:
        features = ranking_features(model, user, candidates.items)
        return model.blend.score(features, candidates.overall, candidates.utility)

    scores, trust = scores_for(query.user), _best_experience(query.user.signals)
    if trust < 1:
        return trust * scores + (1 - trust) * scores_for(model.cold_start_user())
    return scores


@finite_kernel
def _best_experience(signals: Floats) -> float:
    """The largest weight, or 1 for a user who has rated nothing."""
    best, has_rated = 0.0, False
    for row in range(len(signals)):
        best = max(best, signals[row, Signal.WEIGHT])
        has_rated |= signals[row, Signal.OVERALL] != UNRATED
    return best if has_rated else 1.0


BLEND = Method(
    _score,
    "The default: would the user go, and be glad of it?",
    _candidates,
)
