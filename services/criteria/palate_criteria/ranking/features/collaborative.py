"""Features from who else went where: the kNN graph, and a low-rank view that sees past it."""

import math

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.components.item_knn import EASE, WALK, links_among, slots_of
from palate_criteria.components.low_rank import FULL_COSINE
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.ranking.causes import Cause
from palate_criteria.ranking.features.columns import (
    Column,
    FeatureGroup,
    FeatureInputs,
    popularity_of,
)

_TINY = 1e-18
# The first of the columns of NEIGHBOURS that only a model with a fine SVD has, and their units.
# Stored weights depend on the units, so a new unit needs a new name for the feature.
_FINE, _FINE_UNITS = 7, (1.0, 0.06, 0.003, 0.01, 0.0003, 0.003)


@finite_kernel
def _fill_neighbours(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    """Fill the kNN features: sums over the user's items that have the candidate as a neighbour."""
    walks, peaks, breadths, _, eases, eases_by_rating, recent_walks = out[:_FINE]
    links, closenesses, close_walks, sure_walks, ease_peaks, affinities = out[_FINE:]
    config, neighbours, weights = inputs.config[0], inputs.neighbours, inputs.weights
    trained, width = neighbours.shape
    slots, scratch = slots_of(candidates, trained), np.empty(width, np.uint32)
    cosines, is_fine = inputs.cosines, len(inputs.cosines) > 0
    total, count = config.rating_prior * config.usual_rating, config.rating_prior
    for row, item in enumerate(items):
        if item < trained and signals[row, Signal.OVERALL] != UNRATED:
            total, count = total + signals[row, Signal.OVERALL], count + 1
    length = max((items < trained).sum(), 1)
    recent = signals[:, Signal.RECENT_WEIGHT].sum() + config.least_sum
    for row, item in enumerate(items):
        if item >= trained:
            continue
        weight, overall = signals[row, Signal.WEIGHT], signals[row, Signal.OVERALL]
        surprise = np.float32(0.0 if overall == UNRATED else overall - total / count)
        scale = inputs.scales[item] if is_fine else np.float32(1)
        reach = inputs.lengths[item] / scale if is_fine else np.float32(0)
        for k in links_among(neighbours[item], slots, scratch):
            slot = np.uint32(slots[np.uint32(neighbours[item, k])] - 1)
            walk, ease = weights[item, k, WALK], weight * weights[item, k, EASE]
            walks[slot] += weight * walk
            peaks[slot] += (weight * walk) ** 2
            breadths[slot] += weight * math.sqrt(walk)
            eases[slot] += ease
            eases_by_rating[slot] += ease * surprise
            recent_walks[slot] += signals[row, Signal.RECENT_WEIGHT] * walk
            if is_fine:
                cosine = cosines[item, k] * np.float32(1 / FULL_COSINE)
                links[slot] += weight
                closenesses[slot] += weight * cosine * cosine
                close_walks[slot] += weight * walk * cosine * cosine * cosine
                sure_walks[slot] += weight * walk * scale
                ease_peaks[slot] += ease * ease
                affinities[slot] += weight * cosine * reach
    if is_fine:
        _take_fine_logs(out[_FINE:], candidates, inputs)
    _take_logs(out, length, recent, candidates, inputs)


@finite_kernel
def _take_logs(
    out: Floats, length: int, recent: float, candidates: Ints, inputs: FeatureInputs
) -> None:
    walks, peaks, breadths, log_eases, eases, _, recent_walks = out[:_FINE]
    least, by_popularity = inputs.config[0].least_sum, inputs.config[0].popularity_in_walk
    for at, item in enumerate(candidates):
        walks[at] = quick_log(walks[at] / length + by_popularity * popularity_of(item, inputs))
        peaks[at] = quick_log(math.sqrt(peaks[at]) + least)
        breadths[at] = quick_log(breadths[at] / length + least)
        log_eases[at] = quick_log(eases[at] + least)
        recent_walks[at] = quick_log(recent_walks[at] / recent + least) if inputs.has_time else 0


@finite_kernel
def _take_fine_logs(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    affinities = out[-1]
    for at, item in enumerate(candidates):
        if item < len(inputs.lengths):
            affinities[at] *= inputs.lengths[item] * inputs.scales[item]
    for column, unit in enumerate(_FINE_UNITS):
        for at in range(len(candidates)):
            out[column, at] = quick_log(np.float32(1) + out[column, at] * np.float32(1 / unit))


@finite_kernel
def _without_links(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    out[:] = 0
    _take_logs(out, 1, 1.0, candidates, inputs)


@finite_kernel
def _at_usual_popularity(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    walks, by_popularity = out[0], inputs.config[0].popularity_in_walk
    for at, item in enumerate(candidates):
        personal = max(0, math.exp(walks[at]) - by_popularity * popularity_of(item, inputs))
        walks[at] = quick_log(personal + by_popularity * inputs.usual_popularity)


NEIGHBOURS = FeatureGroup(
    (
        Column("walk", weight=1),  # log of the mean walk from the user's items, plus popularity
        Column("walk_peak"),  # log √Σ walk²
        Column("walk_breadth"),  # log of the mean √walk
        Column("log_ease"),
        Column("ease"),  # Σ EASE weight
        Column("ease_by_rating", sign=1),  # Σ EASE weight · (the rating − the user's usual one)
        Column("recent_walk"),  # the walk, with the user's later items counting more
        # The rest are log(1 + Σ / a unit). The fine cosine tells close neighbours from chance ones.
        Column("links"),  # Σ 1
        Column("closeness"),  # Σ cosine²
        Column("close_walk"),  # Σ walk · cosine³
        Column("sure_walk"),  # Σ walk · √ the popularity of the user's item
        Column("ease_peak"),  # Σ EASE weight²
        Column("fine_affinity"),  # Σ the pair's entry in the fine SVD's matrix
    ),
    _fill_neighbours,
    {Cause.HISTORY: _without_links, Cause.POPULARITY: _at_usual_popularity},
)


@finite_kernel
def _fill_low_rank(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    affinities, cosines, coarse_cosines = out
    config, vectors, scales = inputs.config[0], inputs.vectors, inputs.scales
    taste = np.zeros(vectors.shape[1], np.float32)
    for row, item in enumerate(items):
        for k in range(len(taste) if item < len(scales) else 0):
            taste[k] += signals[row, Signal.WEIGHT] / scales[item] / len(items) * vectors[item, k]
    for at, item in enumerate(candidates):
        if item < len(scales):
            product, cosines[at] = _compare(taste, vectors, item, len(taste))
            affinities[at] = quick_log(1 + max(product, 0) * scales[item] / config.least_affinity)
            _, coarse_cosines[at] = _compare(taste, vectors, item, config.coarse_rank)


@finite_kernel
def _compare(taste: Floats, vectors: Floats, item: int, width: int) -> tuple[float, float]:
    """The dot product and the cosine, over the first `width` dimensions."""
    product = own = other = np.float32(0)
    for k in range(width):
        product += taste[k] * vectors[item, k]
        own += taste[k] * taste[k]
        other += vectors[item, k] * vectors[item, k]
    return float(product), float(product) / math.sqrt(float(own) * float(other) + _TINY)


LOW_RANK = FeatureGroup(
    (
        Column("low_rank"),  # log of the user's entry for the candidate in the low-rank matrix
        Column("low_rank_cosine"),  # between the user's vector and the candidate's
        Column("coarse_cosine"),  # the same over the first few dimensions
    ),
    _fill_low_rank,
)
