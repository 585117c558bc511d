"""Features from tags: the kinds of place that a user picks, and those that they regret."""

import math

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.places import NO_TAG
from palate_criteria.ranking.features.columns import Feature

# Columns of a user's taste, which has a row for each tag.
SHARE, LIFT, HABIT, REGRET = 0, 1, 2, 3

# A user's mix of tags is shrunk toward the catalogue's by this many items.
_PRIOR_ITEMS = 20
# Or one visit to a rare kind of place would fill a list with it.
_RAREST_SHARE = 0.02
_PRIOR_UNREGRETTED = 4
# It takes this many more of a kind than usual to begin a habit, and this many to half form it.
_BY_CHANCE, _HALF_A_HABIT = 1, 6


@finite_kernel
def taste_for_tags(items: Ints, signals: Floats, tags: Ints, tag_shares: Floats) -> Floats:
    """All are 0 for a tag that the user has not met. For the others:

    lift = max(1, the user's shrunk share of the tag / its share of the catalogue)
    habit = the user's count of the tag beyond the usual, as a shrunk share of all their items
    regret = the user's shrunk mean regret of the tag · the share of items without it
    """
    taste, total = np.zeros((len(tag_shares), 4), np.float32), 0.0
    picked, met = np.zeros((2, len(tag_shares)), np.float32)
    for row, item in enumerate(items):
        regret = signals[row, Signal.REGRET]
        weight = 0.0 if regret else signals[row, Signal.WEIGHT]
        total += weight
        for tag in tags[item]:
            picked[tag] += weight
            met[tag] += 1.0 if regret else weight
            taste[tag, REGRET] += regret
    for item in items:
        for tag in tags[item]:
            if tag == NO_TAG or taste[tag, LIFT]:
                continue
            usual = max(tag_shares[tag], _RAREST_SHARE)
            shrunk = (picked[tag] + _PRIOR_ITEMS * usual) / (total + _PRIOR_ITEMS)
            taste[tag, SHARE] = picked[tag] / (len(items) + 1)
            taste[tag, LIFT] = max(1, shrunk / usual)
            surplus = picked[tag] - total * tag_shares[tag] - _BY_CHANCE
            taste[tag, HABIT] = max(0, surplus) / (total + _HALF_A_HABIT)
            taste[tag, REGRET] *= (1 - tag_shares[tag]) / (met[tag] + _PRIOR_UNREGRETTED)
    return taste


@finite_kernel
def fill_tags(table: Floats, taste: Floats, candidates: Ints, tags: Ints) -> None:
    for slot, item in enumerate(candidates):
        share, lift, habit, regret, count = 0.0, 1.0, 0.0, 0.0, 0
        for tag in tags[item]:
            if tag == NO_TAG:
                break
            share += taste[tag, SHARE]
            lift = max(lift, taste[tag, LIFT])
            habit = max(habit, taste[tag, HABIT])
            regret = max(regret, taste[tag, REGRET])
            count += 1
        if count:
            table[slot, Feature.TAG_SHARE] = math.sqrt(share / count)
            table[slot, Feature.TAG_LIFT] = quick_log(lift)
            table[slot, Feature.TAG_HABIT] = habit
            table[slot, Feature.TAG_REGRET] = regret
