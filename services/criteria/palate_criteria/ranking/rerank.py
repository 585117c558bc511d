"""Re-ranking: changes to a score that depend on the other items of the list."""

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.ranking.query import Query


def rerank(query: Query, tiers: list[Ints], scores: Floats) -> Floats:
    """Lower each later tier below the earlier ones, so that a list's start never changes."""
    start = len(tiers[0])
    for tier in tiers[1:]:
        later = scores[start : start + len(tier)]
        overlap = later.max(initial=-np.inf) - scores[:start].min() + query.model.config.tier_gap
        later -= max(overlap, 0)
        start += len(tier)
    return scores
