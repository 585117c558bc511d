"""Features from items' details: nearness to the user's places, and their prices."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.places import NO_PRICE
from palate_criteria.ranking.features.columns import Feature

# Nearness is 1 / (1 + (distance / this)²).
_STREET_KM, _DISTRICT_KM, _TOWN_KM = 0.2, 1.0, 5.0
_LEAST_NEARNESS = 0.01
_LEAST_RECENT_WEIGHT = 0.01
# Of a longer history, an even sample is measured from.
_MOST_PLACES = 64


@finite_kernel
def fill_nearness(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, points: Floats
) -> None:
    """Each is log(1 + the mean nearness / its least), and so 0 far from all the user's places."""
    located = [row for row, item in enumerate(items) if points[item, 0] != 0]
    rows = located[:: 1 + len(located) // _MOST_PLACES]
    if not rows:
        return
    east, north, up, street, district, town, lately = np.zeros((7, len(candidates)), np.float32)
    for slot, item in enumerate(candidates):
        east[slot], north[slot], up[slot] = points[item, 0], points[item, 1], points[item, 2]
    recent_total = _LEAST_RECENT_WEIGHT
    for row in rows:
        recent_total += signals[row, Signal.RECENT_WEIGHT]
    for row in rows:
        item = items[row]
        x, y, z = points[item, 0], points[item, 1], points[item, 2]
        weight = np.float32(signals[row, Signal.WEIGHT] / len(rows) / _LEAST_NEARNESS)
        recent = np.float32(signals[row, Signal.RECENT_WEIGHT] / recent_total / _LEAST_NEARNESS)
        for slot in range(len(candidates)):
            square = (east[slot] - x) ** 2 + (north[slot] - y) ** 2 + (up[slot] - z) ** 2
            street[slot] += weight * _nearness(square, _STREET_KM)
            district[slot] += weight * _nearness(square, _DISTRICT_KM)
            town[slot] += weight * _nearness(square, _TOWN_KM)
            lately[slot] += recent * _nearness(square, _DISTRICT_KM)
    for slot in range(len(candidates)):
        table[slot, Feature.NEAR_STREET] = quick_log(1 + street[slot])
        table[slot, Feature.NEAR_DISTRICT] = quick_log(1 + district[slot])
        table[slot, Feature.NEAR_TOWN] = quick_log(1 + town[slot])
        table[slot, Feature.NEAR_RECENT] = quick_log(1 + lately[slot])


@finite_kernel
def _nearness(square: np.float32, km: float) -> np.float32:
    return np.float32(km * km) / (np.float32(km * km) + square)


@finite_kernel
def fill_price(
    table: Floats, items: Ints, signals: Floats, candidates: Ints, prices: Floats
) -> None:
    total = weight = 0.0
    for row, item in enumerate(items):
        if prices[item] != NO_PRICE:
            total += signals[row, Signal.WEIGHT] * prices[item]
            weight += signals[row, Signal.WEIGHT]
    for slot, item in enumerate(candidates):
        if prices[item] != NO_PRICE:
            table[slot, Feature.PRICE_GAP] = abs(prices[item] * weight - total) / (weight + 1)
