"""An owner's standing and advice, on generated ratings and on OpenTable's."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from harness.advice import CRITERIA, owners_answers, planted_ratings
from harness.data import needs_public_data, stored_ratings
from harness.installation import bearer
from harness.public_data import DATA
from palate.peers import PeerIndex
from palate.scale import Scale
from palate_criteria.dashboard.advice import advise


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    return installation, installation.serve("criteria")


def as_owner(world, item_id):
    installation, criteria = world
    owner = bearer(installation.key("owner", item_id))
    return criteria.get("/v1/item-expectations", params={"item_id": item_id}, headers=owner).json()


def rate(criteria, item_id, names, overall, days_ago=0, **scores):
    date = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    rating = {"item_id": item_id, "overall": overall, "criteria": scores, "date": date}
    criteria.ask("PUT", "/v1/ratings", ratings=[rating | {"user_id": name} for name in names])


@pytest.mark.parametrize("weakness", [0, 0.7])
def test_a_planted_weakness_is_named_and_none_is_made_up(scratch, weakness):
    ratings, weak = planted_ratings(150, weakness)
    given = {key: own["best_improvement"] for key, own in owners_answers(scratch, ratings).items()}
    if weakness:
        assert np.mean([given[key] == name for key, name in weak.items()]) >= 0.9
    else:
        assert np.mean([name is not None for name in given.values()]) <= 0.1


@needs_public_data
def test_on_opentable_good_restaurants_are_not_told_that_they_fall_short(scratch):
    found = owners_answers(scratch, pl.read_csv(DATA / "opentable/opentable_cleaned.csv")).values()
    best = [own for own in found if own["overall"] and own["overall"]["predicted"] >= 4.5]
    assert sum(all(c["gap"] < 0 for c in own["criteria"]) for own in best) <= 1 < len(best)
    assert sum(bool(own["best_improvement"]) for own in found) >= len(found) / 4


def test_the_figures_are_the_items_own_ratings(world):
    installation, criteria = world
    own = [row for (_, item), row in stored_ratings(installation).items() if item == "place-5"]
    found = criteria.ask("GET", "/v1/item-expectations", item_id="place-5")
    means = [standing["predicted"] for standing in (found["overall"], *found["criteria"])]
    assert (found["ratings"], means) == (len(own), pytest.approx(np.mean(own, 0), abs=1e-4))
    for criterion in found["criteria"]:
        lead = criterion["predicted"] - criterion["expected"]
        assert criterion["gap"] == pytest.approx(lead if abs(lead) > criterion["margin"] else 0)


@pytest.mark.parametrize(
    ("item_id", "others"), [("place-2", {}), ("place-6", {"food": 4, "value": 4})]
)
def test_sixty_complaints_are_the_advice_in_the_next_answer(world, item_id, others):
    for number in range(60):
        world[1].rate(f"critic {number}", item_id, 2, ambience=1, **others)
    found = as_owner(world, item_id)
    ambience = found["criteria"][CRITERIA.index("ambience")]
    assert (found["best_improvement"], found["advice"]["target"]) == (
        "ambience",
        ambience["expected"],
    )
    assert ambience["gap"] < -1
    assert found["advice"]["overall_gain"] > 0


def test_what_too_few_have_rated_is_not_scored(world):
    rate(world[1], "new", "abcd", 5, food=5)
    assert as_owner(world, "new")["advice"]["verdict"] == "too_few_ratings"
    rate(world[1], "new", "e", 5, food=5, service=1)
    found = as_owner(world, "new")
    assert ([c["criterion"] for c in found["criteria"]], found["unrated"]) == (
        ["food"],
        CRITERIA[1:],
    )
    assert (found["advice"]["verdict"], found["overall"]["trend"]) == ("too_few_ratings", None)


def test_a_trend_is_real_and_one_new_date_does_not_move_it(world):
    criteria = world[1]
    for days_ago in range(6):
        names = [f"{days_ago}-{number}" for number in range(5)]
        rate(criteria, "sliding", names, 4, 9 + days_ago, food=4, service=2 if days_ago < 2 else 5)
    before = as_owner(world, "sliding")
    assert [criterion["trend"] for criterion in before["criteria"]] == [0, -3]
    rate(criteria, "sliding", ["5-0"], 4, food=4, service=5)
    assert as_owner(world, "sliding") == before


def test_a_poor_overall_rating_is_not_called_fine_nor_five_equal_ratings_a_weakness(world):
    rate(world[1], "puzzling", range(30), 1, food=5)
    assert "overall rating is below" in as_owner(world, "puzzling")["advice"]["text"]
    rate(world[1], "even", "abcde", 4, food=4, service=4)
    assert as_owner(world, "even")["best_improvement"] is None


def test_of_two_like_shortfalls_the_one_that_is_dropping_is_the_advice(world):
    rate(world[1], "slipping", range(30), 3, 9, food=2, service=4, value=5)
    rate(world[1], "slipping", range(30, 90), 2, service=1)
    found = as_owner(world, "slipping")
    food, service, _ = found["criteria"]
    assert (food["gap"] < service["gap"], found["best_improvement"]) == (True, "service")


def test_only_the_latest_ratings_are_current(world):
    rate(world[1], "reborn", range(50), 1, 900, food=1)
    rate(world[1], "reborn", range(50, 350), 5, 9, food=5)
    found = as_owner(world, "reborn")
    assert (found["ratings"], found["diners"], found["criteria"][0]["predicted"]) == (350, 300, 5)


def test_peers_narrow_by_city_then_cuisine_then_price_while_enough_are_left():
    def item(city, cuisine, price):
        return {"city": city, "tags": ["Restaurants", cuisine], "price": price}

    kinds = {
        ("Bath", "Thai", 2): 6,
        ("bath", "THAI", 3): 2,
        ("Bath", "Greek", 2): 9,
        ("Ely", "Thai", 2): 2,
    }
    others = {f"{kind} {n}": item(*kind) for kind, count in kinds.items() for n in range(count)}
    for own, count, description in [
        (item("Bath", "Thai", 2), 6, "Thai restaurants in Bath at a similar price"),
        (item("Bath", "Thai", 3), 8, "Thai restaurants in Bath"),
        (item("Ely", "Polish", None), 19, "other restaurants"),
    ]:
        peers = PeerIndex.of(others | {"own": own}).peers_of("own", own)
        assert (len(peers.places), peers.description) == (count, description)
    assert not len(PeerIndex.of({"a": {}, "b": {}}).peers_of("own", {}).places)


def test_a_fall_opens_the_advice_though_the_means_are_still_good(world):
    rate(world[1], "fallen", range(40), 5, 90, food=5, service=5, value=5)
    rate(world[1], "fallen", range(40, 60), 2, 1, food=2, service=2, value=5)
    advice = as_owner(world, "fallen")["advice"]
    falls = "overall by 3.00, food by 3.00 and service by 3.00"
    assert advice["text"].startswith(f"Your latest ratings have fallen: {falls}. Work on ")
    assert (advice["criterion"] in ("food", "service"), advice["target"]) == (True, 5)


@pytest.mark.parametrize("scores", [{}, {"food": 5}])
def test_a_fall_in_the_overall_rating_alone_opens_the_advice(world, scores):
    item_id = f"fallen overall {len(scores)}"
    rate(world[1], item_id, range(40), 5, 90, **scores)
    rate(world[1], item_id, range(40, 60), 3, 1, **scores)
    text = as_owner(world, item_id)["advice"]["text"]
    assert text.startswith("Your latest ratings have fallen: overall by 2.00. ")
    assert "Nothing stands out" not in text


def test_no_promised_gain_passes_the_top_of_the_scale(world):
    rate(world[1], "adored", range(45), 5, food=5, service=2, value=5)
    rate(world[1], "adored", range(45, 50), 4, food=5, service=2, value=5)
    found = as_owner(world, "adored")
    assert (found["overall"]["predicted"], found["best_improvement"]) == (4.9, "service")
    assert 0 < found["advice"]["overall_gain"] < 0.1


@pytest.mark.parametrize(("food", "advised"), [(3.1, "food"), (3.6, "value")])
def test_of_two_like_shortfalls_the_one_worth_more_is_the_advice(food, advised):
    means, usual = np.array([food, 4.0, 4.0, 3.0]), 4.0
    overall = {"predicted": 3.5, "margin": 0.2, "ratings": 60, "trend": 0.0, "peer_rating": None}
    criteria = [
        overall
        | {
            "criterion": name,
            "label": name,
            "predicted": own,
            "expected": usual,
            "gap": own - usual,
        }
        for name, own in zip(CRITERIA, means, strict=True)
    ]
    ratings, expected = np.tile((means - 1) / 4, (60, 1)), np.full(4, (usual - 1) / 4)
    slopes = np.array([0.6, 0.1, 0.1, 0.2])
    advice = advise(overall, criteria, ratings, expected, slopes, Scale(1, 5, 4))
    assert advice["criterion"] == advised


def test_a_shortfall_that_the_latest_ratings_have_made_good_is_no_advice(world):
    rate(world[1], "recovered", range(40), 4, 90, food=5, service=1, value=5)
    rate(world[1], "recovered", range(40, 60), 5, 1, food=5, service=5, value=5)
    advice = as_owner(world, "recovered")["advice"]
    assert advice["criterion"] is None
    assert advice["text"].startswith("Your latest ratings for service have risen")
