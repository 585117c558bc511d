"""The whole criteria model. Training, evaluation and serving all score through it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Arrays, Bools, Floats, Ints, pack, unpack
from palate_criteria.models.biased_mf import BiasedMF
from palate_criteria.models.blend import SHORTLIST, Blend
from palate_criteria.models.clusters import nearest, places_of
from palate_criteria.models.expectations import ANCHORED, RatedLists, anchors_of, shifted
from palate_criteria.models.interest import Interest
from palate_criteria.models.ratings import Ratings
from palate_criteria.models.utility import (
    DEFAULT_UTILITY,
    UTILITY_METHODS,
    UtilityMethod,
    UtilityModel,
    appraise,
)

RankingMethod = Literal["blend", "most-liked", "mf", "ubm", "pem", "pem+", "pemc"]

_FOLD_IN_FOLDS = 5


class Outlook(NamedTuple):
    """What one user expects, under one utility method."""

    expectation: Floats
    cluster: int
    penalties: Floats
    manhattan: bool

    def appraise(self, predicted: Floats) -> Floats:
        return appraise(self.expectation, predicted[:, 1:], self.penalties, self.manhattan)


class Diner(NamedTuple):
    """One user's part of the model. `rated` holds only the items that training knew."""

    rated: Ints
    overall: Floats
    bias: Floats
    factors: Floats
    outlook: Outlook


class Ranking(NamedTuple):
    """Unsorted candidates, with their predicted ratings and `appraise`'s four rows."""

    items: Ints
    scores: Floats
    predicted: Floats
    appraisal: Floats


class NewItem(NamedTuple):
    bias: Floats
    counts: tuple[float, float, float]


@dataclass(frozen=True)
class History:
    """The training ratings that interest needs: each user's items and overall ratings."""

    starts: Ints
    items: Ints
    overall: Floats
    liked_from: float

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        return cls(ratings.starts, ratings.items, ratings.overall.copy(), ratings.liked_from)


@dataclass(frozen=True)
class Recommender:
    history: History
    mf: BiasedMF
    interest: Interest
    blend: Blend
    utilities: dict[UtilityMethod, UtilityModel]

    def diner(self, user: int, method: UtilityMethod = DEFAULT_UTILITY) -> Diner:
        first, end = self.history.starts[user : user + 2].tolist()
        if first == end:
            return self.stranger(method)
        model = self.utilities[method]
        return Diner(
            self.history.items[first:end],
            self.history.overall[first:end],
            self.mf.user_bias[user],
            self.mf.user_factors[user],
            _outlook(model, model.expectations[user], int(model.clusters[user])),
        )

    def stranger(self, method: UtilityMethod = DEFAULT_UTILITY) -> Diner:
        return self._strangers[method]

    @cached_property
    def _strangers(self) -> dict[UtilityMethod, Diner]:
        nothing = np.zeros(0, np.int32), np.zeros(0, np.float32)
        bias, factors = self.mf.fold_in(nothing[0], np.zeros((0, len(self.mf.mean)), np.float32))
        return {
            method: Diner(
                *nothing,
                bias,
                factors,
                _outlook(model, shifted(model.priors, model.shifts)[at], at),
            )
            for method, model in self.utilities.items()
            for at in [model.largest_cluster]
        }

    def fold_in(
        self, items: Ints, values: Floats, method: UtilityMethod = DEFAULT_UTILITY
    ) -> Diner:
        """A user from their ratings alone. Items that training did not know come last."""
        model, count = self.utilities[method], len(self.mf.item_factors)
        own = Ratings(np.zeros_like(items), items, values, 1, count, self.history.liked_from)
        known = own.take(items < count)
        bias, factors = self.mf.fold_in(items, values)
        cluster = int(nearest(places_of(factors[None]), model.centres)[0])
        expectations = shifted(anchors_of(own, model.priors[cluster]), model.shifts[[cluster]])
        if model.pull < ANCHORED and len(known) > 1:
            lists = RatedLists.of(known, self._out_of_fold(known), model.manhattan)
            over, under = model.penalties[cluster, :2].tolist()
            expectations = lists.refine(expectations, np.array([over - under]), model.pull)
        outlook = _outlook(model, expectations[0], cluster)
        return Diner(known.items, known.overall.copy(), bias, factors, outlook)

    def _out_of_fold(self, own: Ratings) -> Floats:
        predicted = np.empty_like(own.values)
        folds = np.arange(len(own)) % _FOLD_IN_FOLDS
        for fold in np.unique(folds):
            rest = own.take(folds != fold)
            taste = self.mf.fold_in(rest.items, rest.values)
            predicted[folds == fold] = self.mf.predict(*taste, own.items[folds == fold])
        return predicted

    def new_item(self, values: Floats) -> NewItem:
        """An item from its ratings alone."""
        likes = (values[:, 0] >= self.history.liked_from - 1e-6).sum()
        ratings, _, light = self._count_totals
        counts = len(values), float(likes), len(values) * light / ratings
        return NewItem(self.mf.new_item_bias(values), counts)

    @cached_property
    def _count_totals(self) -> list[float]:
        return [float(total) for total in self.interest.counts.sum(1)]

    def with_items(self, new: list[NewItem]) -> Self:
        if not new:
            return self
        bias = np.vstack([self.mf.item_bias, [item.bias for item in new]])
        counts = np.array([item.counts for item in new], np.float32).T
        counts = np.ascontiguousarray(np.hstack([self.interest.counts, counts]))
        return replace(
            self,
            mf=replace(self.mf, item_bias=bias),
            interest=replace(self.interest, counts=counts),
        )

    def predict(self, diner: Diner, items: Ints) -> Floats:
        return self.mf.predict(diner.bias, diner.factors, items)

    def rank(
        self, diner: Diner, allowed: Bools, size: int, method: RankingMethod = "blend"
    ) -> Ranking:
        """Scores for the allowed, unrated items: at least the `size` most promising."""
        if method == "blend":
            size = max(size, SHORTLIST)
            items, signals = self.interest.shortlist(diner.rated, diner.overall, allowed, size)
        else:
            items = np.setdiff1d(np.flatnonzero(allowed), diner.rated, True).astype(np.int32)
        predicted = self.predict(diner, items)
        appraisal = diner.outlook.appraise(predicted)
        if method == "blend":
            scores = self.blend.score(signals, predicted[:, 0], appraisal[0])
        elif method == "most-liked":
            scores = self.interest.counts[1, items]
        else:
            scores = predicted[:, 0] if method == "mf" else appraisal[0]
        return Ranking(items, scores, predicted, appraisal)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = {name: getattr(self, name) for name in _PARTS}
        parts |= {_stored_name(method): model for method, model in self.utilities.items()}
        return {k: array for name, part in parts.items() for k, array in pack(name, part).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts: dict[str, Any] = {name: unpack(name, kind, arrays) for name, kind in _PARTS.items()}
        utilities = {m: unpack(_stored_name(m), UtilityModel, arrays) for m in UTILITY_METHODS}
        return cls(**parts, utilities=utilities)


_PARTS: dict[str, type[Any]] = {
    "history": History,
    "mf": BiasedMF,
    "interest": Interest,
    "blend": Blend,
}


def _stored_name(method: UtilityMethod) -> str:
    return method.replace("+", "_plus")


def _outlook(model: UtilityModel, expectation: Floats, cluster: int) -> Outlook:
    return Outlook(expectation, cluster, model.penalties[cluster], model.manhattan)
