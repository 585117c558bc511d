"""Tuning the network on the validation splits."""

import math
from collections.abc import Collection

import numpy as np

from palate.arrays import Bools, Floats
from palate.progress import Watch
from palate.statistics import wins_by_a_standard_error
from palate_criteria.data.splits import Split
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Network, network_scores
from palate_criteria.training.examples import Examples, examples_of
from palate_criteria.training.liking import fit_liking
from palate_criteria.training.network import fit_network, log_likelihood, padded

_DECAYS = (1e-2, 3e-3, 3e-4)
_LIKING_WEIGHTS = (1.0, 1.5, 2.0, 2.5, 3.0, 3.5)
# Accept up to 2% less NDCG for every 10% fewer suggestions that users rated poorly.
_POOR_SHARE_COST = 0.2
# With fewer held out, the least weight serves.
_FEWEST_RATINGS = 200
_CHECKED_EVERY = 4


def tune_network(
    splits: list[Split],
    models: list[Recommender],
    ignored: Collection[str],
    seed: int,
    watch: Watch,
) -> Network:
    examples = examples_of(splits, models, seed)
    checked = examples.users % _CHECKED_EVERY == 0
    trials = {
        decay: fit_network(examples.lists, ~checked, ignored, decay, seed)
        for decay in watch(_DECAYS, "Learning the blend")
    }
    decay = _best_decay(trials, examples, checked)
    network = fit_network(examples.lists, np.ones_like(checked), ignored, decay, seed)
    network = network._replace(liking=_liking(splits, models))
    is_judged = sum(len(split.held.ratings) for split in splits) >= _FEWEST_RATINGS
    weight = _liking_weight(network, examples) if is_judged else _LIKING_WEIGHTS[0]
    return network._replace(liking_weight=weight)


def _best_decay(trials: dict[float, Network], examples: Examples, checked: Bools) -> float:
    """The strongest weight decay, unless a weaker one wins by a standard error."""
    found = {
        decay: log_likelihood(_scores(network, examples), examples.lists.hits)[checked]
        for decay, network in trials.items()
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


def _liking_weight(network: Network, examples: Examples) -> float:
    """The best weight for Pr(likes it). NDCG ignores bad meals, so the poor share counts too."""

    def merit(weight: float) -> float:
        top = examples.top(_scores(network._replace(liking_weight=weight), examples))
        ndcg, poor_share = examples.ndcg(top).sum() + 1, examples.poor_share(top)
        return math.log(ndcg) - _POOR_SHARE_COST * math.log(poor_share)

    return max(_LIKING_WEIGHTS, key=merit)


def _scores(network: Network, examples: Examples) -> Floats:
    """The examples' scores without utility, whose small weight is fixed."""
    scores, utility = np.empty(examples.overall.shape), np.zeros(examples.overall.shape[1])
    # A list at a time stays in the processor's cache.
    for at, features in enumerate(examples.lists.features):
        scores[at] = network_scores(network, features.T.copy(), examples.overall[at], utility)
    return padded(scores, examples.lists.padding)
