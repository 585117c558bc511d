import numpy as np
import pytest

from harness.data import import_text, stored_ratings
from harness.installation import eventually
from palate_criteria.methods import METHODS
from palate_criteria.storage.dataset import Dataset

PLACES = [f"place-{number}" for number in range(1, 25)]
CRITERIA = ["food", "service", "ambience", "value"]


@pytest.fixture
def town_and_service(install, backend):
    installation = install(backend, with_town=True)
    return installation, installation.serve("criteria")


@pytest.fixture
def criteria(town_and_service):
    return town_and_service[1]


def test_predictions_keep_the_order_asked_and_list_unknown_items(criteria):
    asked = ["place-9", "nowhere", "place-2"]
    answer = criteria.ask("POST", "/v1/predictions", user_id="diner-1", item_ids=asked)
    assert [item["item_id"] for item in answer["items"]] == ["place-9", "place-2"]
    assert (answer["unknown_items"], answer["basis"]) == (["nowhere"], "personal")
    assert list(answer["items"][0]["criteria"]) == CRITERIA
    assert 1 <= answer["items"][0]["overall"] <= 5


@pytest.mark.parametrize("method", ["ubm", "pem", "pem+", "pemc"])
def test_utilities_follow_from_the_expectations_and_penalties(criteria, method):
    own = criteria.get(f"/v1/expectations?user_id=diner-2&method={method}").json()
    items = criteria.ask(
        "POST", "/v1/utilities", user_id="diner-2", item_ids=PLACES, method=method
    )["items"]
    assert items == sorted(items, key=lambda item: (-item["utility"], item["item_id"]))
    for item in items:
        gaps = {name: (item["criteria"][name] - own["expectations"][name]) / 4 for name in CRITERIA}
        side = "over" if sum(gaps.values()) > 0 else "under"
        assert item["situation"] in ({side, "met"} if method == "pemc" else {side})
        graded = sum(
            abs(gap) * own["criterion_penalties"][name]["over" if gap > 0 else "under"]
            for name, gap in gaps.items()
        )
        far = [min(gap, 0) if method == "pemc" else gap for gap in gaps.values()]
        similarity = 1 - (sum(gap**2 for gap in far) / 4) ** 0.5
        penalty = min(1, max(-1, own["penalties"][side] + graded))
        found = item["similarity"], item["penalty"], item["utility"]
        assert found == pytest.approx((similarity, penalty, similarity + penalty), abs=1e-5)


def test_stated_expectations_replace_the_learned_ones(criteria):
    asked = {"user_id": "diner-2", "item_ids": ["place-3"]}
    predicted = criteria.ask("POST", "/v1/predictions", **asked)["items"][0]["criteria"]
    (item,) = criteria.ask("POST", "/v1/utilities", **asked, expectations=predicted)["items"]
    assert (item["situation"], item["utility"]) == ("met", pytest.approx(1, abs=1e-5))
    weakest = criteria.recommended("new", method="pemc", weights={"food": 99})[-1]
    asked = {"user_id": "new", "item_ids": [weakest]}
    low, high = (
        criteria.ask("POST", "/v1/recommendations", **asked, expectations={"Food": level})["items"][
            0
        ]
        for level in (1, 5)
    )
    assert "food" in low["exceeds"]
    assert "food" in high["misses"]
    assert low["score"] > high["score"]


@pytest.mark.parametrize("method", [name for name, own in METHODS.items() if not own.among])
def test_recommendations_are_the_unrated_items_best_first(town_and_service, method):
    installation, criteria = town_and_service
    rated = {item for user, item in stored_ratings(installation) if user == "diner-3"}
    answer = criteria.ask("GET", "/v1/recommendations", user_id="diner-3", limit=99, method=method)
    items = answer["items"]
    assert {item["item_id"] for item in items} == set(PLACES) - rated
    assert items == sorted(items, key=lambda item: (-item["score"], item["item_id"]))
    assert criteria.recommended("diner-3", limit=3, method=method) == [
        i["item_id"] for i in items[:3]
    ]


