"""From feedback to a tuned model. Everything is chosen inside the feedback given."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt, PositiveFloat
from threadpoolctl import threadpool_limits

from palate.arrays import Floats
from palate.progress import Watch, unwatched
from palate.registry.artifacts import Validation
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.data.splits import Split, validation_splits
from palate_criteria.data.tuning import Folds
from palate_criteria.ranking.features.columns import Feature
from palate_criteria.ranking.model import Recommender
from palate_criteria.training.assembly import assemble, neutral_utilities
from palate_criteria.training.blending import tune_blend
from palate_criteria.training.event_weights import least_event_weights, tune_event_weights
from palate_criteria.training.mf import TunedMF, tune_mf
from palate_criteria.training.similarity import tune_likeness_weight
from palate_criteria.training.utilities import (
    Optimiser,
    UtilitySettings,
    UtilityTrainer,
    tune_utilities,
)
from palate_criteria.utility.formula import UtilityMethod


class TrainOptions(BaseModel, frozen=True):
    seed: NonNegativeInt = 0
    distance: Literal["euclidean", "manhattan"] = "euclidean"
    optimiser: Optimiser = "alternating"
    learning_rate: PositiveFloat | None = None
    ignored_features: frozenset[Feature] = frozenset()


@dataclass(frozen=True)
class Fitted:
    model: Recommender
    settings: dict[str, Any]
    validation: Validation | None
    trainer: UtilityTrainer


def fit(
    feedback: Feedback, places: Places, options: TrainOptions, watch: Watch = unwatched
) -> Fitted:
    # The matrices are small, and on a busy machine BLAS threads only spin, waiting for each other.
    with threadpool_limits(1):
        return _fit(feedback, places, options, watch)


def _fit(feedback: Feedback, places: Places, options: TrainOptions, watch: Watch) -> Fitted:
    ratings, seed = feedback.ratings, options.seed
    folds = Folds(ratings, seed)
    mf = tune_mf(folds, options.learning_rate, watch)
    trainer = UtilityTrainer(ratings, mf.predicted, mf.model, options.distance == "manhattan", seed)
    chosen: dict[UtilityMethod, UtilitySettings] = {}
    utilities = neutral_utilities(ratings, mf.settings.factors)
    if ratings.criteria.size:
        chosen = tune_utilities(trainer, folds, mf.fold_models, watch)
        for name in watch(chosen, "Learning expectations and penalties"):
            utilities[name] = trainer.train(name, chosen[name], options.optimiser)

    splits = validation_splits(feedback, seed)
    by_time = splits[0].by_time

    def model_of(train: Feedback, its_mf: BiasedMF, event_weights: Floats) -> Recommender:
        return assemble(
            train,
            InteractionWeights.of(train, event_weights, by_time),
            places,
            its_mf,
            utilities,
            seed,
        )

    event_weights = least_event_weights(feedback)
    models = [
        model_of(split.train, _split_mf(split, mf, seed), event_weights)
        for split in watch(splits, "Finding each item's neighbours")
    ]
    learned = tune_event_weights(feedback, splits, models, watch)
    if (learned != event_weights).any():
        pairs = zip(splits, models, strict=True)
        models = [model_of(split.train, model.mf, learned) for split, model in pairs]
    blend, decay, validation = tune_blend(splits, models, options.ignored_features, seed, watch)
    blend = replace(blend, likeness_weight=tune_likeness_weight(blend, splits, models))
    model = replace(model_of(feedback, mf.model, learned), blend=blend)
    settings = {
        "distance": options.distance,
        "optimiser": options.optimiser,
        "mf": mf.settings.model_dump(),
        "utilities": {method: picked._asdict() for method, picked in chosen.items()},
        "validated_by_time": by_time,
        "worth": {kind.name.lower(): round(float(learned[kind]), 2) for kind in Kind},
        "blend_decay": decay,
        "liking_weight": blend.liking_weight,
        "likeness_weight": blend.likeness_weight,
    }
    return Fitted(model, settings, validation, trainer)


def _split_mf(split: Split, tuned: TunedMF, seed: int) -> BiasedMF:
    model = BiasedMF.fit(split.train.ratings, tuned.settings, seed)
    return replace(model, pooling=tuned.model.pooling)
