"""Fatigue: a card that a user saw and ignored on several earlier days sinks for them.

Days are counted by the item's own clock. Today's views do not count, so pages stay stable.
"""

from datetime import UTC, datetime

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate.limits import DAY_SECONDS
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.user import UserState


def fatigue(model: Recommender, user: UserState, candidates: Ints) -> Floats:
    """What each candidate loses: a weight for each earlier day, once there are enough days."""
    now, (items, dates) = datetime.now(UTC), user.ignored
    offsets = model.places.offsets_at(now, items)
    ages = (now.timestamp() + offsets) // DAY_SECONDS - (dates + offsets) // DAY_SECONDS
    return _losses(items, ages, candidates, len(model.places.points), model.config.packed[0])


def before_todays_views(model: Recommender, user: UserState) -> UserState:
    """The user without the items that they first saw today, on a site where views have weight."""
    view_weight = model.interaction_weights.event_weights[Kind.VIEW.value]
    if model.history.target_from == Kind.VIEW or not view_weight:
        return user
    now = datetime.now(UTC)
    offsets = model.places.offsets_at(now, user.items)
    midnights = (now.timestamp() + offsets) // DAY_SECONDS - offsets / DAY_SECONDS
    is_view = user.signals[:, Signal.KIND] == Kind.VIEW
    kept = ~is_view | (user.signals[:, Signal.DAY] < midnights.astype(np.float32))
    return user._replace(items=user.items[kept], signals=user.signals[kept])


@finite_kernel
def _losses(
    items: Ints, ages: Floats, candidates: Ints, item_count: int, config: RankerConfig
) -> Floats:
    days = np.zeros(item_count, np.uint8)
    for row, item in enumerate(items):
        is_another_day = row == 0 or items[row - 1] != item or ages[row - 1] != ages[row]
        days[item] += is_another_day and 0 < ages[row] <= config.fatigue_days
    own = days[candidates]
    return np.asarray(config.fatigue_weight * own * (own >= config.ignored_days))
