"""The list follows how people rated, and what they did, at once and after training."""

import csv
import json
from itertools import product

import numpy as np
import pytest

from harness.bad_reviews import everything, rank_of, rate_in_numbers
from harness.data import import_events_text, import_text, train_criteria
from harness.installation import bearer, eventually
from palate import Client


@pytest.fixture
def world(install):
    installation = install(with_town=True)
    return installation, installation.serve("criteria")


def send(server, *events):
    listed = [dict(zip(("user_id", "item_id", "type"), event, strict=True)) for event in events]
    return server.ask("POST", "/v1/events", events=listed)


def answer(server, user_id="stranger"):
    return server.ask("GET", "/v1/recommendations", user_id=user_id, limit=99)


def test_one_stars_sink_a_top_restaurant_until_they_are_deleted(world):
    installation, server = world
    before, top = answer(server), everything(server)[0]

    def predicted():
        found = server.ask("POST", "/v1/predictions", user_id="diner-1", item_ids=[top])
        return found["items"][0]["criteria"]["food"]

    food, user_ids = predicted(), rate_in_numbers(server, top, 1, 150)
    assert rank_of(server, top) > 15
    assert predicted() < food - 1
    server.ask("DELETE", "/v1/users", user_ids=user_ids)
    assert answer(server) == before
    rate_in_numbers(server, top, 1, 150)
    server.await_version(train_criteria(installation))
    assert rank_of(server, top) > 15
    server.ask("DELETE", "/v1/users", user_ids=user_ids)
    assert rank_of(server, top) <= 5
    assert predicted() > food - 0.5


def test_one_star_moves_a_list_far_less_than_five(world):
    _, server = world

    def scores(user_id):
        return {item["item_id"]: item["score"] for item in answer(server, user_id)["items"]}

    before, moved = scores("stranger"), {1: 0, 5: 0}
    for item_id, stars in product(before, moved):
        (user_id,) = rate_in_numbers(server, item_id, stars, 1)
        moved[stars] += np.std([score - before[key] for key, score in scores(user_id).items()])
        server.ask("DELETE", "/v1/users", user_id=user_id)
    assert moved[1] < moved[5] / 2


def test_a_new_restaurant_ranks_by_its_ratings(world):
    _, server = world
    for item_id, stars in (("loved", 5), ("loathed", 1)):
        rate_in_numbers(server, item_id, stars, 30)
    assert rank_of(server, "loved") <= 13
    assert everything(server)[-1] == "loathed"


def test_one_user_counts_once_and_views_never_count_for_others(world):
    _, server = world
    before, last = answer(server), everything(server)[-1]
    send(server, *((f"passer-{number}", last, "view") for number in range(500)))
    assert answer(server) == before
    known, (been, *_) = (
        answer(server, "diner-1"),
        set(everything(server)) - set(everything(server, "diner-1")),
    )
    send(server, ("diner-1", been, "view"))
    assert answer(server, "diner-1") == known
    send(server, ("regular", last, "visit"))
    once = answer(server)
    dated = [
        {"user_id": "regular", "item_id": last, "type": "visit", "date": 1.78e9 + minute * 60}
        for minute in range(500)
    ]
    assert server.ask("POST", "/v1/events", events=dated) == {"added": 500, "skipped": 0}
    assert answer(server) == once != before
    server.ask("PUT", "/v1/items", items=[{"item_id": "opening", "name": "The Opening"}])
    send(server, *((f"guest-{number}", "opening", "book") for number in range(100)))
    assert rank_of(server, "opening") <= 5


def test_only_a_booking_or_a_visit_takes_an_item_off_the_list(world):
    _, server = world
    kinds = ["view", "click", "save", "book", "visit"]
    send(server, *(("new", f"place-{number}", kind) for number, kind in enumerate(kinds, 1)))
    assert set(everything(server)) - set(everything(server, "new")) == {"place-4", "place-5"}
    assert answer(server, "new")["basis"] == "personal"


@pytest.mark.parametrize(
    ("path", "fault", "place"),
    [
        ("events", {"type": "teleport"}, "events.1.type"),
        ("events", {"date": "2999-01-01"}, "events.1.date"),
        ("items", {"latitude": 200}, "items.1.latitude"),
        ("items", {"price": "tasty"}, "items.1.price"),
    ],
)
def test_one_bad_row_refuses_the_whole_write(scratch, path, fault, place):
    server = scratch.serve("criteria")
    good = {"item_id": "x"} | ({"user_id": "a", "type": "visit"} if path == "events" else {})
    method = "POST" if path == "events" else "PUT"
    response = server.request(method, f"/v1/{path}", json={path: [good, good | fault]})
    assert (response.status_code, place in response.text) == (422, True)
    assert server.ask("GET", "/v1/items") == {"items": []}


