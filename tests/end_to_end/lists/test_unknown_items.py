"""Where a site imports its items, an event's stray id is stored and counted, but in no list."""

import json

import pytest

from harness.data import import_events_text, train_criteria
from harness.installation import eventually

EVENTS = "user_id,item_id,type,date\n"
VISITS = EVENTS + "".join(f"u{n},i{n % 3},visit,2025-01-0{1 + n}\n" for n in range(9))


def send(server, item_id, kind="view"):
    event = {"user_id": "guest", "item_id": item_id, "type": kind}
    return server.ask("POST", "/v1/events", events=[event])["added"]


@pytest.mark.parametrize("known_by", ["a rating", "details", "details through photos"])
def test_it_is_listed_once_it_has_details_or_a_rating(install, backend, known_by):
    installation = install(backend, with_town=True)
    criteria, photos = installation.serve_both()
    assert send(criteria, "undefined") == send(criteria, "undefined", "book") == 1
    assert "undefined" not in criteria.recommended("stranger")
    assert "undefined" not in criteria.get("/v1/items").text
    status = json.loads(installation.run("status", "--json").stdout)["criteria"]
    assert status["unknown"] == {"items": 1, "events": 2, "examples": ["undefined"]}
    assert "such as ['undefined']" in installation.run("status").stdout
    if known_by == "a rating":
        criteria.rate("first", "undefined", 5)
    else:
        server = criteria if known_by == "details" else photos
        server.ask("PUT", "/v1/items", items=[{"item_id": "undefined", "name": "Real"}])
    eventually(lambda: "undefined" in criteria.recommended("stranger"))
    assert "undefined" not in criteria.recommended("guest")


def test_events_list_their_items_until_a_table_of_items_comes(empty):
    import_events_text(empty, VISITS)
    train_criteria(empty)
    criteria = empty.serve("criteria")
    send(criteria, "new")
    assert sorted(criteria.recommended("stranger")) == ["i0", "i1", "i2", "new"]
    path = empty.write("items.csv", "item_id,name\ni0,Oak\ni1,Elm\n")
    assert "until described: 2" in empty.run("criteria", "import-items", path).stderr
    eventually(lambda: sorted(criteria.recommended("stranger")) == ["i0", "i1"])
    criteria.await_version(train_criteria(empty))
    assert sorted(criteria.recommended("stranger")) == ["i0", "i1"]


def test_a_late_booking_does_not_let_the_table_bring_a_deleted_item_back(install, town):
    installation = install(with_town=True)
    criteria, photos = installation.serve_both()
    for server in (criteria, photos):
        server.ask("DELETE", "/v1/items", item_id="place-1")
    send(criteria, "place-1", "book")
    installation.run("criteria", "import-items", town / "files/items.csv")
    assert "place-1" not in installation.serve("criteria").recommended("stranger")
