"""The whole criteria model. Training, evaluation and serving all score through it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Arrays, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import ItemStats, Stat
from palate_criteria.components.low_rank import LowRank
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.feedback import BEEN, Feedback, Kind
from palate_criteria.data.interaction_weights import InteractionWeights, Signal
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings, sums_by
from palate_criteria.ranking.network import Blend
from palate_criteria.utility.clusters import nearest, user_embeddings_of
from palate_criteria.utility.expectations import RatedLists, anchors_of, shifted, usual_levels
from palate_criteria.utility.formula import (
    ANCHORED,
    DEFAULT_UTILITY,
    OVER,
    UNDER,
    UtilityMethod,
    UtilityModel,
    UtilityTerms,
    utility_terms,
)
from palate_criteria.utility.preferences import StatedPreferences

# In company, how much each will enjoy it counts for more than where each would go alone.
ENJOYMENT_IN_COMPANY = 16

FEWEST_RATINGS = 5
_FOLD_IN_FOLDS = 5
# A tenth of a point on 1–5, which is the least that a page shows.
_LEAST_MARGIN = 0.025
_NO_ITEMS, _NO_SIGNALS = np.zeros(0, np.int32), np.zeros((0, len(Signal)), np.float32)


class UtilityParams(NamedTuple):
    """What one user expects, under one utility method."""

    expectation: Floats
    cluster: int
    penalties: Floats
    manhattan: bool
    monotone: bool
    preferences: StatedPreferences | None = None

    def with_preferences(self, preferences: StatedPreferences) -> Self:
        """Stated levels replace the learned ones, criterion by criterion."""
        expectation = np.where(np.isnan(preferences.levels), self.expectation, preferences.levels)
        return self._replace(expectation=expectation, preferences=preferences)

    def terms(self, predicted: Floats) -> UtilityTerms:
        if self.preferences and (self.preferences.weights != 1).any():
            predicted = predicted.copy()
            predicted[:, 1:] += (predicted[:, 1:] - self.expectation) * (
                self.preferences.weights - 1
            )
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


class FeatureInputs(NamedTuple):
    """The parts of a model that features come from, as kernels take them."""

    neighbours: Ints
    weights: Floats
    stats: Floats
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


class RetrievalInputs(NamedTuple):
    """The parts of a model that candidates come from, as kernels take them."""

    prior: Floats
    discounts: Floats
    neighbours: Ints
    weights: Floats
    is_placed: bool
    axes: Floats
    tags: Ints
    tag_shares: Floats
    tag_starts: Ints
    tagged: Ints


@dataclass(frozen=True)
class Recommender:
    """`history` has a row for each user and item in training. Without `follows_items`, the totals
    and biases of trained items stay as they are, since `history` lacks what went into them.
    """

    history: Feedback
    interaction_weights: InteractionWeights
    places: Places
    mf: BiasedMF
    item_knn: ItemKNN
    low_rank: LowRank
    stats: ItemStats
    blend: Blend
    utilities: dict[UtilityMethod, UtilityModel]
    method_states: Mapping[str, Arrays] = field(default_factory=dict)
    follows_items: bool = True
    usual_bias: float = math.nan

    def __post_init__(self) -> None:
        if math.isnan(self.usual_bias):  # as trained, whatever changes later
            object.__setattr__(self, "usual_bias", usual_bias(self.stats, self.mf.item_bias))

    @cached_property
    def has_ratings(self) -> bool:
        return bool((self.history.kinds == Kind.RATING).any())

    @cached_property
    def sources(self) -> FeatureInputs:
        knn, stats, places = self.item_knn, self.stats, self.places
        return FeatureInputs(
            neighbours=knn.neighbours,
            weights=knn.weights,
            stats=stats.table,
            smoothed_popularity=stats.smoothed_popularity,
            liked_shares=stats.liked_shares,
            shortfalls=stats.shortfalls,
            has_time=bool(len(self.interaction_weights.clock)),
            trend_scales=stats.trend_scales,
            vectors=self.low_rank.vectors,
            scales=self.low_rank.scales,
            has_details=places.has_details,
            points=places.points,
            tags=places.tags,
            tag_shares=places.tag_shares,
            prices=places.prices,
        )

    @cached_property
    def retrieval_inputs(self) -> RetrievalInputs:
        places = self.places
        tag_starts, tagged = places.items_by_tag
        return RetrievalInputs(
            prior=self.stats.prior,
            discounts=self.stats.discounts,
            neighbours=self.item_knn.neighbours,
            weights=self.item_knn.weights,
            # A model of an older format has learned nothing of places.
            is_placed=places.has_details and self.follows_items,
            axes=places.axes,
            tags=places.tags,
            tag_shares=places.tag_shares,
            tag_starts=tag_starts,
            tagged=tagged,
        )

    @cached_property
    def odds_in_company(self) -> Floats:
        """What each further member multiplies an item's odds by, going by a stranger's rating."""
        mf, heads = self.mf, len(self.mf.mean)
        overall = (mf.item_bias @ mf.pooling[heads : 2 * heads, 0] + mf.mean[0]).clip(0, 1)
        return np.asarray(np.exp(ENJOYMENT_IN_COMPANY * (overall - 1)))

    @cached_property
    def rating_sums(self) -> Floats:
        """For each trained item, `rating_shares` summed."""
        history = self.history
        return sums_by(history.items, self.rating_shares(history), history.item_count)

    def rating_shares(self, rows: Feedback) -> Floats:
        """(rows, 2 · heads): whether each head was rated, then the rating in deviations."""
        scores = (rows.values - self.mf.mean) / self.mf.deviation
        is_rated = ~np.isnan(scores)
        return np.concatenate([is_rated, np.where(is_rated, scores, 0)], axis=1)

    @cached_property
    def _signals(self) -> Floats:
        return self.interaction_weights.signals(self.history)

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
        model = self.utilities[method]
        cluster = model.largest_cluster
        if method not in self._cold_starts:
            bias = np.zeros(self.mf.user_bias.shape[1:], np.float32)
            factors = np.zeros(self.mf.user_factors.shape[1:], np.float32)
            params = _utility_params(model, shifted(model.priors, model.shifts)[cluster], cluster)
            self._cold_starts[method] = UserState(_NO_ITEMS, _NO_SIGNALS, bias, factors, params)
        return self._cold_starts[method]

    @cached_property
    def _cold_starts(self) -> dict[UtilityMethod, UserState]:
        return {}

    def fold_in(self, rows: Feedback, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        """User 0, from their merged rows alone."""
        model, own = self.utilities[method], rows.ratings
        is_known = own.items < len(self.mf.item_factors)
        known = own if is_known.all() else own.take(is_known)
        bias, factors = self.mf.fold_in(own.items, own.values)
        cluster = 0
        if len(model.centres) > 1:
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
        return UserState(
            rows.items, self.interaction_weights.signals(rows), bias, factors, utility_params
        )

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
        stats = replace(self.stats, table=change(self.stats.table))
        return replace(self, places=self.places.with_rows(change), mf=mf, stats=stats)

    def predict(self, user_state: UserState, items: Ints) -> Floats:
        return self.mf.predict(user_state.bias, user_state.factors, items)

    def margins(self, items: Ints) -> Floats:
        """How far a prediction must be from an expectation for the gap to be real: the standard
        error of the item's bias. (items, criteria), and 0 in a model of an older format.
        """
        margins = _margins(items, self.stats.table, self.mf.deviation, self.mf.item_l2)
        return margins if self.follows_items else 0 * margins


def usual_bias(stats: ItemStats, item_bias: Floats) -> float:
    is_judged = stats.table[:, Stat.RATINGS] >= FEWEST_RATINGS
    return float(np.median(item_bias[is_judged, 0])) if is_judged.any() else 0.0


def _utility_params(model: UtilityModel, expectation: Floats, cluster: int) -> UtilityParams:
    penalties = model.penalties[cluster]
    return UtilityParams(expectation, cluster, penalties, model.manhattan, model.monotone)


@finite_kernel
def _margins(items: Ints, stats: Floats, deviation: Floats, item_l2: float) -> Floats:
    margins = np.empty((len(items), len(deviation) - 1), np.float32)
    for slot, item in enumerate(items):
        root = math.sqrt(stats[item, Stat.RATINGS] + item_l2)
        for criterion in range(len(deviation) - 1):
            margins[slot, criterion] = max(deviation[1 + criterion] / root, _LEAST_MARGIN)
    return margins


@finite_kernel
def _been_to(items: Ints, signals: Floats) -> Ints:
    found, count = np.empty_like(items), 0
    for row, item in enumerate(items):
        found[count] = item
        count += int(signals[row, Signal.KIND]) >= BEEN
    return found[:count]
