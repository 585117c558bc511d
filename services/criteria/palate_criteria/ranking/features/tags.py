"""Features from tags: the kinds of place that a user picks, and those that they regret."""

import math

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.config import RankerConfig
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.places import NO_TAG
from palate_criteria.ranking.causes import Cause
from palate_criteria.ranking.features.columns import Column, FeatureGroup, FeatureInputs

# Columns of a user's taste, which has a row for each tag.
SHARE, LIFT, HABIT, REGRET = 0, 1, 2, 3


@finite_kernel
def taste_for_tags(
    items: Ints, signals: Floats, tags: Ints, tag_shares: Floats, config: RankerConfig
) -> Floats:
    """The user's taste: a row for each tag, which is all 0 for one that they have not met.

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
            usual = max(tag_shares[tag], config.rarest_tag_share)
            shrunk = (picked[tag] + config.tag_prior * usual) / (total + config.tag_prior)
            taste[tag, SHARE] = picked[tag] / (len(items) + 1)
            taste[tag, LIFT] = max(1, shrunk / usual)
            surplus = picked[tag] - total * tag_shares[tag] - config.habit_start
            taste[tag, HABIT] = max(0, surplus) / (total + config.habit_prior)
            taste[tag, REGRET] *= (1 - tag_shares[tag]) / (met[tag] + config.regret_prior)
    return taste


@finite_kernel
def _fill(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    shares, lifts, habits, regrets = out
    tags = inputs.tags
    taste = taste_for_tags(items, signals, tags, inputs.tag_shares, inputs.config[0])
    for at, item in enumerate(candidates):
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
            shares[at], lifts[at] = math.sqrt(share / count), quick_log(lift)
            habits[at], regrets[at] = habit, regret


# The share is a mean over the candidate's tags, and the others are their largest.
TAGS = FeatureGroup(
    (
        Column("tag_share", sign=1, cause=Cause.TAG),
        Column("tag_lift", sign=1, cause=Cause.TAG),
        Column("tag_habit", sign=1, weight=1.5, cause=Cause.TAG),
        Column("tag_regret", sign=-1, weight=-2),
    ),
    _fill,
)
