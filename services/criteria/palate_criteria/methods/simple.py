"""Methods that rank every allowed item by one number."""

from collections.abc import Callable

import numpy as np

from palate.arrays import Floats
from palate_criteria.components.item_stats import Stat
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.query import Candidates, Method, Query
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod


def _by(cause: Cause) -> Callable[[Query, Candidates], Causes]:
    return lambda _, shown: Causes.only(cause, len(shown.items))


def _likes(query: Query, candidates: Candidates) -> Floats:
    return np.asarray(query.model.stats.table[candidates.items, Stat.POSITIVES])


MOST_LIKED = Method(
    "The same for everyone: the most likes and unrated visits", _likes, _by(Cause.POPULARITY)
)
PREDICTED_RATING = Method(
    "The predicted overall rating",
    lambda _, candidates: candidates.overall,
    _by(Cause.LIKING),
    needs="ratings",
)

_UTILITIES: dict[UtilityMethod, str] = {
    "ubm": "How near the predicted criteria are to the user's expectations",
    "pem": "ubm, with a penalty for falling over or under them",
    "pem+": "pem, with penalties for each cluster of users",
    "pemc": "Rises with each criterion, and falls faster below what the user is used to",
}


def by_utility(name: UtilityMethod) -> Method:
    return Method(
        _UTILITIES[name],
        lambda _, candidates: candidates.utility,
        _by(Cause.CRITERIA),
        utility=name,
        needs="criteria",
        takes_weights=name == DEFAULT_UTILITY,
    )
