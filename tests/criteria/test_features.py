"""What each group of features means, on the planted town."""

from dataclasses import replace

import numpy as np
import pytest

from harness.planted import ADORED, FAMOUS, ITEMS, LOATHED, RISING, diner, features_of
from palate_criteria.components.item_knn import EASE, WALK
from palate_criteria.data.feedback import Kind
from palate_criteria.data.places import points_at
from palate_criteria.training import low_rank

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


@pytest.fixture(scope="module")
def fine_model(model):
    """The town, with the fine SVD that only a large catalogue would get."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(low_rank, "_FEWEST_FOR_FINE", 0)
        patch.setattr(low_rank, "_ITEMS_A_DIMENSION", 5)
        entries = np.ones(len(model.history), "f")
        fitted = low_rank.fit_low_rank(model.history, entries, model.item_knn, 0)
    return replace(model, low_rank=fitted)


def test_the_fine_features_equal_their_plain_versions_and_a_small_town_has_none(model, fine_model):
    user, knn, fine = diner(model, REGULAR), model.item_knn, fine_model.low_rank
    own, reach = user.items, fine.lengths / fine.scales
    dense = np.zeros((4, len(own), ITEMS + 1))
    links = 1, knn.weights[own, :, WALK], knn.weights[own, :, EASE], fine.cosines[own] / 255
    for table, values in zip(dense, links, strict=True):
        np.put_along_axis(table, knn.neighbours[own], values, 1)
    linked, walk, ease, cosine = dense[:, :, :ITEMS]
    plain = {
        "links": np.log1p(linked.sum(0)),
        "closeness": np.log1p((cosine**2).sum(0) / 0.06),
        "close_walk": np.log1p((walk * cosine**3).sum(0) / 0.003),
        "sure_walk": np.log1p(fine.scales[own] @ walk / 0.01),
        "ease_peak": np.log1p((ease**2).sum(0) / 0.0003),
        "fine_affinity": np.log1p(reach[own] @ cosine * fine.lengths * fine.scales / 0.003),
        "cohesion": fine.cohesions,
        "fine_length": np.log1p(reach / 0.001),
        "user_cohesion": fine.cohesions[own].mean(),
    }
    found, without = features_of(fine_model, user), features_of(model, user)
    for name, values in plain.items():
        assert found[name] == pytest.approx(values, abs=1e-4)
        assert found[name].any()
        assert not without[name].any()


def test_a_distance_is_in_km():
    london, paris = points_at(np.array([51.5074, 48.8566]), np.array([-0.1278, 2.3522]))
    assert np.linalg.norm(london - paris) == pytest.approx(344, abs=1)
