"""Holding feedback out: the latest of it where it has dates, and otherwise folds at random."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate_criteria.data.feedback import UNDATED, Feedback

FOLDS = 5
VALIDATION_ROWS = 20_000

# Shares of the targets, oldest first, at which one period ends and the next begins.
_TEST_PERIOD = (0.8, 1.0)
_GATE_SHARE = 0.1
_VALIDATION_PERIODS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
# Rows that were all sent on one day are dated by their arrival, which says nothing.
_SHORTEST_SPAN_SECONDS = 2 * 24 * 3600
_FEWEST_RETURNING_USERS = 20
_FEWEST_TO_HOLD_OUT = 50


class Split(NamedTuple):
    """Rows to train on, and the `held` targets that are new to their users."""

    train: Feedback
    held: Feedback
    by_time: bool


class GateSplit(NamedTuple):
    """A split for the release gate, with a mask of the rows that settings may be tuned on."""

    train: Feedback
    held: Feedback
    by_time: bool
    tunable: Bools


def evaluation_splits(feedback: Feedback, seed: int) -> list[Split]:
    by_time = list(_by_time(feedback, _TEST_PERIOD, feedback))
    return by_time if _are_sound(by_time) else list(_at_random(feedback, seed))


def validation_splits(
    feedback: Feedback, seed: int, rows: int = VALIDATION_ROWS, usable: Bools | None = None
) -> list[Split]:
    """As many splits as it takes to judge well: five for little data, and fewer for much.

    They hold only the `usable` rows, but their periods are those of all the feedback.
    """
    part = feedback if usable is None else feedback.take(usable)
    wanted = _wanted(feedback, rows)
    by_time = _validation_periods(part, feedback, wanted)
    return by_time or list(islice(_at_random(part, seed), wanted))


def _wanted(feedback: Feedback, rows: int) -> int:
    """The number of folds that hold this many targets."""
    return math.ceil(rows * FOLDS / len(feedback.targets))


def _validation_periods(part: Feedback, whole: Feedback, folds: int) -> list[Split]:
    """Splits by time, or none if too few users return. A period holds half as much as a fold."""
    splits = list(islice(_by_time(part, _VALIDATION_PERIODS, whole), 2 * folds))
    return splits if _are_sound(splits) else []


def gate_split(
    feedback: Feedback,
    seed: int,
    hashes: tuple[Ints, Ints] | None = None,
    not_before: float = UNDATED,
) -> GateSplit:
    """A tenth of the targets for the release gate, picked by the `hashes` of users' and items' ids.

    So as the data grows, no row that an earlier tuning saw is held out. With dates they are half of
    the users' rows in the latest fifth, and after `not_before`. Tuning needs the other half, to
    learn what moves lists now.
    """
    users, items = feedback.users, feedback.items
    if hashes:
        users, items = hashes[0][users], hashes[1][items]
    if by_time := bool(_validation_periods(feedback, feedback, _wanted(feedback, VALIDATION_ROWS))):
        dates = feedback.dates[feedback.is_target]
        start = max(float(np.quantile(dates, 1 - 2 * _GATE_SHARE, method="lower")), not_before)
        is_earlier = feedback.dates <= start
        is_held = ~is_earlier & (_uniform(users, users) < 1 / 2)
    else:
        is_held = _uniform(users, items) < _GATE_SHARE
        is_held &= len(feedback.targets) >= _FEWEST_TO_HOLD_OUT
        is_earlier = ~is_held & ~_echoes(feedback, is_held)
    tunable = ~is_held if by_time else is_earlier
    return GateSplit(*_split(feedback, is_earlier, is_held, by_time), tunable)


def _uniform(users: Ints, items: Ints) -> Floats:
    """A fixed number from 0 to 1 for each pair, by the mixing function of SplitMix64."""
    bits = users.astype(np.uint64) << np.uint64(32) | items.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray(bits / 2.0**64)


def _by_time(feedback: Feedback, shares: tuple[float, ...], whole: Feedback) -> Iterator[Split]:
    """A split for each period of `whole`, the latest first. Undated rows count as the oldest."""
    dates = whole.dates[whole.is_target]
    cuts = np.quantile(dates, shares, method="lower")
    dated = dates[dates > UNDATED]
    if not len(dated) or np.ptp(np.quantile(dated, [0.1, 0.9])) < _SHORTEST_SPAN_SECONDS:
        return
    for start, end in reversed(list(pairwise(cuts))):
        if UNDATED < start < end:
            earlier = feedback.dates <= start
            yield _split(feedback, earlier, ~earlier & (feedback.dates <= end), by_time=True)


def _at_random(feedback: Feedback, seed: int) -> Iterator[Split]:
    """A split for each random fold. All of a pair's rows go together."""
    pairs = feedback.merged
    labels = pairs.folds(FOLDS, seed)[np.searchsorted(pairs.pairs, feedback.pairs)]
    for fold in range(FOLDS):
        is_held = labels == fold
        yield _split(feedback, ~is_held & ~_echoes(feedback, is_held), is_held, by_time=False)


def _echoes(feedback: Feedback, is_held: Bools) -> Bools:
    """A mask of the views and the like after a held-out target, whose lists knew of it."""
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
