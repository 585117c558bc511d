"""A booking's `at`, the time of its meal, in a file of events."""

import pytest

from palate_criteria.storage.users import feedback_of

EVENING = "2099-03-14T11:30:00Z"


def run(installation, text, *options, fails=False):
    path = installation.write("events.csv", text)
    return installation.run("criteria", "import-events", path, *options, fails=fails)


def meal_times(installation):
    events = feedback_of(installation.home.database, "a")["events"]
    return [event.get("at") for event in sorted(events, key=lambda event: event["item_id"])]


@pytest.mark.parametrize("header", ["at", "Reservation Time", "booked_for"])
def test_only_a_booking_takes_it_and_it_may_be_in_the_future(empty, header):
    rows = (
        "a,x,book,2025-01-01,2099-03-14T19:30+08:00\na,y,book,2025-01-01,\na,z,view,2025-01-01,?!"
    )
    run(empty, f"user,item,type,date,{header}\n{rows}\n")
    assert meal_times(empty) == [EVENING, None, None]


def test_a_stored_booking_gains_it_once_and_is_not_repeated(empty):
    text = f"user,item,type,date,at\na,x,book,2025-01-01,{EVENING}\n"
    run(empty, text, "--column", "at=-")
    assert meal_times(empty) == [None]
    assert "0 added, 1 replaced" in run(empty, text).stdout
    assert "0 added, 0 replaced" in run(empty, text.replace("2099", "2098")).stdout
    assert meal_times(empty) == [EVENING]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("the bar", "is not a date"),
        ("19:30", "is not a date"),
        ("2099-03-14", "has no time of day"),
        ("01/02/2099 19:30", "could have the day or the month first"),
        ("9999-12-31T23:00-05:00", "is too far in the future"),
    ],
)
def test_an_unreadable_one_stops_the_import_only_if_its_column_was_named(scratch, cell, cause):
    text = f"user,item,type,date,at\na,x,book,2025-01-01,{cell}\n"
    fault = f"row 2: at '{cell}' {cause}"
    assert fault in run(scratch, text, "--column", "at=at", fails=True).stderr
    assert meal_times(scratch) == []
    assert fault in run(scratch, text).stderr
    assert meal_times(scratch) == [None]


def test_its_day_and_its_time_may_be_in_two_columns(scratch):
    header = "user,item,type,date,reservation_date,reservation_time"
    result = run(scratch, f"{header}\na,x,book,2025-01-01,2099-03-14,11:30 AM\n")
    assert "read as UTC" in result.stderr
    assert meal_times(scratch) == [EVENING]


def test_a_column_that_is_the_clock_of_the_date_stays_so(scratch):
    text = "user,item,type,reservation_date,reservation_time\na,x,book,2025-01-01,19:30\n"
    run(scratch, text, "--column", "date=reservation_date")
    [event] = feedback_of(scratch.home.database, "a")["events"]
    assert (event["date"], event.get("at")) == ("2025-01-01T19:30:00Z", None)


def test_it_need_not_have_the_format_of_the_date(scratch):
    text = f"user,item,type,date,at\na,x,book,01.02.25,{EVENING}\n"
    result = run(scratch, text, "--date-format", "%d.%m.%y", "--dry-run")
    assert f'at="{EVENING}"' in result.stdout


def test_a_file_with_no_bookings_says_that_it_is_ignored(scratch):
    result = run(scratch, f"user,item,date,at\na,x,2025-01-01,{EVENING}\n")
    assert "no row has the type book" in result.stderr
    assert meal_times(scratch) == [None]
