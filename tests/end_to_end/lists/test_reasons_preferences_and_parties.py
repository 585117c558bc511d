"""Each page of a site: reasons, wishes, a visitor, a party, similar places and the weekly email."""

import csv
import json
import time

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.data import stored_ratings
from harness.installation import bearer
from palate import Client
from palate_criteria.methods.blend import BLEND
from palate_criteria.ranking.adjustments import preference_gains
from palate_criteria.ranking.pipeline import read_history
from palate_criteria.ranking.query import RankRequest
from palate_criteria.serving.replica import criteria_replica
from palate_criteria.utility.preferences import StatedPreferences

PLACES = [f"place-{number}" for number in range(1, 25)]
DINERS = [f"diner-{number}" for number in range(1, 41)]
OWN_REASONS = {"because_you_liked", "because_you_visited", "matches_taste", "near_your_places"}


@pytest.fixture(scope="module")
def world(install_for_module):
    """A test that writes deletes what it wrote."""
    installation = install_for_module(with_town=True)
    return installation, *installation.serve_both()


@pytest.fixture(scope="module")
def index(world):
    return criteria_replica(world[0].home).snapshot()


def listed(world, **fields):
    return world[1].ask("POST", "/v1/recommendations", **{"limit": 99} | fields)


def ids(answer):
    return [item["item_id"] for item in answer["items"]]


@pytest.mark.parametrize("method", ["blend", "ease", "most-liked", "mf", "pemc"])
def test_every_card_has_reasons_and_they_are_true(world, method):
    ratings, seen = stored_ratings(world[0]), set()
    for user_id in DINERS:
        for item in listed(world, user_id=user_id, method=method, limit=10)["items"]:
            assert 1 <= len(item["reasons"]) <= 3
            for reason in item["reasons"]:
                seen.add(reason["type"])
                if reason["type"] == "because_you_liked":
                    assert ratings[user_id, reason["item_id"]][0] >= 4
                    assert reason["name"] in reason["text"]
                assert reason.get("criterion") in [None, *item["exceeds"]]
                assert reason.get("tag") in [None, *item["tags"]]
    expected = {"most-liked": "popular", "mf": "well_rated", "pemc": "strong_on"}
    assert expected.get(method, "because_you_liked") in seen


def test_a_reason_never_names_a_hidden_place(world):
    def named():
        items = listed(world, user_id="diner-1")["items"]
        return {reason.get("item_id") for item in items for reason in item["reasons"]} - {None}

    item_id = min(named())
    for hidden in (True, False):
        world[1].ask("PUT", "/v1/items", items=[{"item_id": item_id, "hidden": hidden}])
        assert (item_id in named()) != hidden


@given(st.integers(0, 2**32), st.sampled_from(DINERS), st.booleans())
def test_raising_a_criterion_never_lowers_the_default_utility(
    index, seed, user_id, with_preferences
):
    random, params = np.random.default_rng(seed), index.resolve(user_id).utility_params
    predicted = random.random((50, 5), np.float32)
    raised = predicted.copy()
    raised[:, random.integers(1, 5)] += random.random(50) * 0.5
    wishes = StatedPreferences(*random.random((2, 4), np.float32) * np.float32([[1], [3]]))
    params = params.with_preferences(wishes) if with_preferences else params
    assert (params.utility(raised) >= params.utility(predicted) - 1e-6).all()
    stating = RankRequest(
        index.published, BLEND, [index.resolve(user_id)], None, preferences=wishes
    )
    after, before = (
        preference_gains(read_history(stating), own[:, 1:]) for own in (raised, predicted)
    )
    assert (after >= before).all()


@pytest.mark.parametrize("method", ["blend", "pemc"])
@pytest.mark.parametrize(
    "wish",
    [
        {"weights": {"Food": 9}},
        {"expectations": {"food": 5, "service": 1, "ambience": 1, "value": 1}},
    ],
)
def test_a_wish_for_food_raises_the_lists_food(world, method, wish):
    def food(**fields):
        lists = (listed(world, user_id=u, method=method, limit=4, **fields) for u in DINERS)
        return np.mean([item["criteria"]["food"] for own in lists for item in own["items"]])

    assert food(**wish) > food()
    items = listed(world, user_id="diner-1", method=method, **wish)["items"]
    assert {r.get("criterion") for item in items for r in item["reasons"]} <= {None, "food"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"user_id": "a", "history": []}, "give only one of user_id, history and user_ids"),
        ({"user_ids": ["a", "b"], "method": "again"}, "again is for one user"),
        ({"variety": 1.5}, "body.variety"),
        ({"at": "2025-01-01T19:00"}, "body.at: Input should have timezone"),
        ({"at": "9999-12-31T23:00-12:00"}, "the year is not from 1970"),
        ({"user_ids": []}, "body.user_ids"),
        ({"history": [{"item_id": "x", "overall": 9}]}, "body.history.0.overall: 9 is off"),
        ({"user_id": "a", "weights": {"noise": 1}}, "body.weights: 'noise' is none of food"),
        ({"user_id": "a", "weights": {"food": -1}}, "body.weights.food"),
        ({"user_id": "a", "weights": {"food": 2}, "method": "pem"}, "pem takes none"),
        ({"user_id": "a", "filter": {"near": {"latitude": 200, "longitude": 0}}}, "near.latitude"),
    ],
)
def test_a_bad_request_is_named(world, fields, message):
    response = world[1].post("/v1/recommendations", json=fields)
    assert (response.status_code, message in response.text) == (422, True)


