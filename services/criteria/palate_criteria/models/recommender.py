"""The whole criteria model. Training, evaluation and serving all score through it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Arrays, Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.models.biased_mf import BiasedMF
from palate_criteria.models.blend import Blend
from palate_criteria.models.clusters import nearest, user_embeddings_of
from palate_criteria.models.expectations import RatedLists, anchors_of, shifted, usual_levels
from palate_criteria.models.feedback import BEEN, Feedback, Kind
from palate_criteria.models.item_knn import ItemKNN
from palate_criteria.models.item_totals import ItemTotals, Total
from palate_criteria.models.low_rank import LowRank
from palate_criteria.models.places import Places
from palate_criteria.models.ratings import Ratings, sums_by
from palate_criteria.models.standing import standing_of
from palate_criteria.models.utility import (
    ANCHORED,
    DEFAULT_UTILITY,
    OVER,
    UNDER,
    UtilityMethod,
    UtilityModel,
    UtilityTerms,
    utility_terms,
)
from palate_criteria.models.weighing import Signal, Weighing
from palate_criteria.models.wishes import Wishes

_FOLD_IN_FOLDS = 5
# A tenth of a point on 1–5, which is the least that a page shows.
_LEAST_MARGIN = 0.025


class UtilityParams(NamedTuple):
    """What one user expects, under one utility method."""

    expectation: Floats
    cluster: int
    penalties: Floats
    manhattan: bool
    monotone: bool
    wishes: Wishes | None = None

    def with_wishes(self, wishes: Wishes) -> Self:
        """Stated levels replace the learned ones, criterion by criterion."""
        expectation = np.where(np.isnan(wishes.levels), self.expectation, wishes.levels)
        return self._replace(expectation=expectation, wishes=wishes)

    def terms(self, predicted: Floats) -> UtilityTerms:
        if self.wishes and (self.wishes.weights != 1).any():
            predicted = predicted.copy()
            predicted[:, 1:] += (predicted[:, 1:] - self.expectation) * (self.wishes.weights - 1)
        formula = self.penalties, self.manhattan, self.monotone
        return UtilityTerms(*utility_terms(self.expectation, predicted[:, 1:], *formula))

    def utility(self, predicted: Floats) -> Floats:
        """0 where there are no criteria."""
        return self.terms(predicted).utility if len(self.expectation) else np.zeros(len(predicted))


class UserState(NamedTuple):
    """One user's part of the model. `signals` is (items, Signal)."""

    items: Ints
    signals: Floats
    bias: Floats
    factors: Floats
    utility_params: UtilityParams

    @property
    def been_to(self) -> Ints:
        return _been_to(self.items, self.signals)


class Sources(NamedTuple):
    """The parts of a model that features come from, as kernels take them."""

    neighbours: Ints
    weights: Floats
    totals: Floats
    smoothed_popularity: float
    liked_shares: Floats
    shortfalls: Floats
    has_time: bool
    trend_scales: Floats
    vectors: Floats
    scales: Floats
    has_details: bool
    points: Floats
    tags: Ints
    tag_shares: Floats
    prices: Floats


