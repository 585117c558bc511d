"""The splits hide what they should, and training weighs time and events by what they tell."""

from dataclasses import replace

import numpy as np
import pytest

from harness.generated_visits import DAY, restless_city
from palate_criteria.components.item_stats import ItemStats, Stat
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import USUAL_EVENT_WEIGHTS, InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.data.splits import evaluation_splits, validation_splits
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.protocol import cross_validate
from palate_criteria.training.fit import TrainOptions, fit

ITEMS = 240
CITY = restless_city(400, ITEMS, 3_000, fashion_days=20)
RANDOM = np.random.default_rng(0)
DETAILS = [
    {"latitude": 3 + north, "longitude": 101 + east, "tags": [f"t{item % 6}"], "price": item % 4}
    for item, (north, east) in enumerate(RANDOM.normal(0, 0.02, (ITEMS, 2)))
]
PLACES = Places.of(DETAILS)


def test_dated_feedback_is_split_by_time_and_a_return_visit_is_no_hit():
    for train, held, by_time in evaluation_splits(CITY, 0) + validation_splits(CITY, 0):
        assert by_time
        assert train.dates.max() < held.dates.min()
        assert not np.isin(held.pairs, train.pairs).any()


def test_rows_sent_on_one_day_are_split_at_random_with_each_pair_on_one_side():
    splits = evaluation_splits(replace(CITY, dates=CITY.dates / 360), 0)
    assert [split.by_time for split in splits] == [False] * 5
    assert sum(len(split.held) for split in splits) == len(CITY.merged) < len(CITY)


def trends(feedback):
    interaction_weights = InteractionWeights.of(
        feedback, USUAL_EVENT_WEIGHTS, by_time=True, config=RankerConfig()
    )
    return ItemStats.fit(feedback.merged, interaction_weights).table[:, Stat.TREND + 2]


def test_one_busy_user_years_later_does_not_wipe_out_the_trends():
    spree = {
        "users": np.full(ITEMS, 400, np.int32),
        "items": np.arange(ITEMS, dtype=np.int32),
        "values": CITY.values[:ITEMS],
        "kinds": CITY.kinds[:ITEMS],
        "dates": np.full(ITEMS, 3_000.0 * DAY),
    }
    joined = {name: np.concatenate([CITY.columns[name], own]) for name, own in spree.items()}
    before, after = trends(CITY), trends(replace(CITY, user_count=401, **joined))
    assert np.abs(after - before).sum() < 0.25 * before.sum()


def test_where_fashion_rules_the_default_keeps_up_with_trending():
    methods = {name: EVALUATED[name] for name in ("most-liked", "trending", "blend", "pemc")}
    outcome = cross_validate(CITY, PLACES, methods, TrainOptions())
    assert list(outcome.coverage) == ["most-liked", "trending", "blend"]
    assert outcome.estimate("trending", "ndcg", against="most-liked")["low"] > 0
    assert outcome.estimate("blend", "ndcg", against="trending")["mean"] > -0.01


@pytest.mark.parametrize("informative", [False, True])
def test_views_are_worth_what_they_tell(informative):
    """Each user keeps to one of twelve circles of items. They view those, or any at random."""
    users = np.sort(RANDOM.integers(0, 1_500, 12_000)).astype(np.int32)
    kinds = np.where(RANDOM.random(len(users)) < 0.6, Kind.VIEW, Kind.VISIT).astype(np.int8)
    circles = np.where(informative | (kinds == Kind.VISIT), users, RANDOM.permutation(users)) % 12
    items = (circles + 12 * RANDOM.integers(0, 15, len(users))).astype(np.int32)
    feedback = replace(
        CITY,
        users=users,
        items=items,
        kinds=kinds,
        values=np.full((len(users), 1), np.nan, np.float32),
        dates=RANDOM.uniform(0, 100 * DAY, len(users)),
        user_count=1_500,
        item_count=180,
    ).in_order()
    model = fit(feedback, Places.blank(180), TrainOptions()).model
    assert (model.interaction_weights.event_weights[Kind.VIEW] > 0) == informative
    visitors = np.bincount(feedback.targets.items, minlength=180)
    assert (model.stats.table[:, Stat.POPULARITY] == visitors).all()


def test_views_of_lists_that_knew_the_held_out_rows_are_worth_nothing():
    """Undated visits, and then views of the place next to each."""
    users = np.repeat(np.arange(1_500, dtype=np.int32), 4)
    pairs = np.concatenate([RANDOM.choice(90, 2, replace=False) for _ in range(1_500)])
    items = np.column_stack([2 * pairs, 2 * pairs + 1]).ravel().astype(np.int32)
    is_view = (items % 2 == 1) & (users % 3 > 0)
    feedback = replace(
        CITY,
        users=users,
        items=items,
        kinds=np.where(is_view, Kind.VIEW, Kind.VISIT).astype(np.int8),
        values=np.full((len(users), 1), np.nan, np.float32),
        dates=np.where(is_view, DAY, -np.inf),
        user_count=1_500,
        item_count=180,
    ).in_order()
    assert (
        fit(feedback, Places.blank(180), TrainOptions()).model.interaction_weights.event_weights[
            Kind.VIEW
        ]
        == 0
    )
