"""Which of a user's items did most for a candidate: the one without which its score is lowest."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.components.item_knn import EASE, WALK
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.features.build import fill_from_sums, fill_sums, slots_of
from palate_criteria.ranking.features.columns import FEATURE_COUNT, Feature
from palate_criteria.ranking.model import FeatureInputs
from palate_criteria.ranking.network import Network, blend_scores

# Of a longer history, only each candidate's most strongly linked item is tried.
_MOST_TRIED = 12


@finite_kernel
def strongest_rows(
    own: Ints,
    signals: Floats,
    items: Ints,
    features: Floats,
    overall: Floats,
    sources: FeatureInputs,
    network: Network,
) -> tuple[Ints, Floats]:
    """For each item, that row of the user's, and how far the score then falls."""
    rows, falls = np.full(len(items), NOTHING), np.zeros(len(items))
    for start in range(0, len(items) if len(own) else 0, _MOST_TRIED):
        end = min(start + _MOST_TRIED, len(items))
        tried, links, table = _left_out(
            own, signals, items[start:end], features[start:end], sources
        )
        predicted = np.empty(len(table), np.float32)
        for row in range(len(table)):
            predicted[row] = overall[start + row % (end - start)]
        scores = blend_scores(table, predicted, np.zeros(len(table)), network)
        _pick(tried, links, scores, rows[start:end], falls[start:end])
    return rows, falls


@finite_kernel
def _links(own: Ints, items: Ints, neighbours: Ints, weights: Floats) -> Floats:
    """The weights from each of the user's items to each candidate, then a blank row for each."""
    trained, width = neighbours.shape
    slots = slots_of(items, trained)
    links = np.zeros((len(own) + len(items), len(items), 2), np.float32)
    for row, item in enumerate(own):
        for k in range(width if item < trained else 0):
            slot = slots[neighbours[item, k]] - 1
            if slot >= 0:
                links[row, slot, WALK] = weights[item, k, WALK]
                links[row, slot, EASE] = weights[item, k, EASE]
    return links


@finite_kernel
def _left_out(
    own: Ints, signals: Floats, items: Ints, features: Floats, sources: FeatureInputs
) -> tuple[Ints, Floats, Floats]:
    """The rows tried, the links, and the items' features without each row and then with all.

    The sums run over the links alone, renumbered. The second walk is too dear to take again.
    """
    links, count = _links(own, items, sources.neighbours, sources.weights), len(items)
    tried = np.arange(len(own))
    if len(own) > _MOST_TRIED:
        strengths = links[: len(own)].sum(axis=2).T * signals[:, Signal.WEIGHT]
        tried = np.unique(np.argmax(strengths, axis=1))
    targets = np.arange(len(own), len(links)).astype(np.int32)
    neighbours = np.empty((len(links), count), np.int32)
    neighbours[:] = targets
    table = np.zeros(((1 + len(tried)) * count, FEATURE_COUNT), np.float32)
    for at, row in enumerate(tried):
        kept = np.flatnonzero(np.arange(len(own)) != row).astype(np.int32)
        part, rest = table[at * count : (at + 1) * count], signals[kept]
        fill_sums(part, kept, rest, targets, neighbours, links)
        fill_from_sums(part, own[kept], rest, items, sources)
        for slot in range(count if len(kept) else 0):
            part[slot, Feature.SECOND_WALK] = features[slot, Feature.SECOND_WALK]
    table[len(tried) * count :] = features
    return tried, links, table


@finite_kernel
def _pick(tried: Ints, links: Floats, scores: Floats, rows: Ints, falls: Floats) -> None:
    """A row counts by how much more the score falls without it than without the others."""
    scores = scores.reshape(1 + len(tried), len(rows))
    for slot in range(len(rows)):
        whole, without = scores[-1, slot], scores[:-1, slot]
        lowest = without.argmin()
        others = (without.sum() - without[lowest]) / (len(tried) - 1) if len(tried) > 1 else whole
        if links[tried[lowest], slot, WALK] > 0:
            rows[slot], falls[slot] = tried[lowest], others - without[lowest]
