"""Choosing each model's settings on a development split."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from palate.arrays import Bools, Ints
from palate.errors import Unavailable
from palate.progress import progress
from palate.settings import Settings
from palate.statistics import wins_by_a_standard_error
from palate_photos.models.heads import Towers
from palate_photos.models.networks import NetworkSettings, Trained, train_network
from palate_photos.models.photo_set import PhotoSet
from palate_photos.models.ranks import Ranks, rank_held_out, test_cases
from palate_photos.models.sampling import Batch
from palate_photos.models.taste import Taste

# Five, as each network has five learning rates. A later one must win by a standard error.
LEARNED_SHARES = (0.0, 0.15, 0.4, 0.75, 0.97)

# A large set is seen fewer times, but each user's own vector needs its passes.
_PHOTOS_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 2_500_000, 20, 30
_CALIBRATION_RIVALS = 10
_USUAL_LOGIT_SCALE = 10.0


@dataclass(frozen=True)
class Split:
    """A photo set with its training and development rows.

    Settings are chosen by training on `fit` and judging on `dev`; the model sees `train`.
    """

    photos: PhotoSet
    train: Ints
    fit: Ints
    dev: Ints

    def judge(self, towers: Towers) -> Ranks:
        return rank_held_out(towers, self.photos, self.fit, self.dev)


class TunedTaste(NamedTuple):
    """The `final` tuned `taste` model, and the `trial` model that chose its settings.

    `trial` has not seen the development photos, on which it has `ranks`.
    """

    final: Taste
    trial: Taste
    learned_share: float
    ranks: Ranks


def torch_device(settings: Settings) -> str:
    torch.set_num_threads(settings.threads)
    torch.set_flush_denormal(True)
    if settings.device != "cpu" and torch.cuda.is_available():
        return "cuda"
    if settings.device == "cuda":
        raise Unavailable("PALATE_DEVICE is cuda, but torch finds no usable GPU")
    return "cpu"


def default_settings(
    photo_count: int, device: str, seed: int, epochs: int | None = None
) -> NetworkSettings:
    epochs = epochs or min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _PHOTOS_SEEN // photo_count))
    batch = min(512, max(64, photo_count // 16))
    return NetworkSettings(epochs=epochs, batch=batch, device=device, seed=seed)


def tune_network(
    build: Callable[[int, int], Trained],
    split: Split,
    settings: NetworkSettings,
    learning_rates: Sequence[float],
    choosers: Bools | None = None,
    start: TunedTaste | None = None,
) -> tuple[Trained, NetworkSettings, Ranks]:
    """Train a network at the best learning rate. Returns it, its settings and its trial's ranks.

    `choosers` marks the users whose development photos choose the rate; all, by default.
    """

    def merit(ranks: Ranks) -> float:
        if choosers is not None:
            ranks = ranks.take(choosers[split.photos.users[ranks.rows]])
        return ranks.mean_auc

    trial_start, final_start = (start.trial, start.final) if start else (None, None)
    trials = []
    for rate in learning_rates:
        tried = settings.model_copy(update={"learning_rate": rate})
        trying = partial(_watch, f"Trying the learning rate {rate:g}")
        network = train_network(build, split.photos, split.fit, tried, trying, trial_start)
        trials.append((tried, split.judge(network.towers(split.photos))))
    best, ranks = max(trials, key=lambda trial: merit(trial[1]))
    return final_network(build, split, best, final_start), best, ranks


def final_network(
    build: Callable[[int, int], Trained],
    split: Split,
    settings: NetworkSettings,
    start: Taste | None,
) -> Trained:
    watch = partial(_watch, "Training")
    return train_network(build, split.photos, split.train, settings, watch, start)


def _watch(name: str, batches: Iterable[Batch], total: int) -> Iterable[Batch]:
    return progress(batches, name, total)


def tune_taste(split: Split, shares: Sequence[float] = LEARNED_SHARES) -> TunedTaste:
    trial = Taste.fit(split.photos, split.fit)

    def towers(share: float) -> Towers:
        return trial.with_learned_share(share).towers(split.photos, split.fit)

    best, record = shares[0], split.judge(towers(shares[0]))
    for share in shares[1:] if len(record.rows) else ():
        ranks = split.judge(towers(share))
        if wins_by_a_standard_error(ranks.auc - record.auc, split.photos.users[ranks.rows]):
            best, record = share, ranks
    logit_scale, bias = _calibrate(towers(best), split)
    final = Taste.fit(split.photos, split.train).with_learned_share(best)
    calibrated = replace(final, logit_scale=logit_scale, bias=bias)
    return TunedTaste(calibrated, trial.with_learned_share(best), best, record)


def _calibrate(towers: Towers, split: Split) -> tuple[float, float]:
    """Fit the logit scale and bias of `taste`, by logistic regression.

    A held-out photo weighs as much as its rivals together. So Pr(u, f) is the chance that f is the
    user's, given even odds beforehand, as ELVis's is.
    """
    random = np.random.default_rng(0)
    cases = np.array(
        [
            [own, *rivals[random.integers(len(rivals), size=_CALIBRATION_RIVALS)]]
            for _, own, rivals in test_cases(towers, split.photos, split.fit, split.dev)
        ]
    ).reshape(-1, 1 + _CALIBRATION_RIVALS)
    labels = np.eye(1 + _CALIBRATION_RIVALS)[0]
    weights = np.where(labels, 1, 1 / _CALIBRATION_RIVALS)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logit_scale, bias = parameters
        logits = logit_scale * cases + bias
        errors = weights * (expit(logits) - labels)
        drift = logit_scale / _USUAL_LOGIT_SCALE - 1  # a weak prior, for very few cases
        value = (weights * (np.logaddexp(0, logits) - labels * logits)).sum() + drift**2 + bias**2
        slopes = (errors * cases).sum() + 2 * drift / _USUAL_LOGIT_SCALE, errors.sum() + 2 * bias
        return value, np.array(slopes)

    found = minimize(loss, [_USUAL_LOGIT_SCALE, 0], jac=True, bounds=[(0.1, 100), (None, None)])
    return float(found.x[0]), float(found.x[1])
