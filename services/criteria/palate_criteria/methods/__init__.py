"""Every method that is served. To add one, write its file and list it here."""

from palate_criteria.methods import blend, ease, shelves, simple
from palate_criteria.ranking.query import Method
from palate_criteria.utility.formula import UTILITY_METHODS

DEFAULT_METHOD = "blend"

METHODS: dict[str, Method] = {
    "most-liked": simple.MOST_LIKED,
    "mf": simple.PREDICTED_RATING,
    **{name: simple.by_utility(name) for name in UTILITY_METHODS},
    "ease": ease.ease(),
    "blend": blend.BLEND,
    "again": shelves.AGAIN,
    "trending": shelves.TRENDING,
    "new": shelves.NEW,
}
