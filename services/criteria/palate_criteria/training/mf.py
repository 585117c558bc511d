"""BiasedMF, tuned on the trainer's own validation folds."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from palate.arrays import Floats, even_sample
from palate.progress import Watch, unwatched
from palate_criteria.components.mf import BiasedMF, MFSettings
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.tuning import Folds

# Tried one setting at a time, each on top of the best so far: twelve fits with the default.
_MF_CHOICES = {
    "factor_l2": (2, 4, 16, 40),
    "item_l2": (1, 8, 20),
    "user_l2": (1, 2.5, 10),
    "epochs": (60,),
}

_POOLED_ROWS = 500_000


@dataclass(frozen=True)
class TunedMF:
    """The model of all ratings, a model for each validating fold, and out-of-fold predictions."""

    settings: MFSettings
    model: BiasedMF
    fold_models: list[BiasedMF]
    predicted: Floats


def tune_mf(folds: Folds, learning_rate: float | None = None, watch: Watch = unwatched) -> TunedMF:
    ratings, seed = folds.ratings, folds.seed
    settings = MFSettings(learning_rate=learning_rate) if learning_rate else MFSettings()
    if not len(ratings):
        return TunedMF(settings, BiasedMF.fit(ratings, settings, seed), [], ratings.values)
    validating = [(ratings.take(~held), ratings.take(held)) for held in folds.validating()]

    @cache
    def squared_error(settings: MFSettings) -> float:
        total = 0.0
        for train, held in validating:
            model = BiasedMF.fit(train, settings, seed)
            predicted = model.combine(model.terms(held.users, held.items))
            total += float(np.nansum((predicted - held.values) ** 2))
        return total

    changes = [{name: value} for name, values in _MF_CHOICES.items() for value in values]
    for change in watch(changes, "Tuning BiasedMF"):
        settings = min(settings, settings.model_copy(update=change), key=squared_error)
    terms, fold_models = out_of_fold(folds, settings, watch)
    sample = even_sample(len(ratings), _POOLED_ROWS)
    model = BiasedMF.fit(ratings, settings, seed).pooled(terms[sample], ratings.values[sample])
    fold_models = [replace(fold_model, pooling=model.pooling) for fold_model in fold_models]
    return TunedMF(settings, model, fold_models, predictions_from(terms, model, ratings))


def out_of_fold(folds: Folds, settings: MFSettings, watch: Watch) -> tuple[Floats, list[BiasedMF]]:
    """Each rating's terms by a model of the other folds, and the validating folds' models."""
    ratings, wanted = folds.ratings, len(folds.validating())
    terms = np.empty((len(ratings), 3 * ratings.values.shape[1]), np.float32)
    models: list[BiasedMF] = []
    for held in watch(list(folds.held_out()), "Predicting each fold from the others"):
        model = BiasedMF.fit(ratings.take(~held), settings, folds.seed)
        terms[held] = model.terms(ratings.users[held], ratings.items[held])
        models = [*models, model][:wanted]
    return terms, models


def predictions_from(terms: Floats, model: BiasedMF, ratings: Ratings) -> Floats:
    # A user's bias without a rating runs against that rating. It cannot reorder the user's
    # items, so one bias for all their rows keeps that artefact out of the rankings.
    terms[:, : len(model.mean)] = model.user_bias[ratings.users]
    return model.combine(terms)
