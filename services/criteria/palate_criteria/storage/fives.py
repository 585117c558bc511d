"""The fives in which ratings entered an owner's figures, and in which they leave them.

A batch is the ratings of one item that entered together. In each column, those of one role are cut
into fives, and the last five takes the remainder. Returning raters are dealt among the fives of
newcomers and never leave without them, or their sum would show who had gone from among them.
"""

from enum import IntEnum

import numpy as np

from palate.arrays import Bools, Ints
from palate.limits import SMALLEST_GROUP


class Role(IntEnum):
    """How a value entered an owner's figures. It is stored, and negated once its five has left."""

    NONE = 0
    NEW = 1
    RETURNED = 2
    CHANGED = 3
    CLEARED = 4


def leaving_rows(batches: Ints, people: Ints, roles: Ints, is_deleted: Bools) -> Bools:
    """A mask of one column's rows that leave the owner's figures with the deleted people.

    A person has a row in each batch that they entered with, oldest first. They take every five of
    theirs along, whose members do the same. `is_deleted` is by person.
    """
    fives = _fives(batches, abs(roles))
    is_live = roles > Role.NONE
    is_shown = np.zeros(len(is_deleted), bool)
    is_shown[people[is_live]] = roles[is_live] != Role.CLEARED  # the last row of each decides
    leaves = is_deleted.copy()
    while True:
        broken = fives[is_live & leaves[people]]
        rows = is_live & np.isin(fives, broken)
        staying = np.flatnonzero(is_shown & ~leaves)
        if not leaves[people[rows]].all():
            leaves[people[rows]] = True
        elif 0 < (is_shown & leaves).sum() < SMALLEST_GROUP and len(staying):
            leaves[staying[-1]] = True  # some of the five had cleared this value
        else:
            return np.asarray(rows)


def _fives(batches: Ints, roles: Ints) -> Ints:
    """For each row, a number that identifies its group of five."""
    kinds = np.minimum(roles, Role.CHANGED)  # clearing a value is a change like any other
    groups = batches * len(Role) + kinds
    sizes = np.bincount(groups)
    ranks = groups.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[groups]
    has_returned = kinds == Role.RETURNED
    joined = np.where(has_returned, batches * len(Role) + Role.NEW, groups)
    counts = np.maximum(sizes[joined] // SMALLEST_GROUP, 1)
    in_order = np.minimum(ranks // SMALLEST_GROUP, counts - 1)
    return np.asarray(joined * len(roles) + np.where(has_returned, ranks % counts, in_order))
