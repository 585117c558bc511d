"""Holding feedback out: the latest of it where it has dates, and otherwise folds at random."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools
from palate_criteria.data.feedback import UNDATED, Feedback

FOLDS = 5
VALIDATION_ROWS = 20_000

# Shares of the goals, oldest first, at which one period ends and the next begins.
_TEST_PERIOD = (0.8, 1.0)
_VALIDATION_PERIODS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
# Rows that were all sent on one day are dated by their arrival, which says nothing.
_SHORTEST_SPAN_SECONDS = 2 * 24 * 3600
_FEWEST_RETURNING_USERS = 20


class Split(NamedTuple):
    """`held` has a row for each later goal that was no goal of that user's in `train`."""

    train: Feedback
    held: Feedback
    by_time: bool


def evaluation_splits(feedback: Feedback, seed: int) -> list[Split]:
    by_time = list(_by_time(feedback, _TEST_PERIOD))
    return by_time if _are_sound(by_time) else list(_at_random(feedback, seed))


def validation_splits(feedback: Feedback, seed: int, rows: int = VALIDATION_ROWS) -> list[Split]:
    """As many as it takes to judge well: five for little data, and fewer for much."""
    wanted = math.ceil(rows * FOLDS / len(feedback.targets))
    # A period holds half as much as a fold.
    by_time = list(islice(_by_time(feedback, _VALIDATION_PERIODS), 2 * wanted))
    return by_time if _are_sound(by_time) else list(islice(_at_random(feedback, seed), wanted))


def _by_time(feedback: Feedback, shares: tuple[float, ...]) -> Iterator[Split]:
    """The latest period first. Undated rows count as the oldest."""
    dates = feedback.dates[feedback.is_target]
    cuts = np.quantile(dates, shares, method="lower")
    dated = dates[dates > UNDATED]
    if not len(dated) or np.ptp(np.quantile(dated, [0.1, 0.9])) < _SHORTEST_SPAN_SECONDS:
        return
    for start, end in reversed(list(pairwise(cuts))):
        if UNDATED < start < end:
            earlier = feedback.dates <= start
            yield _split(feedback, earlier, ~earlier & (feedback.dates <= end), by_time=True)


def _at_random(feedback: Feedback, seed: int) -> Iterator[Split]:
    """All of a pair's rows go together."""
    pairs = feedback.merged
    labels = pairs.folds(FOLDS, seed)[np.searchsorted(pairs.pairs, feedback.pairs)]
    for fold in range(FOLDS):
        is_held = labels == fold
        yield _split(feedback, ~is_held & ~_echoes(feedback, is_held), is_held, by_time=False)


def _echoes(feedback: Feedback, is_held: Bools) -> Bools:
    """Views and the like that follow a held-out goal. They came from lists that knew of it."""
    targets = feedback.take(is_held & feedback.is_target)
    first_held = np.full(feedback.user_count, np.inf)
    np.minimum.at(first_held, targets.users, targets.dates)
    return np.asarray(~feedback.is_target & (feedback.dates > first_held[feedback.users]))


def _split(feedback: Feedback, earlier: Bools, later: Bools, by_time: bool) -> Split:
    train, held = feedback.take(earlier), feedback.take(later).targets
    return Split(train, held.take(~np.isin(held.pairs, train.targets.pairs)), by_time)


def _are_sound(splits: list[Split]) -> bool:
    returning = (
        np.intersect1d(held.users[held.positive], train.users) for train, held, _ in splits
    )
    return sum(map(len, returning)) >= _FEWEST_RETURNING_USERS
