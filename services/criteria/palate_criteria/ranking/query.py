"""What goes into the ranker, what passes between its stages, and what a method supplies."""

from collections.abc import Callable, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np

from palate.arrays import Arrays, Bools, Floats, Ints
from palate.limits import USUAL_REACH_KM
from palate.ndcg import TOP
from palate_criteria.data.feedback import Feedback
from palate_criteria.ranking.causes import Causes
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.user import UserState
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod
from palate_criteria.utility.preferences import StatedPreferences

# What the data must hold for a method to mean anything.
Need = Literal["ratings", "criteria", "dates"]


class RankRequest(NamedTuple):
    """One list to rank, for one user or for a party.

    `passing` marks the items that pass the caller's filters. With `is_chosen` the caller named
    those items, and all of them are scored. `state` is what the method's own `fit` returned.
    Ties break by the items' `ids`, or else by their numbers. With `returns`, the places that
    `include_visited` keeps rank by how likely a return is. `near` is a point, as in `Places`.
    """

    model: Recommender
    method: "Method"
    users: Sequence[UserState]
    passing: Bools
    limit: int = TOP
    offset: int = 0
    include_visited: bool = False
    is_chosen: bool = False
    is_party: bool = False
    preferences: StatedPreferences | None = None
    state: Arrays = MappingProxyType({})
    ids: Sequence[Any] | None = None
    explains: bool = False
    returns: bool = False
    variety: float | None = None
    at: datetime | None = None
    near: Floats | None = None
    reach_km: float = USUAL_REACH_KM


class Query(NamedTuple):
    """A request with its history read. `user` stands for all the `members`.

    `variety` is the strength to re-rank with. At 0 there is still fatigue, one branch of a chain
    and a limit on distance, and at None there is none. `lifts` has the moment's factor for each
    item's odds.
    """

    request: RankRequest
    model: Recommender
    user: UserState
    members: Sequence[UserState]
    visited: Ints
    variety: float | None
    lifts: Floats | None
    allowed: Bools

    def are_visited(self, items: Ints) -> Bools:
        is_visited = np.zeros(len(self.allowed), bool)
        is_visited[self.visited] = True
        return is_visited[items]


class Candidates(NamedTuple):
    """The items to score. `predicted` is (items, 1 + criteria), `features` (features, items)."""

    items: Ints
    predicted: Floats
    overall: Floats
    utility: Floats
    features: Floats

    def take(self, rows: Ints) -> "Candidates":
        items, predicted, overall, utility, features = self
        of_each = items[rows], predicted.take(rows, 0), overall[rows], utility[rows]
        return Candidates(*of_each, features.take(rows, 1))


Adjustment = Callable[[Query, Candidates, Floats], Floats]


def every_allowed(query: Query, _size: int) -> Ints:
    return np.flatnonzero(query.allowed).astype(np.int32)


def no_features(_query: Query, items: Ints) -> Floats:
    return np.empty((0, len(items)), np.float32)


class Method(NamedTuple):
    """A way to rank: what it does at each stage of the pipeline.

    `retrieve` gives at least that many items, in ascending order. They include items added since
    training, numbered after the trained ones. `fit` takes feedback, a seed and any earlier state
    whose settings it may keep; its arrays are stored with the model. Where a method `is_relative`,
    two users' scores cannot be compared. Only one that `gives_log_odds` follows the moment, and is
    re-ranked unasked; if it `is_varied`, with the strength that training chose. It may rank only
    `among` the user's own places or the site's new ones.
    """

    about: str
    score: Callable[[Query, Candidates], Floats]
    causes: Callable[[Query, Candidates], Causes]
    retrieve: Callable[[Query, int], Ints] = every_allowed
    features: Callable[[Query, Ints], Floats] = no_features
    adjustments: Sequence[Adjustment] = ()
    utility: UtilityMethod = DEFAULT_UTILITY
    fit: Callable[[Feedback, int, Arrays], Arrays] | None = None
    needs: Need | None = None
    takes_weights: bool = False
    is_relative: bool = False
    gives_log_odds: bool = False
    is_varied: bool = False
    among: Literal["visited", "new"] | None = None
