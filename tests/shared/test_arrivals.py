"""When each item was first listed."""

import time

import pytest
from sqlalchemy import event

from palate.items.records import ensure_items, put_items, read_arrivals


def announce_release(installation, service="criteria"):
    installation.home._announce_release(service)


def import_items(installation, item_ids, service="criteria"):
    installation.write("items.csv", "id,name\n" + "".join(f"{key},Oak\n" for key in item_ids))
    installation.run(service, "import-items", "items.csv")


def list_items(installation, item_ids, journal="criteria"):
    with installation.home.database.write(journal) as write:
        ensure_items(write, item_ids)


def arrivals(installation, item_ids=None):
    with installation.home.database.read() as connection:
        return read_arrivals(connection, "criteria", item_ids)


def test_nothing_is_new_before_the_first_criteria_model(empty):
    announce_release(empty, "photos")
    import_items(empty, "ab")
    import_items(empty, "c")
    list_items(empty, ["d"], "events")
    assert arrivals(empty) == {}


def test_the_first_table_is_not_new_through_either_service(empty):
    announce_release(empty)
    import_items(empty, "ab", "photos")
    import_items(empty, "ab")
    assert arrivals(empty) == {}
    import_items(empty, "abc")
    assert list(arrivals(empty)) == ["c"]


@pytest.mark.parametrize("journal", ["criteria", "events"])
def test_an_item_keeps_the_time_when_it_was_first_listed(empty, journal):
    import_items(empty, "a")
    announce_release(empty)
    before = time.time()
    list_items(empty, ["a", "b"], journal)
    first = arrivals(empty)
    assert before <= first["b"] <= time.time()
    import_items(empty, "ab")
    with empty.home.database.write("criteria") as write:
        put_items(write, {"b": {"name": "Elm"}})
    assert arrivals(empty) == arrivals(empty, ["a", "b"]) == {"b": first["b"]}
    assert arrivals(empty, ["a"]) == {}


def test_listing_a_known_item_takes_one_query(scratch):
    announce_release(scratch)
    list_items(scratch, ["a"])
    statements = []
    with scratch.home.database.write("criteria") as write:
        event.listen(write.connection, "before_execute", lambda *call: statements.append(call))
        ensure_items(write, ["a"])
        assert len(statements) == 1
