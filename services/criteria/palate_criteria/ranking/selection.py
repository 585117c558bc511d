"""Picking a request's candidates from odds that cover the whole catalogue."""

from palate.arrays import Floats, Ints
from palate_criteria.ranking.query import Query
from palate_criteria.ranking.top_k import top_k
from palate_criteria.ranking.variety import varied_odds


def likeliest(query: Query, odds: Floats, size: int) -> Ints:
    """The allowed items with the best odds, once the moment and variety are allowed for."""
    user, inputs = query.user, query.model.variety_inputs
    if query.lifts is not None:
        odds = odds * query.lifts
    if query.variety or (query.variety is not None and inputs.chain_count > 1):
        odds = varied_odds(odds, query.allowed, user.items, user.signals, query.variety, inputs)
    return top_k(odds, query.allowed, size)