def test_a_callers_own_candidates_are_all_accounted_for(world):
    fresh = listed(world, user_id="diner-1")
    been = min(set(PLACES) - set(ids(fresh)))
    dear = next(item["item_id"] for item in fresh["items"] if item["price"] == 4)
    kept, excluded, *_ = (item["item_id"] for item in fresh["items"] if item["price"] < 4)
    asked = {"user_id": "diner-1", "item_ids": [been, dear, excluded, kept, "nowhere"]}
    answer = listed(world, **asked, exclude=[excluded], filter={"max_price": "$$$"})
    assert (ids(answer), answer["total"], answer["unknown_items"]) == ([kept], 1, ["nowhere"])
    reasons = {entry["item_id"]: entry["reason"] for entry in answer["left_out"]}
    assert reasons == {been: "rated", dear: "filtered", excluded: "excluded"}
    again = listed(world, **asked, include_rated=True)["items"]
    assert {item["item_id"] for item in again if item["rated"]} == {been}


@pytest.mark.parametrize("method", ["blend", "pemc", "ease"])
def test_a_history_gives_what_the_same_rows_would_once_stored(world, method):
    installation, criteria, _ = world
    rated = [{"item_id": "place-3", "overall": 5}, {"item_id": "place-8", "overall": 1}]
    body = {"history": [*rated, {"item_id": "place-5"}], "method": method, "include_rated": True}
    before, reader = listed(world, user_id="stranger"), bearer(installation.key("read"))
    answer = criteria.post("/v1/recommendations", json=body | {"limit": 99}, headers=reader).json()
    assert listed(world, user_id="stranger") == before
    criteria.ask("PUT", "/v1/ratings", ratings=[own | {"user_id": "new"} for own in rated])
    visit = {"user_id": "new", "item_id": "place-5", "type": "visit"}
    criteria.ask("POST", "/v1/events", events=[visit])
    stored = listed(world, user_id="new", method=method, include_rated=True)
    criteria.ask("DELETE", "/v1/users", user_id="new")
    assert answer == stored
    assert method != "blend" or ids(answer)[-1] == "place-8"
    assert listed(world, history=[{"item_id": "gone"}]) == before | {"unknown_items": ["gone"]}


def test_a_party_is_scored_by_its_mean_or_its_least_and_tells_of_no_member(world):
    party, everywhere = DINERS[:3], {"item_ids": PLACES, "include_rated": True, "method": "mf"}

    def scores(**fields):
        found = {
            item["item_id"]: item["score"]
            for item in listed(world, **everywhere, **fields)["items"]
        }
        return [found[item_id] for item_id in PLACES]

    alone = np.array([scores(user_id=user_id) for user_id in party])
    assert scores(user_ids=party) == pytest.approx(alone.mean(0))
    assert scores(user_ids=party, strategy="least_misery") == pytest.approx(alone.min(0))
    assert ids(listed(world, user_ids=party[:1])) == ids(listed(world, user_id=party[0]))
    for strategy in ("mean", "least_misery"):
        answer = listed(world, user_ids=[*party, "unknown"], item_ids=PLACES, strategy=strategy)
        assert (answer["total"], answer["left_out"]) == (24, [])
        assert not any(item["rated"] for item in answer["items"])
        assert not OWN_REASONS & {r["type"] for item in answer["items"] for r in item["reasons"]}


