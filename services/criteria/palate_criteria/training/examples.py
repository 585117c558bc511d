"""Lists of candidates from the validation splits, with what each user went on to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.ndcg import TOP, ndcg_of_hits
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.splits import Split
from palate_criteria.ranking.features.build import FEATURE_COUNT
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.retrieval import likelihoods
from palate_criteria.ranking.top_k import top_k
from palate_criteria.training.network import Lists

_LISTS = 20_000
# Some users' histories are hidden, so that the network also learns what to offer a new user.
_COLD_START_EVERY = 25

# The last axis of `outcomes`.
_POSITIVE, _RATED, _POOR = 0, 1, 2


@dataclass(frozen=True)
class Examples:
    """Lists to learn from, with the predicted `overall` ratings and the real `outcomes`.

    Each list also has its user, and the count of all their positive held-out rows.
    """

    lists: Lists
    overall: Floats
    outcomes: Bools
    users: Ints
    positive_counts: Ints

    def top(self, scores: Floats) -> Bools:
        """The outcomes of each list's best-scored candidates, best first."""
        order = np.argsort(-scores, axis=1, kind="stable")[:, :TOP]
        return np.take_along_axis(self.outcomes, order[:, :, None], 1)

    def ndcg(self, top: Bools) -> Floats:
        return ndcg_of_hits(top[:, :, _POSITIVE], self.positive_counts)

    def poor_share(self, top: Bools) -> float:
        """The share of the rated top items that were rated poorly, smoothed so it is never 0."""
        return float((top[:, :, _POOR].sum() + 1) / (top[:, :, _RATED].sum() + 2))


class _Case(NamedTuple):
    """A user, and for each of their held-out items its outcomes and its weight as a hit."""

    model: Recommender
    user: int
    items: Ints
    outcomes: Bools
    hits: Floats


def examples_of(splits: list[Split], models: list[Recommender], seed: int) -> Examples:
    random, most = np.random.default_rng(seed), _LISTS // len(splits)
    cases = [
        case
        for split, model in zip(splits, models, strict=True)
        for case in _cases(model, split.held, most, random)
    ]
    item_count = splits[0].train.item_count
    shape = len(cases), min(models[0].config.candidates, item_count)
    features = np.zeros((*shape, FEATURE_COUNT), np.float32)
    hits, overall = np.zeros((2, *shape), np.float32)
    padding, outcomes = np.ones(shape, bool), np.zeros((*shape, 3), bool)
    for at, case in enumerate(cases):
        model, targets, allowed = case.model, case.model.history.targets, np.ones(item_count, bool)
        allowed[targets.items[targets.rows_of(case.user)]] = False
        cold_start = at % _COLD_START_EVERY == _COLD_START_EVERY - 1
        user = model.cold_start_user() if cold_start else model.user_state(case.user)
        items = top_k(
            likelihoods(user.items, user.signals, model.retrieval_inputs), allowed, shape[1]
        )
        filled, is_held = slice(len(items)), items[:, None] == case.items
        features[at, filled] = model.features(user, items).T
        overall[at, filled] = model.predict(user, items)[:, 0]
        hits[at, filled] = is_held @ case.hits
        outcomes[at, filled] = is_held @ case.outcomes
        padding[at, filled] = False
    users = np.array([case.user for case in cases], int)
    positive_counts = np.array([case.outcomes[:, _POSITIVE].sum() for case in cases], int)
    lists = Lists(features, hits, padding)
    return Examples(lists, overall, outcomes, users, positive_counts)


def _cases(
    model: Recommender, held: Feedback, most: int, random: np.random.Generator
) -> Iterator[_Case]:
    outcomes = np.column_stack([held.positive, held.kinds == Kind.RATING, held.poor])
    # Squared, so that a visit that was regretted is hardly a hit.
    weights = model.interaction_weights.weights(held) ** 2
    for user in random.permutation(np.unique(held.users[held.positive]))[:most].tolist():
        rows = held.rows_of(user)
        # A user with many hits tells more than one with few, but must not drown the others.
        hits = weights[rows] / np.sqrt(weights[rows].sum())
        yield _Case(model, user, held.items[rows], outcomes[rows], hits)
