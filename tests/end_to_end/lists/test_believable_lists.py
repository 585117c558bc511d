"""On a generated city of visits that has begun to collect ratings, lists make sense to a diner."""

import pytest

from harness.bad_reviews import rate_in_numbers
from harness.data import import_events_text, train_criteria
from harness.generated_visits import restless_city

ITEMS, KINDS = 400, 12


@pytest.fixture(scope="module")
def city(install_for_module):
    installation, visits = install_for_module(), restless_city(1_500, ITEMS, 12_000, 200)
    rows = zip(visits.users, visits.items, visits.dates + 1.7e9, strict=True)
    lines = "".join(f"u{user},{item},{date:.0f}\n" for user, item, date in rows)
    import_events_text(installation, "user,item,date\n" + lines)
    server = installation.serve("criteria")
    items = [{"item_id": item, "tags": [f"kind {item % KINDS}"]} for item in range(ITEMS)]
    server.ask("PUT", "/v1/items", items=items)
    server.await_version(train_criteria(installation))
    return server


@pytest.fixture
def server(city):
    before = city.recommended("stranger", limit=ITEMS)
    yield city
    assert city.recommended("stranger", limit=ITEMS) == before


def rank_after(server, item_id, stars, count):
    user_ids = rate_in_numbers(server, item_id, stars, count)
    rank = server.recommended("stranger", limit=ITEMS).index(item_id) + 1
    server.ask("DELETE", "/v1/users", user_ids=user_ids)
    return rank


def test_a_few_reviews_do_not_outweigh_many_visits_but_many_do(server):
    (top,) = server.recommended("stranger", limit=1)
    assert rank_after(server, top, 1, 2) <= 3
    assert rank_after(server, top, 3, 60) < rank_after(server, top, 1, 60)
    assert rank_after(server, top, 1, 150) > 100


def test_a_loved_kind_of_place_comes_up_and_a_hated_one_does_not(server):
    def of_that_kind(stars):
        rated = range(0, 10 * KINDS, KINDS)
        ratings = [{"user_id": "new", "item_id": item, "overall": stars} for item in rated]
        liked = {"user_id": "new", "item_id": 1, "overall": 5}
        server.ask("PUT", "/v1/ratings", ratings=[liked, *ratings])
        listed = server.recommended("new", limit=10)
        server.ask("DELETE", "/v1/users", user_id="new")
        return sum(int(item_id) % KINDS == 0 for item_id in listed)

    assert of_that_kind(5) >= 3
    assert of_that_kind(1) == 0


@pytest.mark.parametrize("user_id", ["stranger", "u1", "u2", "u3"])
def test_a_longer_list_starts_as_a_shorter_one(server, user_id):
    whole = server.ask("GET", "/v1/recommendations", user_id=user_id, limit=ITEMS)["items"]
    scores = [item["score"] for item in whole]
    assert scores == sorted(scores, reverse=True)
    for limit in (10, 100, 101, 250):
        assert server.recommended(user_id, limit=limit) == [i["item_id"] for i in whole[:limit]]