@dataclass(frozen=True)
class Recommender:
    """`history` has a row for each user and item in training. Without `follows_items`, the totals
    and biases of trained items stay as they are, since `history` lacks what went into them.
    """

    history: Feedback
    weighing: Weighing
    places: Places
    mf: BiasedMF
    item_knn: ItemKNN
    low_rank: LowRank
    totals: ItemTotals
    blend: Blend
    utilities: dict[UtilityMethod, UtilityModel]
    method_states: Mapping[str, Arrays] = field(default_factory=dict)
    follows_items: bool = True

    @cached_property
    def has_ratings(self) -> bool:
        return bool((self.history.kinds == Kind.RATING).any())

    @cached_property
    def sources(self) -> Sources:
        knn, totals, places = self.item_knn, self.totals, self.places
        return Sources(
            neighbours=knn.neighbours,
            weights=knn.weights,
            totals=totals.table,
            smoothed_popularity=totals.smoothed_popularity,
            liked_shares=totals.liked_shares,
            shortfalls=totals.shortfalls,
            has_time=bool(len(self.weighing.clock)),
            trend_scales=totals.trend_scales,
            vectors=self.low_rank.vectors,
            scales=self.low_rank.scales,
            has_details=places.has_details,
            points=places.points,
            tags=places.tags,
            tag_shares=places.tag_shares,
            prices=places.prices,
        )

    @cached_property
    def standing(self) -> Bools:
        return standing_of(self.totals, self.mf.item_bias[:, 0])

    @cached_property
    def rating_sums(self) -> Floats:
        """For each trained item, `rating_shares` summed."""
        history = self.history
        return sums_by(history.items, self.rating_shares(history), history.item_count)

    def rating_shares(self, rows: Feedback) -> Floats:
        """(rows, 2 · heads): whether each head was rated, then the rating in deviations."""
        scores = (rows.values - self.mf.mean) / self.mf.deviation
        return np.hstack([~np.isnan(scores), np.nan_to_num(scores)])

    @cached_property
    def _signals(self) -> Floats:
        return self.weighing.signals(self.history)

    def user_state(self, user: int, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        first, end = self.history.starts[user : user + 2].tolist()
        if first == end:
            return self.cold_start_user(method)
        model = self.utilities[method]
        return UserState(
            self.history.items[first:end],
            self._signals[first:end],
            self.mf.user_bias[user],
            self.mf.user_factors[user],
            _utility_params(model, model.expectations[user], int(model.clusters[user])),
        )

    def has_ratings_of(self, user: int, ratings: Ratings) -> bool:
        """Whether these are just the ratings that training saw of the user."""
        seen = self.history.take(self.history.rows_of(user)).ratings
        same_items = np.array_equal(seen.items, ratings.items)
        return same_items and np.array_equal(seen.values, ratings.values, equal_nan=True)

    def cold_start_user(self, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        return self._cold_start_users[method]

    @cached_property
    def _cold_start_users(self) -> dict[UtilityMethod, UserState]:
        nothing = np.zeros(0, np.int32), np.zeros((0, len(Signal)), np.float32)
        bias, factors = self.mf.fold_in(nothing[0], np.zeros((0, len(self.mf.mean)), np.float32))
        users = {}
        for method, model in self.utilities.items():
            cluster = model.largest_cluster
            expectation = shifted(model.priors, model.shifts)[cluster]
            users[method] = UserState(
                *nothing, bias, factors, _utility_params(model, expectation, cluster)
            )
        return users

    def fold_in(self, rows: Feedback, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        """User 0, from their merged rows alone."""
        model, own = self.utilities[method], rows.ratings
        known = own.take(own.items < len(self.mf.item_factors))
        bias, factors = self.mf.fold_in(own.items, own.values)
        cluster = int(nearest(user_embeddings_of(factors[None]), model.centres)[0])
        if model.monotone:
            expectations = usual_levels(self.mf, bias[None], known)
        else:
            expectations = shifted(anchors_of(own, model.priors[cluster]), model.shifts[[cluster]])
        if model.anchor_l2 < ANCHORED and len(known) > 1:
            lists = RatedLists.of(known, self._out_of_fold(known), model.manhattan)
            over, under = model.penalties[cluster, [OVER, UNDER]].tolist()
            expectations = lists.refine(expectations, np.array([over - under]), model.anchor_l2)
        utility_params = _utility_params(model, expectations[0], cluster)
        return UserState(rows.items, self.weighing.signals(rows), bias, factors, utility_params)

    def _out_of_fold(self, own: Ratings) -> Floats:
        predicted = np.empty_like(own.values)
        folds = np.arange(len(own)) % _FOLD_IN_FOLDS
        for fold in np.unique(folds):
            rest = own.take(folds != fold)
            taste = self.mf.fold_in(rest.items, rest.values)
            predicted[folds == fold] = self.mf.predict(*taste, own.items[folds == fold])
        return predicted

    def with_item_rows(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """With `change` applied to each array that has a row for every item, trained or not."""
        mf = replace(self.mf, item_bias=change(self.mf.item_bias))
        totals = replace(self.totals, table=change(self.totals.table))
        return replace(self, places=self.places.with_rows(change), mf=mf, totals=totals)

    def predict(self, user_state: UserState, items: Ints) -> Floats:
        return self.mf.predict(user_state.bias, user_state.factors, items)

    def margins(self, items: Ints) -> Floats:
        """How far a prediction must be from an expectation for the gap to be real: the standard
        error of the item's bias. (items, criteria), and 0 in a model of an older format.
        """
        counts = self.totals.table[items, Total.RATINGS, None]
        errors = self.mf.deviation[1:] / np.sqrt(counts + self.mf.item_l2)
        return np.asarray(np.maximum(errors, _LEAST_MARGIN) * self.follows_items)


def _utility_params(model: UtilityModel, expectation: Floats, cluster: int) -> UtilityParams:
    penalties = model.penalties[cluster]
    return UtilityParams(expectation, cluster, penalties, model.manhattan, model.monotone)


@finite_kernel
def _been_to(items: Ints, signals: Floats) -> Ints:
    found, count = np.empty_like(items), 0
    for row, item in enumerate(items):
        found[count] = item
        count += int(signals[row, Signal.KIND]) >= BEEN
    return found[:count]
