"""Training both models, and choosing the one that serves by default."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from palate.progress import say
from palate.statistics import estimate
from palate_photos.models.elvis import Elvis
from palate_photos.models.heads import Method, Towers
from palate_photos.models.networks import NetworkSettings
from palate_photos.models.ranks import Ranks
from palate_photos.models.taste import Taste
from palate_photos.training.tuning import Split, final_network, tune_network, tune_taste

_LEARNING_RATES = (5e-3, 1e-3, 2e-4)
# A larger set takes the default rate alone, since each trial is a whole training run.
_GRID_UP_TO = 20_000
# With fewer, the interval itself is a matter of luck.
_FEWEST_JUDGES = 30


@dataclass(frozen=True)
class Trained:
    """Both trained models, and the default. `ranks` has the development photos that judge each."""

    taste: Taste
    learned_share: float
    elvis: Elvis
    elvis_settings: NetworkSettings
    ranks: dict[str, Ranks]
    default_method: Method

    def towers(self, method: str, split: Split) -> Towers:
        if method == "taste":
            return self.taste.towers(split.photos, split.train)
        return self.elvis.towers(split.photos)


def train_both(split: Split, settings: NetworkSettings, learning_rate: float | None) -> Trained:
    """Tune and train `taste` and ELVis, and choose the default.

    `taste` follows uploads at once, so ELVis must lead it significantly to be the default. The best
    of several rates flatters itself on the photos that chose it. So half of the development users
    choose the rate, and the other half judge.
    """
    say("Fitting taste")
    tuned = tune_taste(split)

    say("Training ELVis")
    rates = _rates(len(split.photos), settings, learning_rate)
    is_judge = np.ones(split.photos.user_count, bool)
    if len(rates) > 1:
        dev_users = np.unique(split.photos.users[split.dev])
        is_judge[np.random.default_rng(settings.seed).permutation(dev_users)[::2]] = False
    elvis, settings, elvis_ranks = tune_network(Elvis, split, settings, rates, ~is_judge, tuned)

    authors = split.photos.users[elvis_ranks.rows]
    judged = is_judge[authors]
    lead = estimate((elvis_ranks.auc - tuned.ranks.auc)[judged], authors[judged])
    leads = len(np.unique(authors[judged])) >= _FEWEST_JUDGES and lead["low"] > 0
    ranks = {"taste": tuned.ranks, "elvis": elvis_ranks.take(judged)}
    default_method: Method = "elvis" if leads else "taste"
    return Trained(tuned.final, tuned.learned_share, elvis, settings, ranks, default_method)


def train_as_before(split: Split, settings: NetworkSettings, default_method: Method) -> Trained:
    """Train both models with an earlier learning rate and default method.

    ELVis has a trial on the development split only if it is that default.
    """
    say("Fitting taste")
    tuned = tune_taste(split)
    say("Training ELVis")
    ranks = {"taste": tuned.ranks}
    if default_method == "elvis":
        rates = [settings.learning_rate]
        elvis, _, ranks["elvis"] = tune_network(Elvis, split, settings, rates, start=tuned)
    else:
        elvis = final_network(Elvis, split, settings, tuned.final)
    return Trained(tuned.final, tuned.learned_share, elvis, settings, ranks, default_method)


def _rates(photo_count: int, settings: NetworkSettings, asked: float | None) -> Sequence[float]:
    if asked:
        return [asked]
    return _LEARNING_RATES if photo_count <= _GRID_UP_TO else [settings.learning_rate]
