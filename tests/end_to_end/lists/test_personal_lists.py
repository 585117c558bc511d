"""Variety, the moment, returning, fatigue, reach and similar places, on a generated city."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from opening_hours import OpeningHours

from harness.data import republish, train_criteria
from harness.generated_city import (
    BESTSELLERS,
    CHAIN,
    CLOCK,
    DINERS,
    FAR,
    KINDS,
    PLACES,
    cards,
    kind_of,
    km,
    similar,
    visits,
)
from palate import Client


def ids(listed):
    return [card["item_id"] for card in listed]


def send(city, user_id, item_id, kind, days_ago):
    dates = (datetime.now(UTC) - timedelta(days=days) for days in days_ago)
    event = {"user_id": user_id, "item_id": item_id, "type": kind}
    city.ask("POST", "/v1/events", events=[event | {"date": own.isoformat()} for own in dates])


def test_variety_trades_bestsellers_for_the_diners_own_kinds(city):
    def shares(variety):
        pairs = [
            (user_id, item_id)
            for user_id in DINERS
            for item_id in ids(cards(city, user_id=user_id, variety=variety, limit=4))
        ]
        kinds = {(user_id, kind_of(item_id)) for user_id, item_id, _ in visits()}
        best = np.mean([item_id in BESTSELLERS for _, item_id in pairs])
        return best, np.mean([(user_id, kind_of(item_id)) in kinds for user_id, item_id in pairs])

    (best_before, own_before), (best_after, own_after) = shares(0), shares(1)
    assert best_after < best_before
    assert own_after > own_before


@pytest.mark.parametrize("method", ["blend", "trending", "ease"])
@pytest.mark.parametrize("variety", [None, 0.7])
def test_pages_are_parts_of_one_list_with_the_same_reasons(city, method, variety):
    asked = {"user_id": "d1", "method": method, "variety": variety}
    whole = cards(city, **asked, limit=300)
    assert (
        len(set(ids(whole)))
        == len(whole)
        == city.ask("GET", "/v1/recommendations", user_id="d1")["total"]
    )
    assert [card["score"] for card in whole] == sorted((c["score"] for c in whole), reverse=True)
    for offset, limit in ((0, 1), (0, 10), (7, 7), (95, 10), (205, 20)):
        page, part = cards(city, **asked, offset=offset, limit=limit), whole[offset:][:limit]
        assert [(c["item_id"], c["reasons"]) for c in page] == [
            (c["item_id"], c["reasons"]) for c in part
        ]


def test_one_branch_of_a_chain_is_shown(city):
    def branches(**fields):
        found = cards(city, user_id="d1", filter={"tags": ["bakery"]}, limit=25, **fields)
        return len(set(ids(found)) & set(CHAIN))

    assert branches() == 1 < branches(variety=0)
    assert not set(ids(similar(city, CHAIN[0], limit=300))) & set(CHAIN)


def test_far_places_come_last_unless_the_request_or_a_setting_says_otherwise(city):
    def far_last(service, **fields):
        found = ids(cards(service, user_id="d1", limit=300, **fields))
        return set(found[-len(FAR) :]) == set(FAR)

    assert far_last(city)
    assert not far_last(city, variety=0)
    assert not far_last(city, item_ids=list(PLACES))
    assert not far_last(city.installation.serve("criteria", reach_km=0))
    send(city, "traveller", FAR[0], "visit", [1])
    assert set(ids(cards(city, user_id="traveller", limit=len(FAR) - 1))) == set(FAR[1:])


@pytest.mark.parametrize("kind", ["Bakery", "Noodles", "Bar"])
def test_the_hour_favours_what_is_visited_then(city, kind):
    at = datetime(2026, 3, 2, KINDS[kind], tzinfo=CLOCK)
    found = cards(city, at=at.isoformat(), variety=0, city="bandar re")
    assert Counter(map(kind_of, ids(found)))[kind] >= 7
    assert found == cards(city, at=at.astimezone(UTC).isoformat(), variety=0, city="bandar re")
    meals = {reason.get("meal") for card in found for reason in card["reasons"]} - {None}
    assert meals == {{"Bakery": "breakfast", "Noodles": "lunch", "Bar": "late"}[kind]}


def test_a_query_and_the_client_take_the_time(city):
    at = datetime(2026, 3, 2, 8, tzinfo=CLOCK)
    expected = cards(city, user_id="d1", at=at.isoformat(), variety=0.5)
    typed = city.get(f"/v1/recommendations?user_id=d1&variety=0.5&at={at.isoformat()}")
    assert typed.json()["items"] == expected != cards(city, user_id="d1", variety=0.5)
    with Client(city.installation.write_key, criteria_url=city.url) as client:
        assert client.recommendations("d1", at=at, variety=0.5)["items"] == expected


def test_nearer_places_rank_higher(city):
    here = {name: PLACES["p100"][name] for name in ("latitude", "longitude")}
    near, plain = (cards(city, user_id="d1", filter=own) for own in ({"near": here}, None))
    assert "p100" in ids(near)
    assert (
        np.mean([c["distance_km"] for c in near])
        < np.mean([km(PLACES[i], here) for i in ids(plain)]) / 1.5
    )


def test_a_traveller_gets_the_places_around_them_and_then_the_unknown_ones(city):
    city.ask("PUT", "/v1/items", items=[{"item_id": "unplaced", "tags": [kind_of(FAR[0])]}])
    there = {name: PLACES[FAR[0]][name] for name in ("latitude", "longitude")}
    assert set(ids(cards(city, user_id="d1", filter={"near": there}, limit=len(FAR)))) == set(FAR)
    assert ids(cards(city, user_id="d1", limit=300))[-len(FAR) - 1] == "unplaced"
    city.ask("PUT", "/v1/items", items=[{"item_id": "cityless", "tags": ["Thai"]} | there])
    assert set(ids(similar(city, "cityless", limit=300))) == set(FAR)
    city.ask("DELETE", "/v1/items", item_ids=["unplaced", "cityless"])


def test_a_diners_own_branches_are_all_there_again_and_independent_is_no_chain(city):
    for branch in CHAIN[:2]:
        send(city, "loyal", branch, "visit", range(5))
    send(city, "loyal", "p51", "visit", [0])
    assert ids(cards(city, user_id="loyal", method="again"))[-1] == "p51"
    city.ask("PUT", "/v1/items", items=[{"item_id": "p51", "chain": "Independent"}])
    assert not any(
        own.get("chain") == "Independent" for own in city.ask("GET", "/v1/items")["items"]
    )


def test_own_places_rank_by_how_often_how_lately_and_how_well(city):
    send(city, "regular", "p50", "visit", range(1, 30))
    send(city, "regular", "p51", "visit", [2])
    send(city, "regular", "p52", "visit", [400])
    send(city, "regular", "p53", "visit", [2, 3])
    city.rate("regular", "p53", 1)
    send(city, "regular", "p54", "save", [1])
    again = cards(city, user_id="regular", method="again")
    assert ids(again) == ["p50", "p51", "p52", "p53"]
    assert [card["reasons"][0]["type"] for card in again[:2]] == ["your_regular", "you_have_been"]
    mixed = ids(cards(city, user_id="regular", include_rated=True))
    assert mixed[0] == "p50"
    assert "p53" not in mixed
    assert cards(city, user_id="nobody", method="again") == []


def test_a_card_that_was_ignored_on_earlier_days_sinks_until_it_is_clicked(city):
    def place():
        return ids(cards(city, user_id="d2", limit=100)).index(first)

    (first,) = ids(cards(city, user_id="d2", limit=1))
    others = cards(city, user_id="d3")
    send(city, "d2", first, "view", [0, 1e-5, 2e-5, 3e-5, 1, 1.0001, 2, 45, 46, 47])
    assert place() == 0
    send(city, "d2", first, "view", range(3, 9))
    assert place() > 5
    assert cards(city, user_id="d2", variety=0)[0]["item_id"] == first
    assert cards(city, user_id="d3") == others
    city.await_version(train_criteria(city.installation))
    assert place() > 5
    send(city, "d2", first, "click", [0])
    assert place() < 3


def test_trending_follows_a_surge_and_new_outlasts_a_training(city):
    assert cards(city, method="new") == []
    city.ask("PUT", "/v1/items", items=[{"item_id": "opening", "tags": ["Thai"]}])
    for guest in range(40):
        send(city, f"surge-{guest}", "p77", "visit", [0])
    top = cards(city, method="trending")[0]
    assert (top["item_id"], top["reasons"][0]["type"]) == ("p77", "trending")
    for _ in range(2):
        (card,) = cards(city, user_id="d1", method="new")
        assert (card["item_id"], card["reasons"][0]["type"]) == ("opening", "new")
        city.await_version(train_criteria(city.installation))
    city.ask("DELETE", "/v1/items", item_ids=["opening"])
    city.ask("DELETE", "/v1/users", user_ids=[f"surge-{guest}" for guest in range(40)])


def test_the_open_filter_equals_the_librarys_answer(city):
    zone, hours = (
        ZoneInfo("Europe/London"),
        ["Sa 18:00-01:30", "Su 01:00-03:00", "Mo-Fr 09:00-17:00"],
    )
    items = [
        {"item_id": f"pub-{at}", "hours": own, "latitude": 51.5, "longitude": -0.1}
        for at, own in enumerate(hours)
    ]
    city.ask("PUT", "/v1/items", items=items)
    seen = set()
    # The clocks go forward on the first of these nights, and back on the second.
    for night in (datetime(2026, 3, 28, 22, tzinfo=UTC), datetime(2026, 10, 24, 22, tzinfo=UTC)):
        for at in (night + timedelta(minutes=25 * step) for step in range(16)):
            found = frozenset(ids(cards(city, at=at.isoformat(), filter={"open": True})))
            local = at.astimezone(zone)
            assert found == {
                i["item_id"] for i in items if OpeningHours(i["hours"], zone).is_open(local)
            }
            seen.add(found)
    assert len(seen) == 4
    city.ask("PUT", "/v1/items", items=[{"item_id": "pub-0", "hours": "24/7"}])
    assert "pub-0" in ids(cards(city, filter={"open": True}))
    city.ask("DELETE", "/v1/items", item_ids=ids(items))


def test_similar_places_are_of_the_kind_and_not_the_bestsellers(city):
    pages = {key: similar(city, key, limit=5) for key in list(PLACES)[10:100]}
    pairs = [(key, item_id) for key, page in pages.items() for item_id in ids(page)]
    assert np.mean([kind_of(first) == kind_of(second) for first, second in pairs]) > 0.95
    assert np.mean([abs(PLACES[a]["price"] - PLACES[b]["price"]) <= 1 for a, b in pairs]) > 0.9
    assert np.mean([second in BESTSELLERS for _, second in pairs]) < 0.1


def test_a_city_with_too_few_others_goes_by_distance(city):
    alone = PLACES["p20"] | {"item_id": "alone", "city": "b.r.", "chain": None}
    city.ask("PUT", "/v1/items", items=[alone])
    found = ids(similar(city, "alone", limit=300))
    assert kind_of(found[0]) == kind_of("p20")
    assert set(found) == set(PLACES) - set(FAR)
    city.ask("DELETE", "/v1/items", item_ids=["alone"])


def test_the_default_is_the_strength_that_the_model_stores_and_a_training_keeps(install):
    installation = install(with_town=True)
    republish(installation, "criteria", lambda _: {"variety": np.array(0.7)})
    train_criteria(installation)
    service = installation.serve("criteria")
    default, same, plain = (cards(service, user_id="diner-1", variety=v) for v in (None, 0.7, 0))
    assert default == same != plain