def test_candidates_exclusions_cities_and_hiding(criteria):
    everything = criteria.recommended("stranger")
    assert criteria.ask("GET", "/v1/recommendations", user_id="stranger")["basis"] == "fallback"
    assert (
        criteria.recommended("stranger", item_ids=everything[4:1:-1], exclude=everything[3:4])
        == everything[2:5:2]
    )
    assert criteria.recommended("stranger", item_ids=[]) == []
    assert criteria.recommended("stranger", city="generated TOWN") == everything
    assert criteria.recommended("stranger", city="Elsewhere") == []
    for hidden, expected in ((True, everything[1:]), (False, everything)):
        criteria.ask("PUT", "/v1/items", items=[{"item_id": everything[0], "hidden": hidden}])
        assert criteria.recommended("stranger", city="Generated Town") == expected


def test_a_rating_shows_in_the_very_next_answer(criteria):
    def food():
        answer = criteria.ask("POST", "/v1/predictions", user_id="a/b", item_ids=["place-1"])
        return answer["basis"], answer["items"][0]["criteria"]["food"]

    _, before = food()
    assert criteria.rate("a/b", "place-2", 1, food=1) == {"added": 1, "replaced": 0}
    assert criteria.rate("a/b", "place-2", 1, food=1) == {"added": 0, "replaced": 1}
    assert food()[0] == "personal"
    assert food()[1] < before
    assert "place-2" not in criteria.recommended("a/b")
    criteria.delete(
        "/v1/ratings", params={"user_id": "a/b", "item_id": "place-2"}
    ).raise_for_status()
    assert food() == ("fallback", before)


def test_a_new_item_is_recommended_to_all_but_its_raters(criteria):
    for number in range(30):
        criteria.rate(f"fan-{number}", "opening", 5, **dict.fromkeys(CRITERIA, 5))
    assert "opening" in criteria.recommended("stranger", limit=10)
    assert "opening" not in criteria.recommended("fan-1")
    criteria.delete("/v1/items", params={"item_id": "opening"}).raise_for_status()
    assert "opening" not in criteria.recommended("stranger")
    assert criteria.ask("GET", "/v1/expectations", user_id="fan-1")["basis"] == "fallback"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"overall": 6}, "ratings.1.overall: 6 is off the scale 1:5"),
        ({"criteria": {"noise": 3}}, "'noise' is none of food"),
        ({"user_id": "a\0b"}, "ratings.1.user_id"),
        ({"overall": True}, "ratings.1.overall"),
        ({"overal": 3}, "ratings.1.overal"),
    ],
)
def test_one_bad_rating_refuses_the_whole_write(criteria, fault, message):
    good = {"user_id": "careful", "item_id": "place-1", "overall": 3}
    response = criteria.put("/v1/ratings", json={"ratings": [good, good | fault]})
    assert (response.status_code, response.headers["content-type"]) == (
        422,
        "application/problem+json",
    )
    assert message in response.json()["detail"]
    assert criteria.ask("GET", "/v1/expectations", user_id="careful")["basis"] == "fallback"


def test_an_import_reaches_the_running_service(town_and_service):
    installation, criteria = town_and_service
    import_text(
        installation, f"user,item,rating,{','.join(CRITERIA)}\nimported,place-4,5,5,5,5,5\n"
    )
    eventually(lambda: "place-4" not in criteria.recommended("imported"))


def test_ease_is_the_closed_form_at_one_of_its_weights(install):
    installation = install(with_town=True)
    data = Dataset.read(installation.home.database)
    rated = data.feedback.matrix().toarray().astype(float)
    answer = installation.serve("criteria").ask(
        "GET", "/v1/recommendations", user_id=data.user_ids[0], method="ease"
    )
    items = [data.item_ids.index(item["item_id"]) for item in answer["items"]]
    errors = []
    for l2 in np.geomspace(3, 10_000, 12):
        inverse = np.linalg.inv(rated.T @ rated + l2 * np.eye(len(rated.T)))
        scores = rated[0] @ (np.eye(len(inverse)) - inverse / inverse.diagonal())
        errors.append(np.abs(scores[items] - [item["score"] for item in answer["items"]]).max())
    assert min(errors) < 1e-5
