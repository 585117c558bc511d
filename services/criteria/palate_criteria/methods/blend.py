"""The default: a few likely candidates, scored on their features, rating and utility."""

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.explain.attribution import blend_causes
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.features.build import ranking_features
from palate_criteria.ranking.features.columns import Feature
from palate_criteria.ranking.model import ENJOYMENT_IN_COMPANY
from palate_criteria.ranking.pipeline import Candidates, Method, Query
from palate_criteria.ranking.retrieval import likeliest, likeliest_together

_REGRETS = [Feature.REGRET, Feature.TAG_REGRET]


def _candidates(query: Query, size: int) -> Ints:
    if len(query.company) > 1:
        return likeliest_together(query.model, query.company, query.allowed, size)
    return likeliest(query.model, query.user, query.allowed, size)


def _score(query: Query, candidates: Candidates) -> Floats:
    """The network knows little of how far to trust a few bad meals, so it is told: a list departs
    from a stranger's only as far as the user's best experience warrants.
    """
    model, predictions = query.model, (candidates.overall, candidates.utility)
    scores = model.blend.score(candidates.features, *predictions)
    if (trust := _best_experience(query.user.signals)) < 1:
        features = ranking_features(model, model.cold_start_user(), candidates.items)
        features[:, _REGRETS] = candidates.features[:, _REGRETS]
        scores = trust * scores + (1 - trust) * model.blend.score(features, *predictions)
    if len(query.company) > 1:
        scores += ENJOYMENT_IN_COMPANY * (1 - 1 / len(query.company)) * candidates.overall
    if preferences := query.user.utility_params.preferences:
        scores += preferences.gains(candidates.predicted[:, 1:]).sum(1)
    return scores


def _causes(query: Query, shown: Candidates) -> Causes:
    model, user = query.model, query.user
    causes = blend_causes(model, user, shown.items, shown.features, shown.overall)
    # Utility is 1 where each expectation is just met.
    causes.gains[:, Cause.CRITERIA] = model.blend.utility_weight * (shown.utility - 1)
    if preferences := user.utility_params.preferences:
        gains = preferences.gains(shown.predicted[:, 1:]) - preferences.gains(model.mf.mean[1:])
        causes.gains[:, Cause.CRITERIA] += gains.sum(1)
    return causes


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
    _causes,
    "The default: would the user go, and be glad of it?",
    _candidates,
    ranking_features,
    takes_weights=True,
    is_relative=True,
)
