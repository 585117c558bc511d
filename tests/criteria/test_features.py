"""What each group of features means, on the planted town."""

import numpy as np
import pytest

from harness.planted import ADORED, FAMOUS, ITEMS, LOATHED, RISING, diner, features_of
from palate_criteria.data.feedback import Kind
from palate_criteria.data.places import points_at

# A diner of the first circle, an item of it that they have not been to, and one of another.
REGULAR = dict.fromkeys(range(6), Kind.VISIT)
OF_THEIR_CIRCLE, ELSEWHERE = 8, 108


@pytest.mark.parametrize(
    "name",
    [
        *("walk", "walk_peak", "walk_breadth", "log_ease", "ease", "recent_walk"),
        *("low_rank", "low_rank_cosine", "coarse_cosine"),
        *("near_street", "near_district", "near_town", "near_recent"),
        *("tag_share", "tag_lift", "tag_habit"),
    ],
)
def test_it_is_higher_in_the_diners_own_circle(model, name):
    values = features_of(model, diner(model, REGULAR))[name]
    assert values[OF_THEIR_CIRCLE] > values[ELSEWHERE]


def test_neighbours_of_a_liked_place_gain_and_those_of_a_poor_one_lose(model):
    found = features_of(model, diner(model, {0: 1.0, 1: 1.0, 10: 0.0, 11: 0.0}))
    assert found["ease_by_rating"][2:10].sum() > 0 > found["ease_by_rating"][12:20].sum()
    assert found["tag_regret"][12] > 0 == found["tag_regret"][2]
    assert np.flatnonzero(found["regret"]).tolist() == [10, 11]


@pytest.mark.parametrize("name", ["recent_walk", "near_recent"])
def test_the_later_places_count_for_more(model, name):
    values = features_of(model, diner(model, {0: Kind.VISIT, 10: Kind.VISIT}))[name]
    assert values[11:20].mean() > values[1:10].mean()


def test_the_gap_in_price_grows_with_the_price(model):
    gaps = features_of(model, diner(model, REGULAR))["price_gap"][::10]
    assert gaps[0] == pytest.approx(0, abs=1e-6)
    assert (np.diff(gaps) > 0).all()


def test_a_click_and_a_save_are_flagged_and_a_view_is_not(model):
    found = features_of(model, diner(model, {3: Kind.VIEW, 4: Kind.CLICK, 5: Kind.SAVE}))
    assert [np.flatnonzero(found[name]).tolist() for name in ("clicked", "saved")] == [[4], [5]]


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("popularity", FAMOUS),
        ("liked_share", ADORED),
        ("shortfall", LOATHED),
        *((f"trend_{speed}", RISING) for speed in ("fastest", "fast", "slow")),
        ("trend_slowest", FAMOUS),
    ],
)
def test_the_planted_item_leads_for_a_stranger(model, name, item):
    assert features_of(model, model.cold_start_user())[name].argmax() == item


def test_the_share_of_light_users_is_lower_where_the_guests_go_out_more(model):
    shares = np.exp(features_of(model, model.cold_start_user())["light_user_share"])
    assert shares[FAMOUS] == pytest.approx(1 / 6, rel=0.05)
    assert shares[FAMOUS] < shares[:10].mean()


def test_features_of_the_diner_are_the_same_for_every_item(model):
    busy, light = (features_of(model, diner(model, own)) for own in (REGULAR, {FAMOUS: Kind.VISIT}))
    for name, sign in (("activity", 1), ("user_recency", 1), ("typicality", -1)):
        assert np.ptp(busy[name]) == 0
        assert np.sign(busy[name][0] - light[name][0]) == sign


def test_an_items_features_do_not_depend_on_the_other_candidates(model):
    user, every = diner(model, REGULAR), np.arange(ITEMS, dtype=np.int32)
    some = model.features(user, every[::7].copy())
    assert some == pytest.approx(model.features(user, every)[:, ::7], abs=1e-5)


def test_a_distance_is_in_km():
    london, paris = points_at(np.array([51.5074, 48.8566]), np.array([-0.1278, 2.3522]))
    assert np.linalg.norm(london - paris) == pytest.approx(344, abs=1)
