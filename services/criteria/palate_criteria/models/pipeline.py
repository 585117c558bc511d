"""Ranking, for serving and evaluation alike: query → candidates → scores → top n."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from palate.arrays import Arrays, Bools, Floats, Ints
from palate_criteria.models.feedback import Feedback
from palate_criteria.models.recommender import Recommender, UserState
from palate_criteria.models.utility import DEFAULT_UTILITY, UtilityMethod

# What the data must hold for a method to mean anything.
Need = Literal["ratings", "criteria", "dates"]


class Query(NamedTuple):
    """`allowed` is every filter's mask in one. At least `size` items are wanted.

    `state` is what the method's own `fit` returned. With `is_chosen`, the caller picked the
    allowed items, and each is scored on an equal footing.
    """

    model: Recommender
    user: UserState
    allowed: Bools
    size: int
    state: Arrays
    is_chosen: bool = False


class Candidates(NamedTuple):
    """`predicted` is (items, 1 + criteria), with the overall rating first."""

    items: Ints
    predicted: Floats
    utility: Floats

    @property
    def overall(self) -> Floats:
        return self.predicted[:, 0]


def every_allowed(query: Query) -> Ints:
    return np.flatnonzero(query.allowed).astype(np.int32)


class Method(NamedTuple):
    """A way to rank. `fit` takes feedback and a seed, and its arrays are stored with the model.

    Candidates include items added since training, numbered after those that `fit` saw.
    """

    score: Callable[[Query, Candidates], Floats]
    about: str
    candidates: Callable[[Query], Ints] = every_allowed
    utility: UtilityMethod = DEFAULT_UTILITY
    fit: Callable[[Feedback, int], Arrays] | None = None
    needs: Need | None = None


def score_candidates(method: Method, query: Query) -> tuple[Candidates, Floats]:
    items = method.candidates(query)
    predicted = query.model.predict(query.user, items)
    candidates = Candidates(items, predicted, query.user.utility_params.utility(predicted))
    return candidates, method.score(query, candidates)


def top_n(scores: Floats, items: Ints, ids: list[str], limit: int) -> Ints:
    """The places of the best scores, best first. Ties break by the items' ids."""
    order = (-scores).argsort()
    leading = scores[order[: limit + 1]].tolist()
    if len(set(leading)) < len(leading):
        contenders = np.flatnonzero(scores >= leading[-1]).tolist()
        order = np.array(sorted(contenders, key=lambda at: (-scores[at], ids[items[at]])))
    return order[:limit]
