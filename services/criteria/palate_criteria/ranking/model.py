"""The whole criteria model."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Arrays, Floats, Ints
from palate_criteria.components.crowds import Crowds
from palate_criteria.components.ignored_views import IgnoredViews
from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import ItemStats, Stat
from palate_criteria.components.low_rank import LowRank
from palate_criteria.components.mf import BiasedMF
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.interaction_weights import InteractionWeights, Signal
from palate_criteria.data.places import Places
from palate_criteria.ranking.features.build import feature_table
from palate_criteria.ranking.features.columns import FeatureInputs
from palate_criteria.ranking.network import Network
from palate_criteria.ranking.retrieval import RetrievalInputs
from palate_criteria.ranking.user import UserState
from palate_criteria.ranking.variety import VarietyInputs
from palate_criteria.utility.expectations import shifted
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod, UtilityModel
from palate_criteria.utility.preferences import UtilityParams

# Where there are too few returns to learn from.
USUAL_RETURN_WEIGHTS = np.array([-1.0, 1.3, -0.5, 0.0])

_NO_ITEMS, _NO_SIGNALS = np.zeros(0, np.int32), np.zeros((0, len(Signal)), np.float32)


@dataclass(frozen=True)
class Recommender:
    """The whole model that lists are ranked from. `history` has a row for each trained pair.

    `rating_sums` has `mf.contributions` summed for each trained item, so that its bias can follow
    later ratings. `usual_bias` is the median item's as trained. `variety` is the default strength
    of re-ranking, and `return_weights` go with `returning.return_features`.
    """

    config: RankerConfig
    history: Feedback
    interaction_weights: InteractionWeights
    places: Places
    mf: BiasedMF
    rating_sums: Floats
    item_knn: ItemKNN
    low_rank: LowRank
    stats: ItemStats
    crowds: Crowds
    ignored: IgnoredViews
    network: Network
    variety: float
    return_weights: Floats
    utilities: dict[UtilityMethod, UtilityModel]
    method_states: Mapping[str, Arrays] = field(default_factory=dict)
    usual_bias: float = math.nan

    def __post_init__(self) -> None:
        if math.isnan(self.usual_bias):
            is_judged = self.stats.table[:, Stat.RATINGS] >= self.config.fewest_ratings
            biases = self.mf.item_bias[is_judged, 0]
            object.__setattr__(self, "usual_bias", float(np.median(biases)) if len(biases) else 0.0)

    @cached_property
    def has_ratings(self) -> bool:
        return bool((self.history.kinds == Kind.RATING).any())

    @cached_property
    def retrieval_inputs(self) -> RetrievalInputs:
        return RetrievalInputs.of(self.config, self.stats, self.item_knn, self.places)

    @cached_property
    def feature_inputs(self) -> FeatureInputs:
        stats, places = self.stats, self.places
        return FeatureInputs(
            config=self.config.packed,
            neighbours=self.item_knn.neighbours,
            weights=self.item_knn.weights,
            vectors=self.low_rank.vectors,
            scales=self.low_rank.scales,
            cosines=self.low_rank.cosines,
            lengths=self.low_rank.lengths,
            cohesions=self.low_rank.cohesions,
            stats=stats.table,
            total_popularity=stats.smoothed_popularity,
            usual_popularity=(stats.usual_popularity + 1) / stats.smoothed_popularity,
            liked_shares=stats.liked_shares,
            usual_liked_share=stats.liked_share,
            shortfalls=stats.shortfalls,
            has_time=bool(len(self.interaction_weights.clock)),
            trend_scales=stats.trend_scales,
            trained_trends=stats.trained_trends,
            has_details=places.has_details,
            points=places.points,
            tags=places.tags,
            tag_shares=places.tag_shares,
            prices=places.prices,
        )

    @cached_property
    def variety_inputs(self) -> VarietyInputs:
        places, chains = self.places, self.places.chains
        of_items = self.crowds.fame, places.kinds, *places.items_by_tag, chains.codes
        return VarietyInputs(self.config.packed, *of_items, len(chains.known))

    @cached_property
    def odds_in_company(self) -> Floats:
        """What each further member multiplies an item's odds by, going by a stranger's rating."""
        mf, heads = self.mf, len(self.mf.mean)
        overall = (mf.item_bias @ mf.pooling[heads : 2 * heads, 0] + mf.mean[0]).clip(0, 1)
        return np.asarray(np.exp(self.config.enjoyment_in_company * (overall - 1)))

    @cached_property
    def _signals(self) -> Floats:
        return self.interaction_weights.signals(self.history)

    @cached_property
    def _cold_starts(self) -> dict[UtilityMethod, UserState]:
        return {}

    def user_state(self, user: int, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        first, end = self.history.starts[user : user + 2].tolist()
        if first == end:
            return self.cold_start_user(method)._replace(ignored=self.ignored.by(user))
        model = self.utilities[method]
        return UserState(
            self.history.items[first:end],
            self._signals[first:end],
            self.mf.user_bias[user],
            self.mf.user_factors[user],
            UtilityParams.of(model, model.expectations[user], int(model.clusters[user])),
            self.ignored.by(user),
        )

    def cold_start_user(self, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        if method not in self._cold_starts:
            model = self.utilities[method]
            cluster = model.largest_cluster
            bias = np.zeros(self.mf.user_bias.shape[1:], np.float32)
            factors = np.zeros(self.mf.user_factors.shape[1:], np.float32)
            params = UtilityParams.of(model, shifted(model.priors, model.shifts)[cluster], cluster)
            self._cold_starts[method] = UserState(_NO_ITEMS, _NO_SIGNALS, bias, factors, params)
        return self._cold_starts[method]

    def predict(self, user: UserState, items: Ints) -> Floats:
        return self.mf.predict(user.bias, user.factors, items)

    def features(self, user: UserState, items: Ints) -> Floats:
        return feature_table(user.items, user.signals, items, self.feature_inputs)

    def with_item_rows(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """A copy with `change` applied to each array that has a row for every item."""
        mf = replace(self.mf, item_bias=change(self.mf.item_bias))
        stats = replace(self.stats, table=change(self.stats.table))
        return replace(self, places=self.places.with_rows(change), mf=mf, stats=stats)
