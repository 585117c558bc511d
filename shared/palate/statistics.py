"""Means and paired comparisons over users."""

import math
from typing import TypedDict

import numpy as np
from scipy.special import stdtr, stdtrit

from palate.arrays import Floats, Ints


class Estimate(TypedDict):
    mean: float
    low: float
    high: float
    p: float


def standard_error(values: Floats, users: Ints | Floats | None = None) -> float:
    """The standard error of the mean, or infinity with under two users.

    A user's cases are not independent, so with `users` it is clustered by them.
    """
    residuals = values - values.mean() if len(values) else values
    if users is not None:
        residuals = np.bincount(np.unique(users, return_inverse=True)[1], residuals)
    count = len(residuals)
    if count < 2:
        return math.inf
    return float(np.sqrt(count / (count - 1) * (residuals**2).sum()) / len(values))


def terms_of_ratio(parts: Floats, wholes: Floats) -> Floats:
    """A value for each case, whose mean is Σ parts / Σ wholes and whose spread gives its error."""
    if not wholes.any():
        return np.full(len(parts), math.nan)
    ratio = parts.sum() / wholes.sum()
    return np.asarray(ratio + (parts - ratio * wholes) / wholes.mean())


def wins_by_a_standard_error(gains: Floats, users: Ints | None = None) -> bool:
    return len(gains) > 0 and bool(gains.mean() > standard_error(gains, users))


def estimate(values: Floats, users: Ints | Floats) -> Estimate:
    """The mean of `values`, its 95% interval and the two-sided p for a mean of zero.

    With one value a user this is Student's t-test, and on differences the paired one.
    """
    mean = float(values.mean()) if len(values) else math.nan
    error, freedom = standard_error(values, users), len(np.unique(users)) - 1
    if freedom < 1:
        return Estimate(mean=mean, low=math.nan, high=math.nan, p=1.0)
    half = error * float(stdtrit(freedom, 0.975))
    p = float(2 * stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Estimate(mean=mean, low=mean - half, high=mean + half, p=p)
