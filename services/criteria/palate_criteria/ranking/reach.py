"""Which items are within reach of some places."""

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.data.places import Places, chord

# The user's places within this share of the reach are measured from together, in one pass.
_GROUP = 0.25


def within_reach(places: Places, items: Ints, km: float) -> Bools | None:
    """A mask of the items within `km` of one of these. It is None where that rules nothing out."""
    if not km or places.span <= chord(km):
        return None
    return around(places, places.points[items], km)


def around(places: Places, points: Floats, km: float) -> Bools | None:
    """A mask of the items within `km` of one of the points, or None if there is no point."""
    anchors = points[points[:, 0] != 0].astype(np.float32)
    return _within(anchors, places.axes, chord(km)) if km and len(anchors) else None


@finite_kernel
def _within(anchors: Floats, axes: Floats, reach: float) -> Bools:
    east, north, up = axes
    is_near, is_done = np.zeros(len(east), np.bool_), np.zeros(len(anchors), np.bool_)
    squares, limit = np.empty(len(east), np.float32), np.float32(reach**2)
    for leader, (x, y, z) in enumerate(anchors):
        if is_done[leader]:
            continue
        gaps = ((anchors - anchors[leader]) ** 2).sum(1)
        is_member = ~is_done & (gaps <= (_GROUP * reach) ** 2)
        is_done |= is_member
        members, margin = anchors[is_member], np.float32(((1 + _GROUP) * reach) ** 2)
        doubtful = 0
        for item in range(len(east)):
            squares[item] = (east[item] - x) ** 2 + (north[item] - y) ** 2 + (up[item] - z) ** 2
            is_near[item] |= squares[item] <= limit
            doubtful += (squares[item] <= margin) & ~is_near[item]
        for item in range(len(east) if doubtful else 0):
            if squares[item] <= margin and not is_near[item]:
                for a, b, c in members:
                    square = (east[item] - a) ** 2 + (north[item] - b) ** 2 + (up[item] - c) ** 2
                    is_near[item] |= square <= limit
    return np.asarray(is_near)
