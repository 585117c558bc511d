"""EASE (Steck, 2019) on who went where: B = I − P / diag(P), with P = (XᵀX + λI)⁻¹."""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from palate.arrays import Arrays, Floats, Ints
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.tuning import Scorer, best_setting
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.query import Candidates, Method, Query

# The inverse is cubic in the items, so a larger catalogue keeps its most visited ones.
_MOST_ITEMS = 2_000
_L2S = np.geomspace(3, 10_000, 12).tolist()
# Just enough to break ties, as among a new user's items.
_POPULARITY_WEIGHT = 1e-12


def ease(most_items: int = _MOST_ITEMS) -> Method:
    return Method(
        "A linear model of who went where, however they rated it",
        _score,
        _causes,
        fit=partial(_fit, most_items=most_items),
        is_relative=True,
    )


def _fit(feedback: Feedback, seed: int, earlier: Arrays, most_items: int) -> Arrays:
    def scorer(train: Feedback, l2: float) -> Scorer:
        targets = train.targets
        state = _solve(targets, l2, most_items)
        popularity = np.bincount(targets.items, minlength=targets.item_count)

        def score(user: int, items: Ints) -> Floats:
            return _scores(state, targets.items[targets.rows_of(user)], popularity)[items]

        return score

    l2 = float(earlier["l2"]) if "l2" in earlier else best_setting(feedback, seed, _L2S, scorer)
    return _solve(feedback.targets, l2, most_items)


def _solve(ratings: Ratings, l2: float, most_items: int) -> Arrays:
    """Fit EASE: `weights` is B among the `items` kept, and `rows` each item's row in it, or −1."""
    popularity = np.bincount(ratings.items, minlength=ratings.item_count)
    kept = np.sort(np.argsort(-popularity, kind="stable")[:most_items])
    rated = ratings.matrix()[:, kept]
    gram = (rated.T @ rated).toarray(order="F")
    gram[np.diag_indices_from(gram)] += l2
    cholesky, _ = lapack.spotrf(gram, overwrite_a=True)
    triangle = lapack.spotri(cholesky, overwrite_c=True)[0].T
    diagonal = triangle.diagonal().copy()
    weights = np.ascontiguousarray(triangle + triangle.T)
    weights /= -diagonal
    np.fill_diagonal(weights, 0)
    rows = np.full(ratings.item_count, -1)
    rows[kept] = np.arange(len(kept))
    return {"items": kept, "rows": rows, "weights": weights, "l2": np.asarray(l2)}


def _scores(state: Arrays, rated: Ints, popularity: Floats | Ints) -> Floats:
    """A score for every item."""
    rows = state["rows"][rated]
    scores = _POPULARITY_WEIGHT * popularity.astype(np.float64)
    scores[state["items"]] += state["weights"][rows[rows >= 0]].sum(0)
    return scores


def _target_rows(query: Query) -> Ints:
    """The user's rows that are targets, of items that training saw."""
    user = query.user
    is_target = user.signals[:, Signal.KIND] >= query.model.history.target_from
    return np.flatnonzero(is_target & (user.items < len(query.request.state["rows"])))


def _score(query: Query, candidates: Candidates) -> Floats:
    popularity = query.model.stats.table[:, Stat.POPULARITY]
    return _scores(query.request.state, query.user.items[_target_rows(query)], popularity)[
        candidates.items
    ]


def _causes(query: Query, shown: Candidates) -> Causes:
    causes, state = Causes.only(Cause.POPULARITY, len(shown.items)), query.request.state
    rows = _target_rows(query)
    rows = rows[state["rows"][query.user.items[rows]] >= 0]
    slots = np.flatnonzero(np.isin(shown.items, state["items"]))
    if len(rows) and len(slots):
        pairs = np.ix_(state["rows"][query.user.items[rows]], state["rows"][shown.items[slots]])
        links = state["weights"][pairs]
        causes.gains[slots, Cause.HISTORY] = links.max(0) > 0
        causes.rows[slots] = rows[links.argmax(0)]
    return causes
