"""Judging methods on held-out feedback, under both protocols."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from palate.arrays import Floats, even_sample
from palate.errors import BadInput
from palate.ndcg import DISCOUNTS, TOP, ndcg
from palate.progress import progress
from palate.statistics import Estimate, estimate, terms_of_ratio
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.splits import evaluation_splits
from palate_criteria.data.tuning import Scorer, catalogue_case
from palate_criteria.evaluation.fold import Evaluated, Fold
from palate_criteria.evaluation.tradeoff import COMPARED, tradeoff
from palate_criteria.ranking.top_k import top_k
from palate_criteria.training.fit import TrainOptions
from palate_criteria.training.measures import Yardstick
from palate_criteria.utility.formula import UTILITY_METHODS, compare_rows

FEWEST_ROWS = 50
# Each case ranks the whole catalogue, so large data is judged on an even sample of users.
_USERS_A_FOLD = 6_000


@dataclass
class Outcome:
    """Evaluation results. `cases[method, measure]` lists (user, value), in one order for all.

    `tradeoff[method]` has, for each case, the head share and NDCG at each strength of variety.
    """

    cases: dict[tuple[str, str], list[tuple[int, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    coverage: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    commonest: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    tradeoff: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))
    by_time: bool = False
    errors: list[Floats] = field(default_factory=list)
    sides: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))
    expectations: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))
    penalties: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))
    settings: list[dict[str, Any]] = field(default_factory=list)

    def estimate(self, method: str, measure: str, against: str | None = None) -> Estimate:
        users, values = self._values(method, measure)
        if against:
            values = values - self._values(against, measure)[1]
        return estimate(values, users)

    def _values(self, method: str, measure: str) -> tuple[Floats, Floats]:
        if measure == "poor_share":
            users, poor = self._values(method, "poor")
            return users, terms_of_ratio(poor, self._values(method, "rated")[1])
        users, values = np.array(self.cases[method, measure]).reshape(-1, 2).T
        return users, values


def outer_folds(
    feedback: Feedback, places: Places, options: TrainOptions
) -> Iterator[tuple[Fold, Feedback]]:
    if (count := len(feedback.targets)) < FEWEST_ROWS:
        raise BadInput(f"evaluation needs {FEWEST_ROWS} ratings or visits; there are {count}")
    for train, held, by_time in evaluation_splits(feedback, options.seed):
        # A later period is judged on the users who were there before it.
        known = held.take(np.isin(held.users, train.users)) if by_time else held
        yield Fold(train, places, options, by_time), known


def cross_validate(
    feedback: Feedback,
    places: Places,
    methods: Mapping[str, Evaluated],
    options: TrainOptions,
    discounts: Floats = DISCOUNTS,
    with_tradeoff: bool = False,
) -> Outcome:
    outcome = Outcome()
    for number, (fold, held) in enumerate(outer_folds(feedback, places, options), 1):
        if number == 1:
            outcome.by_time, methods = fold.by_time, _possible(methods, fold)
        yardstick = Yardstick(fold.feedback, held, places)
        for name in progress(methods, f"Fold {number}", len(methods)):
            score, shown = methods[name].build(fold), np.zeros(feedback.item_count)
            for measure, user, value in judge(score, yardstick, shown, discounts):
                outcome.cases[name, measure].append((user, value))
            outcome.coverage[name].append(float(np.mean(shown > 0)))
            outcome.commonest[name].append(float(shown.max()))
            if with_tradeoff and name in COMPARED:
                outcome.tradeoff[name] += tradeoff(fold.fitted.model, name, score, yardstick)
        _describe(outcome, fold, held.ratings)
    return outcome


def _possible(methods: Mapping[str, Evaluated], fold: Fold) -> Mapping[str, Evaluated]:
    possible = {name: method for name, method in methods.items() if fold.has(method.needs)}
    if not possible:
        name, method = next(iter(methods.items()))
        raise BadInput(f"the method {name} needs {method.needs}, which this data lacks")
    return possible


def judge(
    score: Scorer, yardstick: Yardstick, shown: Floats, discounts: Floats = DISCOUNTS
) -> Iterator[tuple[str, int, float]]:
    """Yield (measure, user, value) for held-out users, and add up each item's share of lists."""
    train, held, users = yardstick.train, yardstick.held, np.unique(yardstick.held.users)
    users = users[even_sample(len(users), _USERS_A_FOLD)]
    for user in users.tolist():
        items, hits = catalogue_case(train.targets, held, user)
        scores = score(user, items).astype(np.float64)
        top = top_k(scores, np.ones(len(items), bool), TOP)
        top = top[np.argsort(-scores[top], kind="stable")]
        shown[items[top]] += 1 / len(users)
        for measure, value in yardstick.of(user, items[top]).items():
            if measure != "ndcg":  # which follows, with the discounts that were asked for
                yield measure, user, value
        if hits.any():
            achieved = ndcg(scores, hits, discounts)
            yield "ndcg", user, achieved
            yield "precision", user, hits[top].sum() / TOP
            yield "recall", user, hits[top].sum() / hits.sum()
            if train.item_count - len(items) == 1:
                yield "ndcg_after_one", user, achieved
        rows = np.arange(*held.starts[user : user + 2])
        rated = rows[held.kinds[rows] == Kind.RATING]
        gains = held.overall[rated]
        if len(gains) > 1 and gains.any():
            yield "among_rated", user, ndcg(score(user, held.items[rated]), gains, discounts)


def _describe(outcome: Outcome, fold: Fold, held: Ratings) -> None:
    outcome.settings.append(fold.fitted.record)
    if not (fold.has("ratings") and len(held)):
        return
    model = fold.fitted.model
    predicted = model.mf.combine(model.mf.terms(held.users, held.items))
    outcome.errors.append(predicted - held.values)
    for method in UTILITY_METHODS if fold.has("criteria") else ():
        utility = model.utilities[method]
        expectations = utility.expectations[held.users]
        _, sides = compare_rows(expectations, predicted[:, 1:], utility.manhattan)
        outcome.sides[method].append(sides)
        outcome.expectations[method].append(utility.expectations[np.diff(fold.train.starts) > 0])
        outcome.penalties[method].append(utility.penalties)
