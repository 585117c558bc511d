"""The moment: how the time of a meal, and where the diner is, change each item's odds."""

from datetime import datetime

import numpy as np

from palate.arrays import Floats
from palate.kernels import finite_kernel
from palate_criteria.ranking.model import Recommender


def moment_lifts(model: Recommender, at: datetime | None, near: Floats | None) -> Floats | None:
    """The factor for each item's odds, or None if the request says nothing of the moment."""
    config, lifts = model.config, None
    if at and model.crowds.has_hours:
        lifts = model.crowds.hour_lifts(model.places, at, config)
    if near is not None:
        by_distance = _distances(model.places.axes, near.astype(np.float32), config.doorstep_km)
        np.power(by_distance, np.float32(-config.distance_power), out=by_distance)
        lifts = by_distance if lifts is None else by_distance * lifts
    return lifts


@finite_kernel
def _distances(axes: Floats, point: Floats, added_km: float) -> Floats:
    (east, north, up), (x, y, z) = axes, point
    found = np.empty(len(east), np.float32)
    for item in range(len(east)):
        square = (east[item] - x) ** 2 + (north[item] - y) ** 2 + (up[item] - z) ** 2
        found[item] = np.sqrt(square) + np.float32(added_km)
    return found
