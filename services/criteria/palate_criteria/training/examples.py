"""Lists of candidates from the validation splits, with what each user went on to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.ndcg import TOP, ndcg_of_hits
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.splits import Split
from palate_criteria.ranking.features.build import ranking_features
from palate_criteria.ranking.features.columns import FEATURE_COUNT
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.retrieval import CANDIDATES, likeliest
from palate_criteria.ranking.top_k import top_k
from palate_criteria.training.network import Lists

_LISTS = 20_000
# Some users' histories are hidden, so that the blend also learns what to offer a new user.
_COLD_START_EVERY = 25

# The last axis of `outcomes`.
_POSITIVE, _RATED, _POOR = 0, 1, 2


@dataclass(frozen=True)
class Examples:
    """`overall` (lists, length) is predicted, and `outcomes` (lists, length, 3) is what happened.

    For each list there is its user, the count of all their glad goals, and the most-liked NDCG.
    """

    lists: Lists
    overall: Floats
    outcomes: Bools
    users: Ints
    positive_counts: Ints
    most_liked: Floats

    def top(self, scores: Floats) -> Bools:
        """The outcomes of the best-scored, best first."""
        order = np.argsort(-scores, axis=1, kind="stable")[:, :TOP]
        return np.take_along_axis(self.outcomes, order[:, :, None], 1)

    def ndcg(self, top: Bools) -> Floats:
        return ndcg_of_hits(top[:, :, _POSITIVE], self.positive_counts)

    def poor_share(self, top: Bools) -> float:
        """Smoothed, so never 0."""
        return float((top[:, :, _POOR].sum() + 1) / (top[:, :, _RATED].sum() + 2))


class _Case(NamedTuple):
    """A user, and for each of their held-out items its outcomes and its share of their hits."""

    model: Recommender
    user: int
    items: Ints
    outcomes: Bools
    hits: Floats


def examples_of(
    splits: list[Split], models: list[Recommender], seed: int, every: int = 1
) -> Examples:
    """Of the users whose number is a multiple of `every`."""
    random, most = np.random.default_rng(seed), _LISTS // len(splits)
    cases = [
        case
        for split, model in zip(splits, models, strict=True)
        for case in _cases(model, split.held, most, random)
        if case.user % every == 0
    ]
    item_count = splits[0].train.item_count
    shape = len(cases), min(CANDIDATES, item_count)
    features = np.zeros((*shape, FEATURE_COUNT), np.float32)
    hits, overall = np.zeros((2, *shape), np.float32)
    padding, outcomes = np.ones(shape, bool), np.zeros((*shape, 3), bool)
    popular_hits = np.zeros((len(cases), TOP), bool)
    for at, case in enumerate(cases):
        model, targets, allowed = case.model, case.model.history.targets, np.ones(item_count, bool)
        allowed[targets.items[targets.rows_of(case.user)]] = False
        cold_start = at % _COLD_START_EVERY == _COLD_START_EVERY - 1
        user = model.cold_start_user() if cold_start else model.user_state(case.user)
        items = likeliest(model, user, allowed, CANDIDATES)
        filled, is_held = slice(len(items)), items[:, None] == case.items
        features[at, filled] = ranking_features(model, user, items)
        overall[at, filled] = model.predict(user, items)[:, 0]
        hits[at, filled] = is_held @ case.hits
        outcomes[at, filled] = is_held @ case.outcomes
        padding[at, filled] = False
        popular = _most_liked(model, allowed)
        popular_hits[at, : len(popular)] = (popular[:, None] == case.items) @ case.outcomes[
            :, _POSITIVE
        ]
    users = np.array([case.user for case in cases], int)
    positive_counts = np.array([case.outcomes[:, _POSITIVE].sum() for case in cases], int)
    most_liked = ndcg_of_hits(popular_hits, positive_counts)
    lists = Lists(features, hits, padding)
    return Examples(lists, overall, outcomes, users, positive_counts, most_liked)


def _cases(
    model: Recommender, held: Feedback, most: int, random: np.random.Generator
) -> Iterator[_Case]:
    outcomes = np.column_stack([held.positive, held.kinds == Kind.RATING, held.poor])
    # Squared, so that a visit that was regretted is hardly a hit.
    weights = model.interaction_weights.weights(held) ** 2
    for user in random.permutation(np.unique(held.users[held.positive]))[:most].tolist():
        rows = held.rows_of(user)
        hits = weights[rows] / weights[rows].sum()
        yield _Case(model, user, held.items[rows], outcomes[rows], hits)


def _most_liked(model: Recommender, allowed: Bools) -> Ints:
    stats = model.stats.table[:, Stat.POSITIVES].copy()
    best = top_k(stats, allowed, TOP)
    return best[np.argsort(-stats[best], kind="stable")]
