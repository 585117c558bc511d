"""Fitting UBM, PEM, PEM+ and PEMC, with the pull and the clusters chosen on validation."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from sklearn.cluster import KMeans

from palate.arrays import Bools, Floats
from palate_criteria.models.biased_mf import BiasedMF
from palate_criteria.models.clusters import nearest, places_of
from palate_criteria.models.expectations import (
    ANCHORED,
    RatedLists,
    alternate,
    anchors_of,
    cluster_priors,
)
from palate_criteria.models.graded_penalties import graded_penalties
from palate_criteria.models.ratings import Ratings
from palate_criteria.models.single_swarm import single_swarm
from palate_criteria.models.utility import UtilityMethod, UtilityModel, no_penalties
from palate_criteria.training.folds import Folds

Optimiser = Literal["alternating", "single-swarm"]

# Simplest first: a later choice must win by a standard error.
_PULLS = (ANCHORED, 3.0, 0.3)
_CLUSTER_COUNTS = (1, 2, 4, 8, 16)
_USERS_A_CLUSTER = 10
_CLUSTERED_USERS = 20_000
_TUNING_ROWS = 300_000


class UtilitySettings(NamedTuple):
    pull: float = ANCHORED
    clusters: int = 1


@dataclass(frozen=True)
class UtilityTrainer:
    """`predicted` holds out-of-fold predictions for each row of `ratings`."""

    ratings: Ratings
    predicted: Floats
    places: Floats
    manhattan: bool
    seed: int

    @cached_property
    def lists(self) -> RatedLists:
        return RatedLists.of(self.ratings, self.predicted, self.manhattan)

    def without(self, held: Bools, mf: BiasedMF) -> Self:
        """The other rows, with users placed by `mf`."""
        return replace(
            self,
            ratings=self.ratings.take(~held),
            predicted=self.predicted[~held],
            places=places_of(mf.user_factors),
        )

    def fit(
        self, settings: UtilitySettings, penalised: bool, optimiser: Optimiser = "alternating"
    ) -> UtilityModel:
        centres = self._centres(settings.clusters)
        clusters, count = nearest(self.places, centres), len(centres)
        priors = cluster_priors(self.ratings, clusters, count)
        if optimiser == "single-swarm":
            expectations, differences = single_swarm(
                self.lists, clusters, count, penalised, self.seed
            )
            shifts: Floats = np.zeros(count)
        else:
            anchors = anchors_of(self.ratings, priors[clusters])
            expectations, differences, shifts = alternate(
                self.lists, anchors, clusters, count, settings.pull, penalised
            )
        penalties = no_penalties(count, priors.shape[1])
        penalties[:, 0] += differences / 2
        penalties[:, 1] -= differences / 2
        return UtilityModel(
            expectations,
            clusters,
            centres,
            priors,
            shifts,
            penalties,
            settings.pull,
            self.manhattan,
        )

    def graded(self, model: UtilityModel) -> UtilityModel:
        count = len(model.centres)
        penalties = graded_penalties(self.lists, model.expectations, model.clusters, count)
        return replace(model, penalties=penalties)

    def _centres(self, count: int) -> Floats:
        places = self.places[np.diff(self.ratings.starts) > 0]
        count = min(count, len(places) // _USERS_A_CLUSTER)
        if count < 2:
            return np.zeros((1, places.shape[1]), np.float32)
        with warnings.catch_warnings(action="ignore"):  # identical users are no fault
            means = KMeans(count, n_init=3, random_state=self.seed)
            means.fit(places[:: 1 + len(places) // _CLUSTERED_USERS])
        return np.asarray(means.cluster_centers_, np.float32)


def user_ndcg(model: UtilityModel, lists: RatedLists) -> Floats:
    """NDCG under UBM, PEM or PEM+ for each user whom `lists` can rank."""
    differences = (model.penalties[:, 0] - model.penalties[:, 1]).astype(np.float64)
    return lists.ndcg(model.expectations, differences[model.clusters, None])[lists.weights > 0, 0]


def tune_utilities(
    trainer: UtilityTrainer, folds: Folds, fold_models: list[BiasedMF]
) -> dict[UtilityMethod, UtilitySettings]:
    sampled = trainer.ratings.users % (1 + len(trainer.ratings) // _TUNING_ROWS) == 0
    splits = [
        (trainer.without(held | ~sampled, mf), trainer.without(~held | ~sampled, mf).lists)
        for held, mf in zip(folds.validating(), fold_models, strict=True)
    ]

    def choose(candidates: list[UtilitySettings], penalised: bool) -> UtilitySettings:
        best, record = candidates[0], None
        for candidate in candidates:
            scores = np.concatenate(
                [user_ndcg(fit.fit(candidate, penalised), held) for fit, held in splits]
            )
            if len(scores) < 2:
                break
            gain = scores - (0 if record is None else record)
            if record is None or gain.mean() > gain.std() / np.sqrt(len(gain)):
                best, record = candidate, scores
        return best

    pulls = [UtilitySettings(pull) for pull in _PULLS]
    pem = choose(pulls, True)
    count = choose([UtilitySettings(pem.pull, count) for count in _CLUSTER_COUNTS], True).clusters
    plus = choose([UtilitySettings(pull, count) for pull in _PULLS], True) if count > 1 else pem
    return {"ubm": choose(pulls, False), "pem": pem, "pem+": plus}


def fit_utilities(
    trainer: UtilityTrainer, settings: dict[UtilityMethod, UtilitySettings], optimiser: Optimiser
) -> dict[UtilityMethod, UtilityModel]:
    models = {
        method: trainer.fit(chosen, method != "ubm", optimiser)
        for method, chosen in settings.items()
    }
    return models | {"pemc": trainer.graded(models["pem+"])}
