"""Which items are within reach of where a user has been."""

from collections.abc import Sequence

import numpy as np

from palate.arrays import Bools, Floats
from palate.kernels import finite_kernel
from palate_criteria.data.places import Places, chord
from palate_criteria.ranking.user import UserState

# The user's places within this share of the reach are measured from together, in one pass.
_GROUP = 0.25


def within_reach(places: Places, users: Sequence[UserState], km: float) -> Bools | None:
    """A mask of the items within `km` of a user's place, or with no location; None for all."""
    if not km or places.span <= chord(km):
        return None
    anchors = places.points[np.concatenate([user.been_to for user in users])]
    anchors = anchors[anchors[:, 0] != 0]
    return _within(anchors, places.axes, chord(km)) if len(anchors) else None


@finite_kernel
def _within(anchors: Floats, axes: Floats, reach: float) -> Bools:
    east, north, up = axes
    is_near, is_done = east == 0, np.zeros(len(anchors), np.bool_)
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
