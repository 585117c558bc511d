"""One list for several users."""

from collections.abc import Sequence

import numpy as np

from palate.answers.criteria import Strategy
from palate.arrays import Floats, Ints
from palate_criteria.ranking.model import UserState
from palate_criteria.ranking.pipeline import Candidates, Method, Query, first_candidates, scored


def as_one(members: Sequence[UserState]) -> UserState:
    """Their mean taste, with no history, so that no reason can tell of one member's."""
    first, params = members[0], [member.utility_params for member in members]
    utility_params = first.utility_params._replace(
        expectation=_mean([own.expectation for own in params]),
        penalties=_mean([own.penalties for own in params]),
    )
    bias = _mean([member.bias for member in members])
    factors = _mean([member.factors for member in members])
    return UserState(first.items[:0], first.signals[:0], bias, factors, utility_params)


def _mean(arrays: list[Floats]) -> Floats:
    return np.asarray(sum(arrays[1:], arrays[0]) / len(arrays))


def for_party(
    method: Method, query: Query, members: Sequence[UserState], strategy: Strategy
) -> Method:
    """The members' mean score, or their lowest. Relative scores count from each one's best."""
    queries = [query._replace(user=member, company=members) for member in members]
    bests = np.zeros((len(members), 1))
    if strategy == "least_misery" and method.is_relative and query.allowed.any():
        for at, own in enumerate(queries):
            favourites = first_candidates(method, own._replace(company=()))
            bests[at] = scored(method, own, favourites)[1].max()

    def candidates(_: Query, size: int) -> Ints:
        return method.candidates(queries[0], size)

    def score(_: Query, found: Candidates) -> Floats:
        scores = np.array([scored(method, own, found.items)[1] for own in queries]) - bests
        return np.asarray(scores.mean(0) if strategy == "mean" else scores.min(0))

    return method._replace(score=score, candidates=candidates)
