"""From feedback to a tuned model. Settings are tuned without the rows that the gate judges on."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveFloat
from threadpoolctl import threadpool_limits

from palate.arrays import Bools, Floats
from palate.progress import Watch, unwatched
from palate.registry.artifacts import Validation
from palate_criteria.components.mf import BiasedMF
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.splits import GateSplit, gate_split, validation_splits
from palate_criteria.data.tuning import Folds
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Network
from palate_criteria.training.blending import tune_network
from palate_criteria.training.event_weights import least_event_weights, tune_event_weights
from palate_criteria.training.gate import train_and_judge
from palate_criteria.training.kept_utilities import KeptUtilities
from palate_criteria.training.mf import out_of_fold, predictions_from, tune_mf
from palate_criteria.training.returning import fit_return_weights
from palate_criteria.training.trainer import ModelSettings, train_model
from palate_criteria.training.utilities import (
    Optimiser,
    UtilitySettings,
    UtilityTrainer,
    tune_utilities,
)
from palate_criteria.training.variety import tune_variety
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod


class TrainOptions(BaseModel, frozen=True):
    seed: NonNegativeInt = 0
    distance: Literal["euclidean", "manhattan"] = "euclidean"
    optimiser: Optimiser = "alternating"
    learning_rate: PositiveFloat | None = None
    ignored_features: tuple[str, ...] = ()
    config: RankerConfig = RankerConfig()


@dataclass(frozen=True)
class Fitted:
    """A tuned model. `record` has its settings in words, for the manifest and for reports."""

    model: Recommender
    settings: ModelSettings
    record: dict[str, Any]
    validation: Validation | None
    trainer: UtilityTrainer


def fit(
    feedback: Feedback,
    places: Places,
    options: TrainOptions,
    split: GateSplit | None = None,
    watch: Watch = unwatched,
) -> Fitted:
    """Tune without the rows of `split.held`, judge on those, and train on all of `feedback`."""
    split, ratings = split or gate_split(feedback, options.seed), feedback.ratings
    # The matrices are small, and on a busy machine BLAS threads only spin, waiting for each other.
    with threadpool_limits(1):
        settings, chosen = _tune(feedback, split.tunable, places, options, watch)
        model, validation = train_and_judge(feedback, split, places, settings, threads=1)
        predicted = ratings.values
        if chosen:
            terms, _ = out_of_fold(Folds(ratings, options.seed), settings.mf, watch)
            predicted = predictions_from(terms, model.mf, ratings)
        trainer = _utility_trainer(ratings, predicted, model.mf, options)
        # The paper's methods fit each user's expectations to all their ratings. The gate uses none.
        papers = [name for name in chosen if name != DEFAULT_UTILITY]
        for name in watch(papers, "Learning expectations and penalties"):
            model.utilities[name] = trainer.train(name, chosen[name], options.optimiser)
    record = {
        "distance": options.distance,
        "optimiser": options.optimiser,
        "mf": settings.mf.model_dump(),
        "utilities": {method: picked._asdict() for method, picked in chosen.items()},
        "validated_by_time": settings.by_time,
        "worth": {
            kind.name.lower(): round(float(settings.event_weights[kind]), 2) for kind in Kind
        },
        "liking_weight": settings.network.liking_weight,
        "variety": settings.variety,
    }
    return Fitted(model, settings, record, validation, trainer)


def _tune(
    whole: Feedback, tunable: Bools, places: Places, options: TrainOptions, watch: Watch
) -> tuple[ModelSettings, dict[UtilityMethod, UtilitySettings]]:
    feedback, seed = whole.take(tunable), options.seed
    ratings, splits = feedback.ratings, validation_splits(whole, seed, usable=tunable)
    folds = Folds(ratings, seed)
    mf = tune_mf(folds, options.learning_rate, watch)
    least, untrained = least_event_weights(feedback), Network.untrained()
    settings = ModelSettings(
        options.config, seed, mf.settings, mf.model.pooling, splits[0].by_time, least, untrained
    )

    def split_models(settings: ModelSettings) -> list[Recommender]:
        watched = watch(splits, "Finding each item's neighbours")
        return [train_model(split.train, places, settings) for split in watched]

    models = split_models(settings)
    settings = replace(settings, event_weights=tune_event_weights(feedback, splits, models, watch))
    if (settings.event_weights != least).any():
        models = split_models(settings)
    network = tune_network(splits, models, options.ignored_features, seed, watch)
    models = [replace(model, network=network) for model in models]
    variety = tune_variety(splits, models, watch)
    return_weights = fit_return_weights(feedback, splits, models)
    settings = replace(settings, network=network, variety=variety, return_weights=return_weights)
    if not ratings.criteria.size:
        return settings, {}
    trainer = _utility_trainer(ratings, mf.predicted, mf.model, options)
    chosen = tune_utilities(trainer, folds, mf.fold_models, watch)
    default = {DEFAULT_UTILITY: trainer.train(DEFAULT_UTILITY, chosen[DEFAULT_UTILITY])}
    utilities = KeptUtilities(default, ratings, np.arange(ratings.user_count))
    return replace(settings, utilities=utilities), chosen


def _utility_trainer(
    ratings: Ratings, predicted: Floats, mf: BiasedMF, options: TrainOptions
) -> UtilityTrainer:
    manhattan = options.distance == "manhattan"
    return UtilityTrainer(ratings, predicted, mf, manhattan, options.seed, options.config)
