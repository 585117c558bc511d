"""Fitting how a diner's visits to a place, and their age, predict a return."""

import numpy as np
from scipy.optimize import minimize

from palate.arrays import Floats, Ints, even_sample
from palate_criteria.data.feedback import BEEN, Feedback, Kind
from palate_criteria.data.splits import Split
from palate_criteria.ranking.model import USUAL_RETURN_WEIGHTS, Recommender
from palate_criteria.ranking.returning import return_features, rivals

_USERS_A_SPLIT = 1_000
_FEWEST_RETURNS = 50
_L2 = 10.0
# More visits and later ones always count for something.
_BOUNDS = [(None, None), (0.5, None), (None, -0.1), (None, None)]


def fit_return_weights(
    feedback: Feedback, splits: list[Split], models: list[Recommender]
) -> Floats:
    """The weights of a softmax in which each of a user's places competes with their `rivals`."""
    merged = feedback.merged
    if not splits[0].by_time or (merged.visits > 1).sum() < _FEWEST_RETURNS:
        return USUAL_RETURN_WEIGHTS
    tables, returns, outings = [], [], []
    # A rating, or a visit after its booking, is no second outing.
    meals = feedback.take(np.isin(feedback.kinds, [BEEN, Kind.VISIT]))
    for (train, held, _), model in zip(splits, models, strict=True):
        end = held.dates.max(initial=-np.inf)
        until_then = meals.take(meals.dates <= end).merged
        users = np.intersect1d(train.targets.users, meals.users[meals.dates > train.dates.max()])
        for user in users[even_sample(len(users), _USERS_A_SPLIT)].tolist():
            state, rows = model.user_state(user), until_then.rows_of(user)
            visits = np.zeros(feedback.item_count)
            visits[until_then.items[rows]] = until_then.visits[rows]
            before = model.history.visits[model.history.rows_of(user)][state.has_been]
            # The root, so that one diner who comes every day does not decide.
            again = np.sqrt((visits[state.been_to] - before).clip(0))
            tables.append(return_features(model, state.signals[state.has_been]))
            returns.append(again)
            outings.append(again.sum() + np.sqrt(visits[rivals(model, state)]).sum())
    if not tables:
        return USUAL_RETURN_WEIGHTS
    cases = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    return _fit(np.vstack(tables), cases, np.concatenate(returns), np.array(outings))


def _fit(features: Floats, cases: Ints, returns: Floats, outings: Floats) -> Floats:
    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, shift = features @ weights, weights - USUAL_RETURN_WEIGHTS
        totals = 1 + np.bincount(cases, np.exp(logits), len(outings))
        errors = np.exp(logits) * (outings / totals)[cases] - returns
        total = outings @ np.log(totals) - returns @ logits + _L2 * shift @ shift / 2
        return total, errors @ features + _L2 * shift

    return np.asarray(minimize(loss, USUAL_RETURN_WEIGHTS, jac=True, bounds=_BOUNDS).x)
