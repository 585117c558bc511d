"""PEMC: a penalty for each criterion, in proportion to the excess or the shortfall."""

import numpy as np
from scipy.optimize import nnls

from palate.arrays import Floats, Ints
from palate_criteria.data.ratings import means_by
from palate_criteria.utility.expectations import RatedLists
from palate_criteria.utility.formula import SLOPES, compare_rows, no_penalties

# With these weights utility rises evenly with every criterion; the fit is shrunk toward them.
_EVEN_EXCESS, _EVEN_SHORTFALL = 1.0, 0.0
_L2, _CLUSTER_L2 = 0.3, 3.0
# So that every criterion counts for something, and a weight on it can count for more.
_LEAST_SLOPE = 0.1


def graded_penalties(lists: RatedLists, expectations: Floats, clusters: Ints, count: int) -> Floats:
    """Rows of penalties that make utility follow the overall rating within each user.

    Utility is linear in the slopes, so non-negative ridge regression finds them without a search.
    """
    width, own = expectations.shape[1], expectations[lists.users]
    gaps = lists.criteria - own
    similarity, _ = compare_rows(own, np.minimum(lists.criteria, own), lists.manhattan)
    columns = np.column_stack(
        [lists.gains - similarity, gaps.clip(0) / width, gaps.clip(None, 0) / width]
    )
    columns -= means_by(lists.users, columns, len(clusters), np.array(0.0), 1e-6)[lists.users]
    least = np.repeat([_LEAST_SLOPE, 0], width)

    def solve(rows: Floats, start: Floats, l2: float) -> Floats:
        design = rows[:, 1:].astype(np.float64)
        gram = design.T @ design + l2 * np.eye(len(start))
        moments = design.T @ rows[:, 0] + l2 * start - gram @ least
        root = np.linalg.cholesky(gram)
        return np.asarray(least + nnls(root.T, np.linalg.solve(root, moments))[0])

    shared = solve(columns, np.repeat([_EVEN_EXCESS, _EVEN_SHORTFALL], width), _L2)
    penalties = no_penalties(count, width)
    for cluster in range(count):
        rows = columns[clusters[lists.users] == cluster]
        penalties[cluster, SLOPES:] = solve(rows, shared, _CLUSTER_L2)
    return penalties
