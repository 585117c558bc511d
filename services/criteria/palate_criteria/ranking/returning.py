"""How likely a user is to go back to one of their own places."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.retrieval import likelihoods
from palate_criteria.ranking.top_k import top_k
from palate_criteria.ranking.user import UserState


def return_features(model: Recommender, signals: Floats) -> Floats:
    """A row for each of a user's places: 1, and logs of its visits, its age and all their visits.

    Its age runs to the user's latest visit anywhere, so a list does not drift with the clock.
    """
    config, visits, days = model.config, signals[:, Signal.VISITS], signals[:, Signal.DAY]
    ages = (days.max(initial=0) - days).clip(max=config.oldest_return_days)
    table = np.empty((len(signals), 4))
    table[:, 0], table[:, 3] = np.e, visits.sum()
    table[:, 1], table[:, 2] = visits, 1 + ages / config.return_days
    return np.asarray(np.log(table))


def return_odds(model: Recommender, user: UserState, items: Ints) -> Floats:
    """The log odds of a return to each item, which the user has been to, against the `rivals`."""
    config, has_been = model.config, user.has_been
    signals, been_to = user.signals[has_been], user.items[has_been]
    overall = signals[:, Signal.OVERALL]
    liking = np.where(overall == UNRATED, 0, overall - model.history.liked_from)
    odds = return_features(model, signals) @ model.return_weights
    odds += config.return_rating_weight * liking
    odds -= config.return_regret_weight * signals[:, Signal.REGRET]
    order = been_to.argsort()
    return np.asarray(odds[order[been_to.searchsorted(items, sorter=order)]])


def rivals(model: Recommender, user: UserState) -> Ints:
    """The user's few likeliest new places, whatever the request's filters."""
    odds = likelihoods(user.items, user.signals, model.retrieval_inputs)
    is_new = np.ones(len(odds), bool)
    is_new[user.been_to] = False
    return top_k(odds, is_new, model.config.return_rivals)
