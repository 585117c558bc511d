"""Ranking, for serving and evaluation alike: query → candidates → scores → top n → causes."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from palate.arrays import Arrays, Bools, Floats, Ints
from palate_criteria.data.feedback import Feedback
from palate_criteria.ranking.causes import Causes
from palate_criteria.ranking.model import Recommender, UserState
from palate_criteria.ranking.retrieval import CANDIDATES
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod

# What the data must hold for a method to mean anything.
Need = Literal["ratings", "criteria", "dates"]

_TIER_GROWTH = 10
_BETWEEN_TIERS = 1e-3


class Query(NamedTuple):
    """`allowed` is every filter's mask in one. At least `size` items are wanted.

    `state` is what the method's own `fit` returned. With `is_chosen`, the caller picked the
    allowed items, and each is scored on an equal footing. `company` is all who go together.
    """

    model: Recommender
    user: UserState
    allowed: Bools
    size: int
    state: Arrays
    is_chosen: bool = False
    company: Sequence[UserState] = ()


class Candidates(NamedTuple):
    """`predicted` is (items, 1 + criteria), with the overall rating first."""

    items: Ints
    predicted: Floats
    utility: Floats
    features: Floats

    @property
    def overall(self) -> Floats:
        return self.predicted[:, 0].copy()  # kernels then meet one layout

    def take(self, rows: Ints) -> "Candidates":
        items, predicted, utility, features = self
        return Candidates(
            items[rows], predicted.take(rows, 0), utility[rows], features.take(rows, 0)
        )


def every_allowed(query: Query, _size: int) -> Ints:
    return np.flatnonzero(query.allowed).astype(np.int32)


def _no_features(_model: Recommender, _user: UserState, items: Ints) -> Floats:
    return np.empty((len(items), 0), np.float32)


class Method(NamedTuple):
    """A way to rank. `fit` takes feedback, a seed and any earlier state whose settings it may keep.
    Its arrays are stored with the model.

    `candidates` gives at least that many items, in ascending order. They include items added
    since training, numbered after those that `fit` saw. Where a method `is_relative`, two users'
    scores cannot be compared.
    """

    score: Callable[[Query, Candidates], Floats]
    causes: Callable[[Query, Candidates], Causes]
    about: str
    candidates: Callable[[Query, int], Ints] = every_allowed
    features: Callable[[Recommender, UserState, Ints], Floats] = _no_features
    utility: UtilityMethod = DEFAULT_UTILITY
    fit: Callable[[Feedback, int, Arrays], Arrays] | None = None
    needs: Need | None = None
    takes_weights: bool = False
    is_relative: bool = False


def scored(method: Method, query: Query, items: Ints) -> tuple[Candidates, Floats]:
    model, user = query.model, query.user
    predicted = model.predict(user, items)
    utility = user.utility_params.utility(predicted)
    candidates = Candidates(items, predicted, utility, method.features(model, user, items))
    return candidates, method.score(query, candidates)


def first_candidates(method: Method, query: Query) -> Ints:
    choose = every_allowed if query.is_chosen else method.candidates
    return choose(query, CANDIDATES)


def first_tier(method: Method, query: Query) -> tuple[Candidates, Floats]:
    return scored(method, query, first_candidates(method, query))


def score_candidates(method: Method, query: Query) -> tuple[Candidates, Floats]:
    """A long list goes on in ever wider tiers of candidates, so that its start never changes."""
    (candidates, scores), size = first_tier(method, query), CANDIDATES
    while len(scores) < query.size and len(scores) < np.count_nonzero(query.allowed):
        size *= _TIER_GROWTH
        items = np.setdiff1d(method.candidates(query, size), candidates.items)
        later, lower = scored(method, query, items)
        overlap = lower.max(initial=-np.inf) - scores.min() + _BETWEEN_TIERS
        candidates = Candidates._make(map(np.concatenate, zip(candidates, later, strict=True)))
        scores = np.concatenate([scores, lower - max(overlap, 0)])
    return candidates, scores


def most_scored(method: Method | None, size: int, item_count: int) -> int:
    """The most items that a list of `size` scores. With no `method`, it is one that retrieves."""
    if method and method.candidates is every_allowed:
        return item_count
    tier = CANDIDATES
    while tier < size:
        tier *= _TIER_GROWTH
    return min(tier, item_count)


def top_n(scores: Floats, items: Ints, ids: list[str], limit: int) -> Ints:
    """The places of the best scores, best first. Ties break by the items' ids."""
    order = (-scores).argsort()
    leading = scores[order[: limit + 1]].tolist()
    if len(set(leading)) < len(leading):
        contenders = np.flatnonzero(scores >= leading[-1]).tolist()
        order = np.array(sorted(contenders, key=lambda at: (-scores[at], ids[items[at]])))
    return order[:limit]
