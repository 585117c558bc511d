"""Teaching the blend on the validation splits, and measuring it against the most-liked list."""

import math
from collections.abc import Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Floats
from palate.progress import Watch, unwatched
from palate.registry.artifacts import Validation
from palate.statistics import standard_error, wins_by_a_standard_error
from palate_criteria.data.splits import Split
from palate_criteria.ranking.features.columns import Feature
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Blend
from palate_criteria.training.examples import Examples, examples_of
from palate_criteria.training.liking import fit_liking
from palate_criteria.training.network import fit_network, log_likelihood, padded

_DECAYS = (1e-2, 3e-3, 3e-4)
_LIKING_WEIGHTS = (1.0, 1.5, 2.0, 2.5, 3.0, 3.5)
# A tenth off the poor share is worth 2% of NDCG.
_POOR_SHARE_COST = 0.2
# With fewer held out, the least weight serves.
_FEWEST_RATINGS = 200
_CHECKED_EVERY = 4


class TunedBlend(NamedTuple):
    """`validation` is on users whose lists the network had not learned."""

    blend: Blend
    decay: float
    validation: Validation | None


def tune_blend(
    splits: list[Split],
    models: list[Recommender],
    ignored: Set[Feature],
    seed: int,
    watch: Watch = unwatched,
) -> TunedBlend:
    examples = examples_of(splits, models, seed)
    # An item's ratings count through Pr(likes it) and its shortfall, so better ones only help.
    ignored = ignored | {Feature.LIKED_SHARE, Feature.SHORTFALL, Feature.REGRET}
    checked = examples.users % _CHECKED_EVERY == 0
    trials = {
        decay: fit_network(examples.lists, ~checked, ignored, decay, seed)
        for decay in watch(_DECAYS, "Learning the blend")
    }
    decay = _best_decay(trials, examples, checked)
    blend = fit_network(examples.lists, np.ones_like(checked), ignored, decay, seed)
    blend = replace(blend, liking=_liking(splits, models))
    is_judged = sum(len(split.held.ratings) for split in splits) >= _FEWEST_RATINGS
    weight = _liking_weight(blend, examples) if is_judged else _LIKING_WEIGHTS[0]
    blend = replace(blend, liking_weight=weight)
    trial = replace(trials[decay], liking=blend.liking, liking_weight=weight)
    return TunedBlend(blend, decay, _validation(trial, examples, checked))


def validate(
    blend: Blend, splits: list[Split], models: list[Recommender], seed: int
) -> Validation | None:
    examples = examples_of(splits, models, seed, _CHECKED_EVERY)
    return _validation(blend, examples, np.ones(len(examples.users), bool))


def _best_decay(trials: dict[float, Blend], examples: Examples, checked: Bools) -> float:
    """The strongest, unless a weaker one wins by a standard error."""
    found = {
        decay: log_likelihood(_scores(blend, examples), examples.lists.hits)[checked]
        for decay, blend in trials.items()
    }
    best, *weaker = _DECAYS
    for decay in weaker:
        if wins_by_a_standard_error(found[decay] - found[best]):
            best = decay
    return best


def _liking(splits: list[Split], models: list[Recommender]) -> Floats:
    overall, shares, liked = [], [], []
    for (_, held, _), model in zip(splits, models, strict=True):
        rated = held.ratings
        overall.append(model.mf.combine(model.mf.terms(rated.users, rated.items))[:, 0])
        shares.append(model.stats.liked_shares[rated.items])
        liked.append(rated.liked)
    return fit_liking(np.concatenate(overall), np.concatenate(shares), np.concatenate(liked))


def _liking_weight(blend: Blend, examples: Examples) -> float:
    """NDCG charges nothing for a bad meal, so the weight is judged by the poor share as well."""

    def merit(weight: float) -> float:
        top = examples.top(_scores(replace(blend, liking_weight=weight), examples))
        ndcg, poor_share = examples.ndcg(top).sum() + 1, examples.poor_share(top)
        return math.log(ndcg) - _POOR_SHARE_COST * math.log(poor_share)

    return max(_LIKING_WEIGHTS, key=merit)


def _validation(blend: Blend, examples: Examples, checked: Bools) -> Validation | None:
    if checked.sum() < 2:
        return None
    achieved = examples.ndcg(examples.top(_scores(blend, examples)))[checked]
    baseline = examples.most_liked[checked]
    return Validation(
        metric="NDCG@10",
        baseline_name="most-liked",
        score=float(achieved.mean()),
        baseline=float(baseline.mean()),
        error=standard_error(achieved - baseline),
        cases=len(achieved),
    )


def _scores(blend: Blend, examples: Examples) -> Floats:
    """Without utility, whose small weight is fixed."""
    scores, utility = np.empty(examples.overall.shape), np.zeros(examples.overall.shape[1])
    # A list at a time stays in the processor's cache.
    for at, features in enumerate(examples.lists.features):
        scores[at] = blend.score(features, examples.overall[at], utility)
    return padded(scores, examples.lists.padding)
