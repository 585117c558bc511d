"""Means and paired comparisons over users."""

from typing import TypedDict

import numpy as np
from scipy import stats

from palate.arrays import Floats, Ints


class Estimate(TypedDict):
    mean: float
    low: float
    high: float
    p: float


def estimate(values: Floats, users: Ints) -> Estimate:
    """The mean of `values`, its 95% interval and the two-sided p for a mean of zero.

    A user's cases are not independent, so the error is clustered by user. With one value a
    user this is Student's t-test, and on differences the paired one.
    """
    mean = float(values.mean()) if len(values) else float("nan")
    _, cluster = np.unique(users, return_inverse=True)
    residuals = np.bincount(cluster, values - mean)
    count = len(residuals)
    if count < 2:
        return Estimate(mean=mean, low=float("nan"), high=float("nan"), p=1.0)
    error = float(np.sqrt(count / (count - 1) * (residuals**2).sum()) / len(values))
    half = error * float(stats.t.ppf(0.975, count - 1))
    p = float(2 * stats.t.sf(abs(mean) / error, count - 1)) if error else float(mean == 0)
    return Estimate(mean=mean, low=mean - half, high=mean + half, p=p)
