"""Choosing a ranking method's setting on validation splits of its own training data."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from palate.arrays import Bools, Floats, Ints, even_sample
from palate.ndcg import ndcg
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.splits import FOLDS, VALIDATION_ROWS, validation_splits

# From a user and some items to the items' scores.
Scorer = Callable[[int, Ints], Floats]
Setting = TypeVar("Setting")

_TUNING_ROWS = 5_000
_TUNING_USERS = 3_000


@dataclass(frozen=True)
class Folds:
    """Random folds, for models that predict ratings."""

    ratings: Ratings
    seed: int

    def held_out(self) -> Iterator[Bools]:
        labels = self.ratings.folds(FOLDS, self.seed)
        return (labels == fold for fold in range(FOLDS))

    def validating(self, rows: int = VALIDATION_ROWS) -> list[Bools]:
        """Masks of the folds to validate on: all five for little data, and one for much."""
        wanted = math.ceil(rows * FOLDS / len(self.ratings))
        return list(self.held_out())[:wanted]


def best_setting(
    feedback: Feedback,
    seed: int,
    settings: Iterable[Setting],
    build: Callable[[Feedback, Setting], Scorer],
) -> Setting:
    """The setting with the best catalogue NDCG on the validation splits."""
    splits = validation_splits(feedback, seed, _TUNING_ROWS)

    def merit(setting: Setting) -> float:
        total = 0.0
        for train, held, _ in splits:
            score, users = build(train, setting), np.unique(held.users[held.positive])
            for user in users[even_sample(len(users), _TUNING_USERS)].tolist():
                items, hits = catalogue_case(train.targets, held, user)
                total += ndcg(score(user, items), hits)
        return total

    return max(settings, key=merit)


def catalogue_case(met: Ratings, held: Feedback, user: int) -> tuple[Ints, Floats]:
    """The items that the user has not `met`, and 1 for each that is a positive in `held`."""
    unmet, hits = np.ones(met.item_count, bool), np.zeros(met.item_count)
    unmet[met.items[met.rows_of(user)]] = False
    rows = held.rows_of(user)
    hits[held.items[rows]] = held.positive[rows]
    return np.flatnonzero(unmet).astype(np.int32), hits[unmet]
