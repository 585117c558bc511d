"""Methods for the other shelves of a home page: the user's own places, trending, and new."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.methods.blend import BLEND
from palate_criteria.ranking.adjustments import for_the_moment
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.query import Candidates, Method, Query
from palate_criteria.ranking.returning import return_odds
from palate_criteria.ranking.selection import likeliest

AGAIN = Method(
    "The user's own places, by how likely a return is",
    lambda query, found: return_odds(query.model, query.user, found.items),
    lambda _, shown: Causes.only(Cause.RETURN, len(shown.items)),
    adjustments=[for_the_moment],
    gives_log_odds=True,
    among="visited",
)

NEW = BLEND._replace(
    about="Places that the site has lately added, by the default's score", among="new"
)


def _retrieve_trending(query: Query, size: int) -> Ints:
    return likeliest(query, query.model.stats.lately, size)


def _score_trending(query: Query, found: Candidates) -> Floats:
    return np.log(query.model.stats.lately[found.items], dtype=float)


def _causes_of_trending(_: Query, shown: Candidates) -> Causes:
    causes = Causes.only(Cause.POPULARITY, len(shown.items))
    causes.gains[:, Cause.TREND] = 1
    return causes


TRENDING = Method(
    "The most guests lately, whoever asks",
    _score_trending,
    _causes_of_trending,
    _retrieve_trending,
    adjustments=[for_the_moment],
    gives_log_odds=True,
)
