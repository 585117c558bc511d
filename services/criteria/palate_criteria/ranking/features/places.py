"""Features from items' details: nearness to the user's places, and their prices."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.places import NO_PRICE, nearness
from palate_criteria.ranking.causes import Cause
from palate_criteria.ranking.features.columns import Column, FeatureGroup, FeatureInputs


@finite_kernel
def _fill_nearness(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    """Fill the nearness features: log(1 + mean nearness / its least), 0 far from all places."""
    street, district, town, lately = out
    config, points = inputs.config[0], inputs.points
    located = [row for row, item in enumerate(items) if points[item, 0] != 0]
    rows = located[:: 1 + len(located) // config.most_places]
    if not rows:
        return
    east, north, up = np.empty((3, len(candidates)), np.float32)
    for at, item in enumerate(candidates):
        east[at], north[at], up[at] = points[item, 0], points[item, 1], points[item, 2]
    recent_total = config.least_sum
    for row in rows:
        recent_total += signals[row, Signal.RECENT_WEIGHT]
    street_km, district_km, town_km = config.street_km, config.district_km, config.town_km
    for row in rows:
        x, y, z = points[items[row]]
        weight = np.float32(signals[row, Signal.WEIGHT] / len(rows) / config.least_sum)
        recent = np.float32(signals[row, Signal.RECENT_WEIGHT] / recent_total / config.least_sum)
        for at in range(len(candidates)):
            square = (east[at] - x) ** 2 + (north[at] - y) ** 2 + (up[at] - z) ** 2
            street[at] += weight * nearness(square, street_km)
            district[at] += weight * nearness(square, district_km)
            town[at] += weight * nearness(square, town_km)
            lately[at] += recent * nearness(square, district_km)
    for column in out:
        for at in range(len(candidates)):
            column[at] = quick_log(1 + column[at])


# In the last, the user's later places count more.
_RANGES = "near_street", "near_district", "near_town", "near_recent"
NEARNESS = FeatureGroup(
    tuple(Column(name, sign=1, cause=Cause.NEARNESS) for name in _RANGES), _fill_nearness
)


@finite_kernel
def _fill_price(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    """Fill in how far each candidate's price is from the user's usual one."""
    prices, total, weight = inputs.prices, 0.0, 0.0
    for row, item in enumerate(items):
        if prices[item] != NO_PRICE:
            total += signals[row, Signal.WEIGHT] * prices[item]
            weight += signals[row, Signal.WEIGHT]
    for at, item in enumerate(candidates):
        if prices[item] != NO_PRICE:
            out[0, at] = abs(prices[item] * weight - total) / (weight + 1)


PRICE = FeatureGroup((Column("price_gap", sign=-1),), _fill_price)
