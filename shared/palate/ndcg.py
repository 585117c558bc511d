"""NDCG@10, the measure that training maximises and evaluation reports."""

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import kernel

TOP = 10


def discount(beaten_by: Floats | Ints) -> Floats:
    """1 / log₂(rank + 1) within the top, and else 0. It is the NDCG of a list with one hit."""
    return np.asarray((beaten_by < TOP) / np.log2(beaten_by + 2))


DISCOUNTS = discount(np.arange(TOP))
PAPER_DISCOUNTS = 1 / np.maximum(1, np.log2(np.arange(1, TOP + 1)))


@kernel
def dcg(scores: Floats, gains: Floats, discounts: Floats, order: Ints) -> float:
    """Σ gain · discount over the best-scored rows; ties keep their order. `order` is scratch."""
    size = 0
    for row in range(len(gains)):
        if size == TOP and scores[row] <= scores[order[TOP - 1]]:
            continue
        at = min(size, TOP - 1)
        while at > 0 and scores[order[at - 1]] < scores[row]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = row
        size = min(size + 1, TOP)
    total = 0.0
    for rank in range(size):
        total += gains[order[rank]] * discounts[rank]
    return total


@kernel
def inverse_ideals(starts: Ints, gains: Floats, discounts: Floats) -> Floats:
    """1 / the best DCG for each user; 0 for one with under two rows or no gain."""
    inverse = np.zeros(len(starts) - 1)
    order = np.empty(TOP, np.int64)
    for user in range(len(inverse)):
        own = gains[starts[user] : starts[user + 1]]
        ideal = dcg(own, own, discounts, order)
        if len(own) > 1 and ideal > 0:
            inverse[user] = 1 / ideal
    return inverse


def ndcg(scores: Floats, gains: Floats, discounts: Floats = DISCOUNTS) -> float:
    """The NDCG@10 of one list ranked by `scores`. It must hold some gain."""
    order = np.empty(TOP, np.int64)
    scores, gains = scores.astype(np.float64), gains.astype(np.float64)
    return dcg(scores, gains, discounts, order) / dcg(gains, gains, discounts, order)


def ndcg_of_hits(hits: Bools, relevant_counts: Ints) -> Floats:
    """Each list's NDCG@10, from `hits` of (lists, up to TOP) and its count of relevant items."""
    ideal = np.cumsum(DISCOUNTS)[np.minimum(relevant_counts, TOP) - 1]
    return np.asarray(hits @ DISCOUNTS[: hits.shape[1]] / ideal)
