"""The default recommender, and the same with the overall rating in place of utility."""

from dataclasses import replace
from functools import partial

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.evaluation.fold import Fold, Scorer
from palate_criteria.evaluation.methods.plain import predicted_by
from palate_criteria.models.biased_mf import BiasedMF
from palate_criteria.models.blend import SHORTLIST
from palate_criteria.training.blending import tune_blend


def blend(fold: Fold) -> Scorer:
    model = fold.fitted.model

    def score(user: int, items: Ints) -> Floats:
        allowed = np.bincount(items, minlength=fold.train.item_count) > 0
        ranking = model.rank(model.diner(user), allowed, SHORTLIST)
        return _spread(fold, ranking.items, ranking.scores)[items]

    return score


def without_criteria(fold: Fold) -> Scorer:
    model, mf = fold.fitted.model, fold.overall_mf
    lessons = [
        replace(lesson, enjoyment=partial(_overall, fold_model))
        for lesson, fold_model in zip(fold.fitted.lessons, mf.fold_models, strict=True)
    ]
    network, *_ = tune_blend(lessons, fold.options.seed)

    def score(user: int, items: Ints) -> Floats:
        diner, allowed = model.diner(user), np.bincount(items, minlength=fold.train.item_count) > 0
        listed, signals = model.interest.shortlist(diner.rated, diner.overall, allowed, SHORTLIST)
        return _spread(fold, listed, network.score(signals, *_overall(mf.model, user, listed).T))[
            items
        ]

    return score


def _overall(model: BiasedMF, user: int | None, items: Ints) -> Floats:
    return predicted_by(model, user, items)[:, [0, 0]].astype(np.float64)


def _spread(fold: Fold, items: Ints, scores: Floats) -> Floats:
    everywhere = np.full(fold.train.item_count, -1e9)
    everywhere[items] = scores
    return everywhere
