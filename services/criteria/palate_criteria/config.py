"""The constants that a model ranks by.

Each model is stored with its own copy, so a change to a default here takes effect at the next
training and never alters a published model. A new field also needs a line in
`storage/earlier_config.json`, with the value that models without it should use.

Ratings are on a scale of 0 to 1, scores are in log odds, and distances are in km. A "prior" is the
number of average observations that are mixed into a mean, so that a few real ones move it little.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self, cast

import numpy as np


@dataclass(frozen=True)
class RankerConfig:
    # Interaction weights. Ages and half-lives are fractions of the targets in time order.
    poor_weight: float = 0.4  # of a like, since a poor meal still shows where the user goes
    user_half_life: float = 0.15

    # Item statistics
    trend_half_lives: tuple[float, ...] = (0.004, 0.016, 0.064, 0.25)
    most_trend_per_user: float = 10
    liked_share_prior: float = 3
    shortfall_prior: float = 8
    prior_per_visit: float = 0.1  # so that two reviews cannot outweigh hundreds of unrated visits
    new_item_boost: float = 2  # times its own popularity, up to the median item's

    # Expectations of users who are folded in
    anchor_prior: float = 2
    usual_level_prior: float = 5
    fold_in_folds: int = 5
    swarm_steps: int = 5
    swarm_particles: int = 6
    swarm_spread: float = 0.15
    swarm_inertia: float = 0.6
    swarm_attraction: float = 1.5

    # Retrieval. A walk from the user's items has a weight of 1.
    candidates: int = 100
    tier_growth: int = 10
    popularity_weight: float = 0.2
    ease_weight: float = 0.2
    shortfall_weight: float = 10
    nearness_weight: float = 10
    near_km: float = 1.5  # where nearness is a half
    most_anchors: int = 6  # the user's places that nearness is measured from
    most_tags: int = 3

    # Features. Each "least" keeps a logarithm finite.
    popularity_in_walk: float = 0.1
    usual_rating: float = 0.7
    rating_prior: float = 3
    light_user_prior: float = 0.5
    least_sum: float = 0.01
    least_popularity: float = 1e-4
    least_history: float = 0.1
    least_trend: float = 0.5
    least_affinity: float = 1e-3
    coarse_rank: int = 8
    street_km: float = 0.2
    district_km: float = 1
    town_km: float = 5
    most_places: int = 64  # of a longer history, an even sample is measured from
    tag_prior: float = 20
    rarest_tag_share: float = 0.02  # or one visit to a rare kind would fill a list with it
    regret_prior: float = 4
    habit_start: float = 1  # visits beyond the usual number that are put down to chance
    habit_prior: float = 6

    # Adjustments. Stated preferences should reorder likely items, and not call up unlikely ones.
    enjoyment_in_company: float = 16
    stated_level_weight: float = 10
    stated_emphasis_weight: float = 30
    tier_gap: float = 1e-3

    # The moment. Odds fall with (distance + doorstep) ^ −power.
    hour_prior: float = 0.8  # guests at one hour
    doorstep_km: float = 0.2
    distance_power: float = 1.25

    # Returning
    return_rivals: int = 10
    return_days: float = 30
    oldest_return_days: float = 1_000
    return_rating_weight: float = 2
    return_regret_weight: float = 10

    # Variety, at a strength of 1. See ranking/variety.py for the formula.
    fame_weight: float = 1.0
    fame_scale: float = 0.5
    head_weight: float = 1.0
    own_kind_weight: float = 0.7
    other_kind_weight: float = 1.2
    crowded_cards: int = 6
    chain_gap: float = 100
    rank_prior: float = 3

    # Fatigue
    ignored_days: int = 3
    fatigue_days: int = 30  # after which a view is forgotten
    fatigue_weight: float = 0.5  # for each day

    # Shelves
    trending_mix: tuple[float, ...] = (0, 0.5, 0.5, 0)  # of `trend_half_lives`
    new_days: float = 30

    # Similar places. Each "lift" multiplies odds.
    same_kind_lift: float = 60
    all_kinds_lift: float = 6
    like_price_gap: float = 0.4  # in `Places.prices`, where $ to $$ is 0.29
    unlocated_km: float = 20
    well_known_guests: float = 30
    most_guests: int = 500  # of more, an even sample is taken
    fewest_in_city: int = 10  # other places, or else the list goes by distance
    own_taste_weight: float = 0.25

    # Claims: what must be true before a card gives a reason or a label.
    least_gain: float = 0.1
    credit_doubt: float = 0.12  # of the gains from nearness and tags, which are shared out roughly
    least_picked: float = 0.45  # of a kind: a save, or a visit to a place that is of two
    area_km: float = 4
    suiting_share: float = 0.25  # of each member's candidates
    walking_km_an_hour: float = 3.8  # in a straight line, so slower than along streets
    most_walk_minutes: int = 15
    least_hour_guests: float = 1.5  # it takes four, as each is spread over several hours
    least_hour_lift: float = 1.3
    regular_visits: int = 3
    leaders_of_kind: int = 3
    fewest_of_kind: int = 10
    fewest_guests: int = 3
    fewest_ratings: int = 5
    fewest_for_popular: float = 10
    least_liked_share: float = 0.6
    least_rise: float = 1.5  # times the item's usual share of guests
    claimed_trend: int = 2  # a place in `trend_half_lives`
    least_margin: float = 0.025  # a tenth of a point on 1–5
    most_reasons: int = 3
    most_leads: int = 4  # of ten cards that one type leads, where there is another to give

    @cached_property
    def packed(self) -> Sequence[Self]:
        """The single numbers as one record, which a kernel reads as `packed[0].name`.

        The record is in an array because numba takes that ten times as quickly.
        """
        numbers = tuple(getattr(self, name) for name in _LAYOUT.names or ())
        return cast(Sequence[Self], np.array([numbers], _LAYOUT))


# One object for all models, which spares numba a comparison at each call.
_LAYOUT = np.dtype(
    [(own.name, own.type) for own in fields(RankerConfig) if np.isscalar(own.default)]
)
