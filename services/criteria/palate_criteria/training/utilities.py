"""Fitting UBM, PEM, PEM+ and PEMC, with their settings chosen on validation."""

import warnings
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from sklearn.cluster import KMeans

from palate.arrays import Bools, Floats, even_sample
from palate.ndcg import ndcg
from palate.progress import Watch
from palate.statistics import wins_by_a_standard_error
from palate_criteria.components.mf import BiasedMF
from palate_criteria.config import RankerConfig
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.tuning import Folds
from palate_criteria.utility.clusters import nearest, user_embeddings_of
from palate_criteria.utility.expectations import (
    RatedLists,
    alternate,
    anchors_of,
    cluster_priors,
    usual_levels,
)
from palate_criteria.utility.formula import (
    ANCHORED,
    OVER,
    UNDER,
    UtilityMethod,
    UtilityModel,
    no_penalties,
    utility_terms,
)
from palate_criteria.utility.penalties import graded_penalties
from palate_criteria.utility.swarm import single_swarm

Optimiser = Literal["alternating", "single-swarm"]

# Simplest first: a later choice must win by a standard error.
_ANCHOR_L2S = (ANCHORED, 3.0, 0.3)
_CLUSTER_COUNTS = (1, 2, 4, 8, 16)
_LABEL_WEIGHTS = (0.1, 1.0)
_USERS_A_CLUSTER = 10
_CLUSTERED_USERS = 20_000
_TUNING_ROWS = 300_000


class UtilitySettings(NamedTuple):
    """A utility method's settings. PEMC fits `label_weight` of the rating, the rest predicted."""

    anchor_l2: float = ANCHORED
    clusters: int = 1
    label_weight: float = _LABEL_WEIGHTS[0]


