"""Folding in a user whose ratings have changed: solving their part, with the items held still."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.ratings import Ratings
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.user import UserState
from palate_criteria.utility.clusters import nearest, user_embeddings_of
from palate_criteria.utility.expectations import RatedLists, expectations_of
from palate_criteria.utility.formula import ANCHORED, OVER, UNDER, UtilityMethod
from palate_criteria.utility.preferences import UtilityParams


def fold_in(model: Recommender, rows: Feedback, method: UtilityMethod) -> UserState:
    """The state of user 0 of `rows`, which are merged and hold all that they have done."""
    mf, utility, own = model.mf, model.utilities[method], rows.ratings
    is_known = own.items < len(mf.item_factors)
    known = own if is_known.all() else own.take(is_known)
    bias, factors = mf.fold_in(own.items, own.values)
    clusters: Ints = np.zeros(1, np.int32)
    if len(utility.centres) > 1:
        clusters = nearest(user_embeddings_of(factors[None]), utility.centres)
    cluster = clusters.item()
    expectations = expectations_of(utility, mf, bias[None], own, clusters, model.config)
    if utility.anchor_l2 < ANCHORED and len(known) > 1:
        lists = RatedLists.of(known, _out_of_fold(model, known), utility.manhattan, model.config)
        over, under = utility.penalties[cluster, [OVER, UNDER]].tolist()
        expectations = lists.refine(expectations, np.array([over - under]), utility.anchor_l2)
    params = UtilityParams.of(utility, expectations[0], cluster)
    return UserState(rows.items, model.interaction_weights.signals(rows), bias, factors, params)


def has_same_ratings(model: Recommender, user: int, ratings: Ratings) -> bool:
    """Whether these are just the ratings that training saw of the user."""
    seen = model.history.take(model.history.rows_of(user)).ratings
    same_items = np.array_equal(seen.items, ratings.items)
    return same_items and np.array_equal(seen.values, ratings.values, equal_nan=True)


def _out_of_fold(model: Recommender, own: Ratings) -> Floats:
    predicted = np.empty_like(own.values)
    folds = np.arange(len(own)) % model.config.fold_in_folds
    for fold in np.unique(folds):
        rest = own.take(folds != fold)
        taste = model.mf.fold_in(rest.items, rest.values)
        predicted[folds == fold] = model.mf.predict(*taste, own.items[folds == fold])
    return predicted
