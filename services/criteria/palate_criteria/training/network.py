"""Fitting the network: Adam on the softmax likelihood of the hits within each list."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from palate.arrays import Bools, Floats, Ints
from palate_criteria.ranking.features.build import COLUMNS, FEATURE_COUNT
from palate_criteria.ranking.network import HIDDEN, Network

_BATCH, _STEPS, _RATE = 128, 500, 0.03
# Many lists can teach more, so they get more than _STEPS.
_LISTS_A_STEP = 10
_SAMPLED_LISTS = 2_000
_LEAST_SPREAD = 1e-2
_FAR_BELOW = 1e4
# Training starts from these weights, and decays toward them.
_START = Network.untrained().linear[:FEATURE_COUNT]
_SIGNS = np.array([column.sign for column in COLUMNS])


@dataclass(frozen=True)
class Lists:
    """Candidates to learn from. `features` is (lists, length, FEATURE_COUNT).

    `hits` (lists, length) weighs each item that the user went on to, and `padding` is true past
    a list's end.
    """

    features: Floats
    hits: Floats
    padding: Bools


def fit_network(
    lists: Lists, rows: Bools, ignored: Collection[str], decay: float, seed: int
) -> Network:
    """A network fitted to the lists in `rows`. An ignored or constant feature is not learned."""
    random = np.random.default_rng(seed)
    useful = np.flatnonzero(rows & lists.hits.any(1))
    inner = random.normal(0, 0.3, (FEATURE_COUNT, HIDDEN)).astype(np.float32)
    if not len(useful):
        return Network.untrained()
    sampled = random.permutation(useful)[:_SAMPLED_LISTS]
    sample = lists.features[sampled][~lists.padding[sampled]]
    is_learned = [column.is_learned and column.name not in ignored for column in COLUMNS]
    used = np.flatnonzero((np.ptp(sample, axis=0) > 0) & is_learned)
    mean, spread = sample.mean(0)[used], sample.std(0)[used] + _LEAST_SPREAD
    standard = lists.features[useful].take(used, axis=2)
    standard -= mean
    standard /= spread
    scaled = Lists(standard, lists.hits[useful], lists.padding[useful])
    start = _START[used] * spread
    shift, found, bias, outer = _adam(scaled, start, inner[used], _SIGNS[used], decay, random)
    linear, inner = _START.copy(), np.zeros_like(inner)
    linear[used], inner[used] = (start + shift) / spread, found / spread[:, None]
    return Network.of_layers(linear, inner, bias - mean @ inner[used], outer)


def _adam(
    lists: Lists,
    start: Floats,
    inner: Floats,
    signs: Ints,
    decay: float,
    random: np.random.Generator,
) -> list[Floats]:
    """Run Adam. Returns the linear weights' change from `start`, and inner, bias and outer.

    A feature with a sign has a linear weight of that sign, and no inner ones.
    """
    inner[signs != 0] = 0
    parameters = [np.zeros_like(start), inner, *np.zeros((2, HIDDEN), np.float32)]
    moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in parameters]
    count = len(lists.hits)
    steps = max(min(_STEPS, 50 + count), count // _LISTS_A_STEP)
    for step in range(1, steps + 1):
        rows = random.choice(count, min(_BATCH, count))
        batch = Lists(lists.features[rows], lists.hits[rows], lists.padding[rows])
        found = gradients(batch, start + parameters[0], *parameters[1:])
        rate = _RATE * (1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for parameter, gradient, moment in zip(parameters, found, moments, strict=True):
            gradient += decay * parameter
            moment[0] += 0.1 * (gradient - moment[0])
            moment[1] += 0.01 * (gradient**2 - moment[1])
            parameter -= rate * moment[0] / (np.sqrt(moment[1]) + 1e-8)
        parameters[0][parameters[0] * signs < 0] = 0
        inner[signs != 0] = 0
    return parameters


def gradients(
    lists: Lists, linear: Floats, inner: Floats, bias: Floats, outer: Floats
) -> list[Floats]:
    hits, inputs = lists.hits, lists.features.reshape(lists.hits.size, len(linear))
    hidden = np.maximum(inputs @ inner + bias, 0)
    scores = padded((inputs @ linear + hidden @ outer).reshape(hits.shape), lists.padding)
    chances = np.exp(scores - scores.max(1, keepdims=True))
    chances *= hits.sum(1, keepdims=True) / chances.sum(1, keepdims=True)
    errors = ((chances - hits) / hits.sum()).ravel()
    active = (hidden > 0) * errors[:, None]
    return [errors @ inputs, inputs.T @ active * outer, active.sum(0) * outer, errors @ hidden]


def padded(scores: Floats, padding: Bools) -> Floats:
    return np.asarray(scores - np.float32(_FAR_BELOW) * padding)


def log_likelihood(scores: Floats, hits: Floats) -> Floats:
    """The softmax log-likelihood of the hits, for each list."""
    return np.asarray((hits * log_softmax(scores, axis=1)).sum(1))