@dataclass(frozen=True)
class UtilityTrainer:
    """Fits the utility methods. `predicted` has out-of-fold predictions for each rating."""

    ratings: Ratings
    predicted: Floats
    mf: BiasedMF
    manhattan: bool
    seed: int
    config: RankerConfig

    @cached_property
    def lists(self) -> RatedLists:
        return RatedLists.of(self.ratings, self.predicted, self.manhattan, self.config)

    @cached_property
    def user_embeddings(self) -> Floats:
        return user_embeddings_of(self.mf.user_factors)

    def without(self, held: Bools, mf: BiasedMF) -> Self:
        """A trainer on the rows that are not `held`, with users clustered by `mf`."""
        return replace(
            self,
            ratings=self.ratings.take(~held),
            predicted=self.predicted[~held],
            mf=mf,
        )

    def fit(
        self, settings: UtilitySettings, penalised: bool, optimiser: Optimiser = "alternating"
    ) -> UtilityModel:
        centres = self._centres(settings.clusters)
        clusters, count = nearest(self.user_embeddings, centres), len(centres)
        priors = cluster_priors(self.ratings, clusters, count, self.config)
        if optimiser == "single-swarm":
            expectations, differences = single_swarm(
                self.lists, clusters, count, penalised, self.seed
            )
            shifts: Floats = np.zeros(count)
        else:
            anchors = anchors_of(self.ratings, priors[clusters], self.config)
            expectations, differences, shifts = alternate(
                self.lists, anchors, clusters, count, settings.anchor_l2, penalised
            )
        penalties = no_penalties(count, priors.shape[1])
        penalties[:, OVER] += differences / 2
        penalties[:, UNDER] -= differences / 2
        return UtilityModel(
            expectations,
            clusters,
            centres,
            priors,
            shifts,
            penalties,
            settings.anchor_l2,
            self.manhattan,
        )

    def train(
        self, method: UtilityMethod, settings: UtilitySettings, optimiser: Optimiser = "alternating"
    ) -> UtilityModel:
        if method == "pemc":
            return self._graded(settings)
        return self.fit(settings, method != "ubm", optimiser)

    def _graded(self, settings: UtilitySettings) -> UtilityModel:
        centres, label_weight = self._centres(settings.clusters), settings.label_weight
        clusters, count = nearest(self.user_embeddings, centres), len(centres)
        expectations = usual_levels(self.mf, self.mf.user_bias, self.ratings, self.config)
        targets = label_weight * self.ratings.overall + (1 - label_weight) * self.predicted[:, 0]
        lists = replace(self.lists, gains=targets)
        return UtilityModel(
            expectations,
            clusters,
            centres,
            priors=np.tile(self.mf.mean[1:], (count, 1)),
            shifts=np.zeros(count),
            penalties=graded_penalties(lists, expectations, clusters, count),
            anchor_l2=ANCHORED,
            manhattan=self.manhattan,
            monotone=True,
        )

    def _centres(self, count: int) -> Floats:
        user_embeddings = self.user_embeddings[np.diff(self.ratings.starts) > 0]
        count = min(count, len(user_embeddings) // _USERS_A_CLUSTER)
        if count < 2:
            return np.zeros((1, user_embeddings.shape[1]), np.float32)
        with warnings.catch_warnings(action="ignore"):  # identical users are no fault
            means = KMeans(count, n_init=3, random_state=self.seed)
            means.fit(user_embeddings[even_sample(len(user_embeddings), _CLUSTERED_USERS)])
        return np.asarray(means.cluster_centers_, np.float32)


def user_ndcg(model: UtilityModel, lists: RatedLists) -> Floats:
    """NDCG for each user whom `lists` can rank."""
    scores = []
    for user in np.flatnonzero(lists.weights):
        rows = slice(*lists.starts[user : user + 2])
        penalties = model.penalties[model.clusters[user]]
        utility, *_ = utility_terms(
            model.expectations[user],
            lists.criteria[rows],
            penalties,
            model.manhattan,
            model.monotone,
        )
        scores.append(ndcg(utility, lists.gains[rows]))
    return np.array(scores)


def tune_utilities(
    trainer: UtilityTrainer, folds: Folds, fold_models: list[BiasedMF], watch: Watch
) -> dict[UtilityMethod, UtilitySettings]:
    sampled = trainer.ratings.users % (1 + len(trainer.ratings) // _TUNING_ROWS) == 0
    splits = [
        (trainer.without(held | ~sampled, mf), trainer.without(~held | ~sampled, mf).lists)
        for held, mf in zip(folds.validating(), fold_models, strict=True)
    ]

    @cache
    def judge(method: UtilityMethod, settings: UtilitySettings) -> Floats:
        return np.concatenate(
            [user_ndcg(fit.train(method, settings), held) for fit, held in splits]
        )

    def choose(
        method: UtilityMethod, what: str, candidates: list[UtilitySettings]
    ) -> UtilitySettings:
        best, *others = candidates
        for candidate in watch(others, f"Choosing {what}"):
            if wins_by_a_standard_error(judge(method, candidate) - judge(method, best)):
                best = candidate
        return best

    # PEM+ is PEM with clusters, so they share their trials.
    anchorings = [UtilitySettings(anchor_l2) for anchor_l2 in _ANCHOR_L2S]
    pem = choose("pem", "the anchor's weight for PEM", anchorings)
    clustered = [pem._replace(clusters=count) for count in _CLUSTER_COUNTS]
    count = choose("pem", "the number of clusters", clustered).clusters
    plus = choose(
        "pem",
        "the anchor's weight for PEM+",
        [anchor_l2._replace(clusters=count) for anchor_l2 in anchorings],
    )
    graded = choose(
        "pemc",
        "the target for PEMC",
        [UtilitySettings(ANCHORED, count, label_weight) for label_weight in _LABEL_WEIGHTS],
    )
    ubm = choose("ubm", "the anchor's weight for UBM", anchorings)
    return {"ubm": ubm, "pem": pem, "pem+": plus, "pemc": graded}