def test_events_alone_train_serve_export_and_restore(install, backend, town):
    installation, restored = install(backend), install()
    for command in ("events", "items"):
        installation.run("criteria", f"import-{command}", town / f"files/{command}.csv")
    train_criteria(installation)
    server, replica = installation.serve("criteria"), installation.serve("criteria")
    first = answer(server, "diner-1")["items"][0]
    assert (first["criteria"], first["utility"], first["exceeds"]) == ({}, None, [])
    refused = server.get("/v1/recommendations?user_id=a&method=pemc")
    assert (refused.status_code, "no criteria" in refused.text) == (422, True)
    assert server.ask("GET", "/v1/expectations", user_id="a")["expectations"] == {}
    assert server.ask("GET", "/v1/item-expectations", item_id="place-1")["criteria"] == []
    reader = bearer(installation.key("read"))
    assert server.post("/v1/events", json={"events": []}, headers=reader).status_code == 403

    usual = server.ask("GET", "/v1/items")["items"][0]
    twins = {"far": {"latitude": 48, "tags": ["Other"]}, "near": {"tags": usual["tags"][0].upper()}}
    with Client(installation.write_key, criteria_url=server.url) as client:
        client.post_events([{"user_id": "new", "item_id": usual["item_id"], "type": "visit"}])
    server.ask("PUT", "/v1/items", items=[usual | {"item_id": k} | v for k, v in twins.items()])
    listed = everything(server, "new")
    assert listed.index("near") < listed.index("far")
    rate_in_numbers(server, listed[0], 1, 40)
    assert listed[0] not in everything(server, "new")[:10]
    assert eventually(lambda: answer(replica, "new") == answer(server, "new"))

    installation.run("criteria", "export", "lists.csv", "--limit", 1)
    with (installation.folder / "lists.csv").open() as file:
        exported = {row["user_id"]: row for row in csv.DictReader(file)}["new"]
    assert (exported["item_id"], exported["utility"]) == (everything(server, "new")[0], "")
    installation.run("backup", "backup")
    restored.run("restore", installation.folder / "backup")
    assert answer(restored.serve("criteria"), "new") == answer(server, "new")


def test_views_alone_train_and_a_service_lets_them_expire(scratch):
    rows = "".join(f"u{n},i{n % 3},view,2025-01-01\n" for n in range(9))
    import_events_text(scratch, "user,item,type,date\n" + rows)
    train_criteria(scratch)
    assert answer(scratch.serve("criteria"), "u1")["basis"] == "personal"
    server = scratch.serve("criteria", view_days=1e-9)
    assert eventually(lambda: answer(server, "u1")["basis"] == "fallback")


def test_stars_alone_train_and_evaluate_and_then_take_a_criterion(scratch, town):
    lines = (town / "files/ratings.csv").read_text().splitlines()
    import_text(scratch, "\n".join(",".join(line.split(",")[:3]) for line in lines))
    train_criteria(scratch)
    server = scratch.serve("criteria")
    assert answer(server, "diner-1")["items"][0]["utility"] is None
    server.rate("new", "place-1", 5)
    found = server.ask("POST", "/v1/predictions", user_id="new", item_ids=["place-2"])["items"][0]
    assert (1 < found["overall"] <= 5, found["criteria"]) == (True, {})
    printed = scratch.run("criteria", "evaluate", "--methods", "random,blend,pemc").stdout
    assert printed.startswith("Verdict\nThe default, blend, does best")
    assert all(word in printed for word in ("blend ★", "Poor share", "Coverage", "by default"))
    assert not any(word in printed for word in ("pemc", "Expectations", "nan"))
    import_text(scratch, "user,item,stars,food\na,place-1,5,4\n", criteria=["food"])
    import_text(scratch, "user,item,stars\nb,place-1,5\n")
    server.await_version(train_criteria(scratch))
    assert list(answer(server, "a")["items"][0]["criteria"]) == ["food"]


def test_a_report_on_events_has_no_word_of_ratings(scratch, town):
    scratch.run("criteria", "import-events", town / "files/events.csv")
    summary = json.loads(scratch.run("criteria", "evaluate", "--json").stdout)
    assert summary["by_time"]
    assert list(summary["methods"]) == ["random", "trending", "most-liked", "ease", "blend"]
    page = (scratch.folder / "home/reports/criteria.html").read_text()
    assert page.count("<img") == 2
    assert not any(word in page for word in ("Poor share", "Among rated", "RMSE", "nan<"))


def test_a_click_lifts_its_item_for_that_user(world):
    _, server = world
    for rank, item_id in enumerate(everything(server), 1):
        send(server, ("curious", item_id, "click"))
        assert everything(server, "curious").index(item_id) < rank
        server.ask("DELETE", "/v1/users", user_id="curious")


def test_a_view_or_a_click_brings_no_deleted_item_back(world):
    _, server = world
    server.ask("DELETE", "/v1/items", item_id="place-3")
    counts = send(server, ("a", "place-3", "view"), ("a", "place-3", "click"), ("a", "x", "view"))
    assert counts == {"added": 1, "skipped": 2}
    assert "place-3" not in everything(server)
    send(server, ("a", "place-3", "visit"))
    assert send(server, ("b", "place-3", "view"))["added"] == 1
