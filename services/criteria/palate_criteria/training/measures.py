"""What a top ten is worth, and how personal it is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.arrays import Bools, Ints
from palate.ndcg import ndcg_of_hits
from palate_criteria.components.crowds import fame_of
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.places import NO_TAG, Places


@dataclass(frozen=True)
class Yardstick:
    """Measures lists that were made from `train` against the `held` rows."""

    train: Feedback
    held: Feedback
    places: Places

    @cached_property
    def is_head(self) -> Bools:
        return fame_of(self.train, self.places, RankerConfig()) >= 1

    @cached_property
    def _is_poor(self) -> Bools:
        return self.held.poor

    def of(self, user: int, top: Ints) -> dict[str, float]:
        """The measures of a user's top ten, best first, without those that do not apply.

        `rated` and `poor` count its items that the user went on to rate, and to rate poorly.
        """
        rows = self.held.rows_of(user)
        held, is_shown = self.held.items[rows], self.held.items[rows] == top[:, None]
        is_hit, is_rated = self.held.positive[rows], self.held.kinds[rows] == Kind.RATING
        found = {
            "ndcg": _ndcg(is_shown, is_hit),
            "tail_ndcg": _ndcg(is_shown, is_hit & ~self.is_head[held]),
            "head_share": self.is_head[top].mean() if len(top) else math.nan,
            "own_kind": self._own_kind(user, top),
            "rated": is_shown[:, is_rated].sum() if is_rated.any() else math.nan,
            "poor": is_shown[:, self._is_poor[rows]].sum() if is_rated.any() else math.nan,
        }
        return {name: float(value) for name, value in found.items() if not math.isnan(value)}

    def _own_kind(self, user: int, top: Ints) -> float:
        """The share of the items that are of a kind that the user has been to."""
        targets, kinds = self.train.targets, self.places.kinds
        is_own = np.zeros(len(self.places.tag_codes) + 1, bool)
        is_own[kinds[targets.items[targets.rows_of(user)]]] = True
        is_own[NO_TAG] = False
        return float(is_own[kinds[top]].any(1).mean()) if is_own.any() and len(top) else math.nan


def _ndcg(is_shown: Bools, is_hit: Bools) -> float:
    """From `is_shown` of (the top, held items), and which held items are hits."""
    if not is_hit.any():
        return math.nan
    hits = np.any(is_shown[None, :, is_hit], axis=2)
    return float(ndcg_of_hits(np.asarray(hits), is_hit.sum(keepdims=True))[0])
