"""Choosing the strength of variety that lists get by default."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from palate.arrays import even_sample
from palate.progress import Watch
from palate_criteria.data.feedback import Kind
from palate_criteria.data.splits import Split
from palate_criteria.ranking.model import Recommender
from palate_criteria.training.gate import served_lists
from palate_criteria.training.measures import Yardstick

_STRENGTHS = np.linspace(0, 1, 11).round(1).tolist()
_USERS = 3_000
# In a smaller catalogue, any ten cards are a good part of all that there is.
_FEWEST_ITEMS = 200

_MOST_HEAD_SHARE, _MOST_COMMONEST, _LEAST_OWN_KIND = 0.52, 0.43, 0.57
# The share of NDCG that variety may cost. A bestseller that the user would only have visited
# anyway is a smaller loss than one that they went on to rate well.
_COST_IN_VISITS, _COST_IN_RATINGS = 0.2, 0.02


class _Outcome(NamedTuple):
    ndcg: float
    poor_share: float
    is_within_bounds: bool
    commonest: float


def tune_variety(splits: list[Split], models: list[Recommender], watch: Watch) -> float:
    """The least strength that makes lists personal enough, or else the most that is affordable.

    Lists that need any at all must also stop showing one place to most users.
    """
    train = splits[0].train
    if train.item_count < _FEWEST_ITEMS:
        return 0.0
    rated = float(np.mean(train.targets.kinds == Kind.RATING))
    cost = rated * _COST_IN_RATINGS + (1 - rated) * _COST_IN_VISITS
    yardsticks = [Yardstick(train, held, models[0].places) for train, held, _ in splits]
    plain = found = _judge(yardsticks, models, 0.0)
    chosen = 0.0
    if plain.is_within_bounds:
        return chosen
    for strength in watch(_STRENGTHS[1:], "Choosing the variety"):
        if found.is_within_bounds and found.commonest <= _MOST_COMMONEST:
            continue
        found = _judge(yardsticks, models, strength)
        if found.ndcg < (1 - cost) * plain.ndcg or found.poor_share > plain.poor_share:
            break
        chosen = strength
    return chosen


def _judge(yardsticks: list[Yardstick], models: list[Recommender], strength: float) -> _Outcome:
    cases, commonest = defaultdict(list), []
    for yardstick, model in zip(yardsticks, models, strict=True):
        users = np.intersect1d(yardstick.held.users, yardstick.train.users)
        users = users[even_sample(len(users), _USERS // len(models))].tolist()
        shown = np.zeros(yardstick.train.item_count)
        lists = served_lists(model, users, strength)
        for user, ranking in zip(users, lists, strict=True):
            shown[ranking.shown.items] += 1 / len(users)
            for measure, value in yardstick.of(user, ranking.shown.items).items():
                cases[measure].append(value)
        commonest.append(shown.max())
    means = {measure: float(np.mean(values)) for measure, values in cases.items()}
    is_within_bounds = (
        means.get("head_share", 0) <= _MOST_HEAD_SHARE
        and means.get("own_kind", 1) >= _LEAST_OWN_KIND
    )
    poor_share = sum(cases["poor"]) / max(sum(cases["rated"]), 1)
    return _Outcome(means.get("ndcg", 0), poor_share, is_within_bounds, float(np.mean(commonest)))
