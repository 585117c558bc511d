"""Events in storage, and by file."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from harness.data import import_events_text
from palate.database.journal import Position, changes_since, read_position
from palate.errors import BadInput
from palate.items.records import read_items
from palate_criteria.storage.events import NewEvent, append_events, read_events
from palate_criteria.storage.expiry import expire_events
from palate_criteria.storage.ratings import delete_all_of

HEADER = "user_id,item_id,type,date\n"
TYPES = ["book", "click", "save", "view", "visit"]


def append(installation, *events):
    with installation.home.database.write("events", lock_seconds=1) as write:
        return sum(append_events(write, events))


def stored(installation):
    with installation.home.database.read() as connection:
        return sorted(event[:3] for event in read_events(connection))


def changed_users(installation, since=0):
    with installation.home.database.read() as connection:
        return changes_since(connection, "criteria", Position(99, 99, since)).users


def test_a_repeat_is_dropped_by_its_id_or_else_by_its_content(empty):
    visit, named = NewEvent("a", "x", "visit", 1e9), NewEvent("a", "y", "view", 1e9, "e1")
    assert append(empty, visit, visit._replace(date=1e9 - 3e-6), named) == 2
    assert append(empty, visit, named._replace(date=2e8), named._replace(user_id="b")) == 1
    assert stored(empty) == [("a", "x", "visit"), ("a", "y", "view"), ("b", "y", "view")]
    with empty.home.database.read() as connection:
        assert read_position(connection, "criteria").own == 0
        assert read_items(connection, "criteria").keys() == {"x", "y"}


def test_they_go_with_their_user_or_item_and_stay_out_of_later_files(empty):
    rows = HEADER + "".join(f"{u},{i},visit,2025-01-01\n" for u, i in ("bx", "ay", "cz"))
    import_events_text(empty, rows)
    with empty.home.database.write("criteria") as write:
        delete_all_of(write, "user", ["b"])
        delete_all_of(write, "item", ["z"])
    assert changed_users(empty, since=1) == {"b", "c"}
    report = import_events_text(empty, rows)
    assert (report.added, report.skipped, report.deleted.rows) == (0, 3, 2)
    assert stored(empty) == [("a", "y", "visit")]
    assert import_events_text(empty, rows, restore_deleted=True).added == 2


def test_views_and_clicks_expire_from_their_arrival_and_the_rest_stay(empty):
    append(empty, *(NewEvent(kind, "x", kind, 1e9) for kind in TYPES))
    assert expire_events(empty.home.database, days=1) == 0
    with empty.home.database.transaction() as connection:
        connection.execute(text("UPDATE events SET arrived_at = arrived_at - 2 * 86400"))
    assert expire_events(empty.home.database, days=1) == 2
    assert [kind for *_, kind in stored(empty)] == ["book", "save", "visit"]
    assert changed_users(empty, since=1) == {"view", "click"}


def test_a_log_that_is_imported_again_does_not_bring_back_what_expired(scratch):
    rows = f"{HEADER}a,x,view,2025-01-01\n"
    import_events_text(scratch, rows)
    assert expire_events(scratch.home.database, days=0) == 1
    import_events_text(scratch, rows + "a,y,visit,2024-01-01\na,z,view,2025-01-02\n")
    assert stored(scratch) == [("a", "y", "visit"), ("a", "z", "view")]
    assert import_events_text(scratch, rows, restore_deleted=True).added == 1


def test_a_file_as_people_save_it(scratch):
    rows = "Our diary\n\nCustomer;Restaurant ID;Event Type;Timestamp\n"
    import_events_text(scratch, rows + "a;x;VIEW;31.01.2025\n\na;y;;01.02.2025\n")
    assert stored(scratch) == [("a", "x", "view"), ("a", "y", "visit")]


def in_an_hour():
    return datetime.now(UTC) + timedelta(hours=1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,y,teleport,2025-01-01", "row 3: type 'teleport' is none of view, click"),
        ("b,y,visit,2999-01-01", "row 3: date '2999-01-01' is in the future"),
        (f"b,y,visit,{in_an_hour().isoformat()}", "row 3: date .* is in the future"),
        ("b,y,visit,", "row 3: date is blank"),
    ],
    ids=["type", "future", "soon", "undated"],
)
def test_a_bad_row_is_named_and_nothing_is_stored(scratch, row, cause):
    with pytest.raises(BadInput, match=cause):
        import_events_text(scratch, f"{HEADER}a,x,visit,2025-01-01\n{row}\n")
    assert stored(scratch) == []


def test_a_local_time_ahead_of_utc_is_not_the_future(scratch):
    assert import_events_text(scratch, f"{HEADER}a,x,,{in_an_hour():%Y-%m-%d %H:%M}\n").added == 1


def test_views_under_an_unknown_header_do_not_become_visits(scratch):
    with pytest.raises(BadInput, match="name it with --column type=what"):
        import_events_text(scratch, "user,item,what,date\na,x,view,2025-01-01\n")


@pytest.mark.thorough
def test_on_postgresql_a_batch_does_not_wait_for_a_write_of_ratings(install):
    installation = install("networked")
    with installation.home.database.write("criteria"):
        assert append(installation, NewEvent("a", "x", "visit", 1e9)) == 1