def test_similar_places_are_of_a_kind_and_follow_the_user_and_the_filter(world):
    criteria, same = world[1], 0
    cuisines = {
        item["item_id"]: item["tags"][0] for item in criteria.ask("GET", "/v1/items")["items"]
    }
    for item_id in PLACES:
        found = ids(criteria.ask("GET", "/v1/similar", item_id=item_id, limit=3))
        assert item_id not in found
        same += sum(cuisines[other] == cuisines[item_id] for other in found)
    assert same > 24  # of at most 48; chance gives 6
    asked = {"user_id": "diner-1", "filter": {"max_price": 2}, "limit": 99}
    own = criteria.ask("POST", "/v1/similar", item_id="place-1", **asked)
    assert set(ids(own)) == set(ids(listed(world, **asked))) - {"place-1"}
    assert criteria.get("/v1/similar?item_id=nowhere").status_code == 404


def test_the_same_diners_are_never_one_or_two(world):
    guests = {item_id: set() for item_id in PLACES}
    for user_id, item_id in stored_ratings(world[0]):
        guests[item_id].add(user_id)
    shared = [
        len(guests[item_id] & guests[item["item_id"]])
        for item_id in PLACES
        for item in world[1].ask("GET", "/v1/similar", item_id=item_id, limit=99)["items"]
        if any(reason["type"] == "same_guests" for reason in item["reasons"])
    ]
    assert min(shared) >= 3


def test_the_clients_page_takes_them_all(world):
    installation, criteria, photos = world
    urls = {"criteria_url": criteria.url, "photos_url": photos.url}
    with Client(installation.key("read"), **urls) as client:
        for who in (
            {"user_id": "diner-1", "weights": {"food": 2}, "offset": 2},
            {"history": [{"item_id": "place-1", "overall": 5}]},
            {"user_ids": DINERS[:9], "strategy": "least_misery"},
        ):
            page = client.page(**who, filter={"max_price": 3}, limit=5)
            assert ids(page) == ids(listed(world, **who, filter={"max_price": 3}, limit=5))
            assert any(item["photo"] for item in page["items"])
        assert ids(client.page(similar_to="place-1")) == ids(client.similar("place-1"))


def test_a_users_data_is_read_back_and_the_latest_date_wins(world):
    installation, criteria, photos = world
    rating = {
        "item_id": "place-1",
        "overall": 4.3,
        "criteria": {"food": 2},
        "date": "2024-05-01T10:00:00Z",
    }

    def put(**changes):
        return criteria.put(
            "/v1/ratings", json={"ratings": [{"user_id": "back", **rating, **changes}]}
        )

    assert put().json() == {"added": 1, "replaced": 0}
    assert put(overall=1, date="2023-01-01").json() == {"added": 0, "replaced": 0, "skipped": 1}
    assert "ratings.0.date" in put(date="2999-01-01").json()["detail"]
    event = {"item_id": "place-2", "type": "save", "date": "2024-06-01T00:00:00Z"}
    criteria.ask("POST", "/v1/events", events=[event | {"user_id": "back"}])
    found = criteria.ask("GET", "/v1/users", user_id="back")
    assert found["ratings"] == [rating]
    assert found["events"] == [event | {"answer_id": None, "photo_id": None}]
    assert json.loads(installation.run("export-user", "back").stdout) == found | {"photos": []}
    criteria.ask("DELETE", "/v1/users", user_id="back")
    assert criteria.ask("GET", "/v1/users", user_id="back")["ratings"] == []
    own = photos.ask("GET", "/v1/users", user_id="diner-1")["photos"]
    assert httpx.get(own[0]["url"]).headers["content-type"] == "image/jpeg"
    exported = json.loads(installation.run("export-user", "diner-1").stdout)["photos"]
    assert exported == [photo | {"url": None} for photo in own]


def test_an_export_has_all_that_a_weekly_email_needs(world):
    installation, _, photos = world
    installation.write("subscribers.csv", "Customer,email\ndiner-2,a\nunknown,b\n")
    installation.run("criteria", "export", "lists.csv", "--users", "subscribers.csv", "--limit", 3)
    command = ["photos", "export", "email.csv", "--pairs", "lists.csv", "--link-days", 30]
    assert "PALATE_PUBLIC_URL" in installation.run(*command, fails=True).stderr
    installation.run(*command, public_url=f"{photos.url}/")
    with (installation.folder / "email.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["user_id"] for row in rows] == ["diner-2"] * 3 + ["unknown"] * 3
    for row, item in zip(rows, listed(world, user_id="diner-2", limit=3)["items"], strict=False):
        assert row["name"] == item["name"]
        assert row["reasons"].startswith(item["reasons"][0]["text"])
    url = httpx.URL(next(row["url"] for row in rows if row["url"]))
    assert httpx.get(url).status_code == 200
    assert round((int(url.params["expires"]) - time.time()) / 86_400) == 30
