"""Generated ratings with planted expectations and penalties, for the demo and for checks."""

from dataclasses import dataclass

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.data.ratings import Ratings

# P_over − P_under of the two groups. The first is the larger.
PLANTED_DIFFERENCES = np.array([0.3, -0.3])
_SECOND_GROUP_SHARE = 0.3
CUISINES = 8
# Maps a rating on 0–1 to a more generous one.
_SKEW = (0, 0.3, 0.5, 0.75, 1), (0, 0.4, 0.75, 1, 1)


@dataclass(frozen=True)
class PlantedRatings:
    ratings: Ratings
    expectations: Floats
    groups: Ints


def generate_ratings(
    users: int,
    items: int,
    count: int,
    seed: int = 0,
    criteria: int = 4,
    opposed: bool = True,
    skewed: bool = False,
) -> PlantedRatings:
    """About `count` ratings on five levels, with long-tailed users and items.

    A user mostly visits one cuisine. Their overall rating follows the PEM utility of what they
    met. Unless `opposed`, everyone belongs to the first group. `skewed` ratings lean to the top,
    as real ones do.
    """
    random = np.random.default_rng(seed)
    expectations = random.normal(0.55, 0.17, (users, criteria)).clip(0, 1)
    groups = (random.random(users) < _SECOND_GROUP_SHARE * opposed).astype(int)
    quality = random.normal(0.55, 0.06, (items, 1)) + random.normal(0, 0.22, (items, criteria))
    who, what = _visits(users, items, count, random)
    met = (quality[what] + random.normal(0, 0.06, (len(who), criteria))).clip(0, 1)
    gaps = met - expectations[who]
    penalty = np.sign(gaps.sum(1)) * PLANTED_DIFFERENCES[groups[who]] / 2
    utility = 1 - np.sqrt((gaps**2).mean(1)) + penalty
    overall = 0.62 + 1.5 * (utility - 0.75) + random.normal(0, 0.05, len(who))
    unit = np.column_stack([overall, met]).clip(0, 1)
    if skewed:
        unit = np.interp(unit, *_SKEW)
    values = np.round(4 * unit).astype(np.float32) / 4
    return PlantedRatings(Ratings(who, what, values, users, items, 0.75), expectations, groups)


def _visits(users: int, items: int, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    activity, fame = random.lognormal(0, 0.9, users), random.lognormal(0, 1.1, items)
    # Every user and item appears at least once; the rest is drawn.
    cover = np.arange(max(users, items))
    pairs = np.unique(cover % users * items + cover % items)
    for _ in range(8):
        missing = max(0, count - len(pairs))
        who = random.choice(users, missing, p=activity / activity.sum())
        what = random.choice(items, missing, p=fame / fame.sum())
        for cuisine in range(min(CUISINES, items)):
            loyal = (who % CUISINES == cuisine) & (random.random(missing) < 0.6)
            own = fame[cuisine::CUISINES]
            what[loyal] = cuisine + CUISINES * random.choice(
                len(own), loyal.sum(), p=own / own.sum()
            )
        pairs = np.union1d(pairs, who * items + what)
    return (pairs // items).astype(np.int32), (pairs % items).astype(np.int32)
