"""Why an item is in a list: what raised its score, of the things that are true of it."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats, Ints

NOTHING = -1


class Cause(IntEnum):
    """A reason for a score, and its column in `gains`. Those before RETURN are the network's."""

    INTENT = 0  # they saved or clicked it
    HISTORY = 1  # it is a neighbour of one of their items
    TAG = 2
    NEARNESS = 3
    CRITERIA = 4
    TREND = 5
    LIKING = 6
    POPULARITY = 7
    RETURN = 8  # it is one of their own places
    PARTY = 9


CAUSE_COUNT, NETWORK_CAUSES = len(Cause), int(Cause.RETURN)


class Causes(NamedTuple):
    """What raised each item's score. `gains` (items, Cause) is how far each cause did, or 0.

    For each item, `rows` has the row of the user's that did most, and `tags` the tag's code.
    """

    gains: Floats
    rows: Ints
    tags: Ints

    @classmethod
    def only(cls, cause: Cause, count: int) -> Self:
        """The causes for a method that ranks by one thing: each item gains 1 from `cause`."""
        gains = np.zeros((count, len(Cause)))
        gains[:, cause] = 1
        return cls(gains, *np.full((2, count), NOTHING))
