"""The kernels of variety and reach against plain versions, and the choice of strength."""

import math
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.generated_visits import DAY
from harness.planted import ITEMS, diner, rows_of
from palate.progress import unwatched
from palate_criteria.components.crowds import fame_of
from palate_criteria.components.ignored_views import IgnoredViews
from palate_criteria.data.feedback import Kind
from palate_criteria.data.kinds import is_kind
from palate_criteria.data.places import EARTH_KM, Places
from palate_criteria.data.splits import Split
from palate_criteria.methods.similar import _Visits, shared_surpluses
from palate_criteria.online.fold_in import fold_in
from palate_criteria.ranking.fatigue import before_todays_views
from palate_criteria.ranking.reach import within_reach
from palate_criteria.ranking.variety import varied_scores
from palate_criteria.training import variety

seeds = st.integers(0, 2**32)


@given(seeds, st.sampled_from([0.0, 0.3, 1.0]))
def test_variety_is_the_plain_greedy_choice(model, seed, strength):
    random, config = np.random.default_rng(seed), model.config
    own = random.choice(40, 4, replace=False).tolist()
    user, items = diner(model, dict.fromkeys(own, Kind.VISIT)), np.arange(60, dtype=np.int32)
    fame, chains = (
        2 * random.random(ITEMS, np.float32),
        random.choice(4, ITEMS, p=[0.7, *[0.1] * 3]),
    )
    inputs = model.variety_inputs._replace(fame=fame, chains=chains.astype(np.int32), chain_count=4)
    scores, due = (
        random.normal(size=60),
        Counter({k: 2 * n for k, n in Counter(i // 10 for i in own).items()}),
    )
    picked = {}

    def value(item):
        shown, kind = Counter(i // 10 for i in picked), item // 10
        heads, others = sum(fame[i] >= 1 for i in picked), sum(not due[i // 10] for i in picked)
        gain = config.own_kind_weight * due[kind] / (due[kind] + 1 + shown[kind])
        gain -= config.fame_weight * math.log1p(config.fame_scale * fame[item])
        gain -= config.head_weight * (fame[item] >= 1) * min(heads / config.crowded_cards, 1)
        gain -= config.other_kind_weight * (not due[kind]) * min(others / config.crowded_cards, 1)
        is_repeat = chains[item] and chains[item] in chains[list(picked)]
        return scores[item] + strength * gain - config.chain_gap * bool(is_repeat)

    for _ in range(20):
        best = max(set(range(60)) - set(picked), key=value)
        picked[best] = value(best)
    found = varied_scores(
        scores, items, np.array([60]), 20, user.items, user.signals, strength, inputs
    )
    assert found[list(picked)] == pytest.approx(list(picked.values()), abs=1e-4)
    assert np.argsort(-found)[:20].tolist() == list(picked)


@given(seeds)
def test_reach_is_the_distance_from_the_nearest_of_the_users_places(model, seed):
    random = np.random.default_rng(seed)
    details = [{"latitude": 50 + 4 * a, "longitude": 6 * b} for a, b in random.random((ITEMS, 2))]
    places = Places.of([{}, *details[1:]])
    user = diner(model, dict.fromkeys(random.choice(ITEMS, 8).tolist(), Kind.VISIT))
    anchors = places.points[user.items[user.items > 0]]
    chords = np.linalg.norm(places.points[1:, None] - anchors, axis=2).min(1)
    km = 2 * EARTH_KM * np.arcsin(chords / 2 / EARTH_KM)
    found, is_clear = within_reach(places, user.items, 100), abs(km - 100) > 0.01
    assert not found[0]
    assert (found[1:] == (km <= 100))[is_clear].all()


def test_shared_guests_are_counted_against_chance(model):
    history, item = model.history, 3
    has_left = np.arange(history.user_count) % 5 == 0
    went = history.matrix().toarray()
    shared = went[(went[:, item] > 0) & ~has_left].sum(0) * (np.arange(ITEMS) != item)
    expected = shared.sum() * went.sum(0) / (went.sum() - went[:, item].sum())
    known = *history.users_by_item, history.starts, history.items, history.is_target, has_left
    found = shared_surpluses(item, _Visits(*known), ITEMS, 500)
    assert found == pytest.approx((shared - 1 - expected).clip(0) / np.sqrt(expected + 1), abs=1e-5)
    assert found.any()


def test_each_city_has_a_head_of_its_own(model):
    guests = {0: 200, 1: 20, 10: 30, 11: 12} | dict.fromkeys(range(2, 10), 15)
    rows = [(user, item, Kind.VISIT, 1) for item, count in guests.items() for user in range(count)]
    places = Places.of([{"city": "Large" if item < 10 else "Small"} for item in range(ITEMS)])
    assert np.flatnonzero(fame_of(rows_of(rows, 200), places, model.config) >= 1).tolist() == [
        0,
        10,
    ]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        *(("restaurant", False), ("dining and drinking", False), ("food & drink", False)),
        *(("thai restaurant", True), ("fast_food", True), ("food court", True), ("寿司", True)),
    ],
)
def test_a_tag_that_says_only_that_one_can_eat_is_no_kind(tag, expected):
    assert is_kind(tag) == expected


def test_only_views_since_the_last_action_are_ignored_ones(model):
    views = [(0, item, Kind.VIEW, day) for item in (1, 2, 3) for day in (1, 2, 3, 4)]
    rows = rows_of([*views, (0, 2, Kind.CLICK, 1.5), (0, 3, Kind.SAVE, 2.5)])
    items, dates = IgnoredViews.of(rows, model.config).by(0)
    assert (items.tolist(), (dates / DAY).tolist()) == ([1] * 4 + [2] * 3, [1, 2, 3, 4, 2, 3, 4])


def test_where_views_have_weight_todays_still_change_nothing(model):
    weights = replace(model.interaction_weights, event_weights=np.ones(len(Kind), np.float32))
    weighing, today = replace(model, interaction_weights=weights), time.time() / DAY + 0.01
    rows = [(0, 1, Kind.VIEW, 5), (0, 1, Kind.VIEW, today), (0, 2, Kind.VIEW, today)]
    user = fold_in(weighing, rows_of([*rows, (0, 3, Kind.CLICK, today)]).merged, "pemc")
    assert before_todays_views(weighing, user).items.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("personal_from", "cost", "poor", "chosen"),
    [(0, 0, 0, 0), (0.35, 0.1, 0, 0.4), (0.9, 0.45, 0, 0.4), (0.35, 0.1, 0.1, 0)],
)
def test_training_takes_the_least_strength_that_does_and_caps_its_cost(
    model, monkeypatch, personal_from, cost, poor, chosen
):
    def judge(_yardsticks, _models, strength):
        return variety._Outcome(1 - cost * strength, poor * strength, strength >= personal_from, 0)

    monkeypatch.setattr(variety, "_judge", judge)
    visits = rows_of([(0, 1, Kind.VISIT, 1)])
    assert variety.tune_variety([Split(visits, visits, True)], [model], unwatched) == chosen


def test_rows_for_one_meal_are_one_outing():
    visits = [(0, 1, Kind.VISIT, day) for day in (1, 1.01, 1.02, 5)]
    rows = rows_of([*visits, (0, 1, Kind.BOOK, 0), *((0, 2, Kind.BOOK, day) for day in (1, 2, 3))])
    assert rows.merged.visits.tolist() == [2, 3]
    for_one_meal = np.where(rows.items == 2, 9 * DAY - rows.dates, np.nan).astype(np.float32)
    assert replace(rows, lead_times=for_one_meal).merged.visits.tolist() == [2, 1]
