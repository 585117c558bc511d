"""Items' hours, time zones and chains, from files and in requests."""

import pytest
from pydantic import ValidationError

from palate.items.records import read_items
from palate.web.catalogue import ItemFields


def imported(installation, text, *options, fails=False):
    """The command's result, and the details that are stored after it."""
    installation.write("items.csv", text)
    result = installation.run("photos", "import-items", "items.csv", *options, fails=fails)
    with installation.home.database.read() as connection:
        return result, read_items(connection, "photos")


@pytest.mark.parametrize("header", ["hours,time_zone,chain", "Opening Hours,TZ,Brand"])
def test_a_file_gives_hours_a_zone_in_any_case_and_a_chain(empty, header):
    _, items = imported(empty, f"id,{header}\na,Mo-Fr 18:00-02:00,europe/PARIS,Oak\nb,24/7,,N/A\n")
    assert items == {
        "a": {"hours": "Mo-Fr 18:00-02:00", "time_zone": "Europe/Paris", "chain": "Oak"},
        "b": {"hours": "24/7"},
    }


FAULTS = [
    ("hours", "Mo-Fr 9-5", "it cannot be read from '9-5'"),
    ("hours", "Mo-Fr 09:00-17:00;", "it ends too soon"),
    ("hours", "2030-2020", "is not in OpenStreetMap's opening_hours syntax"),
    ("hours", "(sunset+07:00)-25:00", "may start after it ends"),
    ("time_zone", "Europe/Pariss", "is not a known time zone"),
    ("time_zone", "localtime", "is not a known time zone"),
]


@pytest.mark.parametrize(("column", "value", "cause"), FAULTS)
def test_a_bad_cell_gets_its_row_and_cause_and_nothing_is_stored(scratch, column, value, cause):
    result, items = imported(scratch, f"id,name,{column}\na,Oak,\nb,Elm,{value}\n", fails=True)
    assert f"row 3: {column} '{value}'" in result.stderr
    assert cause in result.stderr
    assert items == {}


@pytest.mark.parametrize(("field", "value", "cause"), FAULTS)
def test_a_bad_field_gets_its_name_and_cause_in_one_line(field, value, cause):
    with pytest.raises(ValidationError) as refused:
        ItemFields(item_id="a", **{field: value})
    [fault] = refused.value.errors()
    assert fault["loc"] == (field,)
    assert cause in fault["msg"]
    assert "\n" not in fault["msg"]


def test_a_blank_field_is_no_value():
    item = ItemFields(item_id="a", hours=" ", time_zone="", chain=" ")
    assert (item.hours, item.time_zone, item.chain) == (None, None, None)


def test_a_column_in_another_notation_is_ignored_unless_it_is_named(scratch):
    text = "id,name,hours,tz\n" + "".join(f"{n},Oak,9am to {n}pm,+8\n" for n in range(1, 5))
    result, items = imported(scratch, text)
    assert "Ignoring the column 'hours'" in result.stderr
    assert "Ignored: hours, tz" in result.stdout
    assert items["1"] == {"name": "Oak"}
    result, _ = imported(scratch, text, "--column", "hours=hours", fails=True)
    assert "row 2: hours '9am to 1pm'" in result.stderr


def test_two_columns_that_could_be_the_chain_are_both_ignored(scratch):
    result, items = imported(scratch, "id,name,brand,brand_name\na,Oak,7,Oaks\n")
    assert "--column chain=HEADER" in result.stderr
    assert items == {"a": {"name": "Oak"}}


@pytest.mark.parametrize(
    ("header", "cells", "chains"),
    [
        ("franchise", "t t f", [None] * 3),
        ("chain", "Yes no TRUE", [None] * 3),
        ("chain", "1 1 0", [None] * 3),
        ("chain", "1.0 1.0 0.0", [None] * 3),
        ("chain", "Oak no Independent", ["Oak", None, None]),
        ("chain_id", "0 1 2", [None, "1", "2"]),
    ],
)
def test_a_flag_makes_no_chain(scratch, header, cells, chains):
    rows = "".join(f"{n},Oak,{cell}\n" for n, cell in enumerate(cells.split()))
    _, items = imported(scratch, f"id,name,{header}\n{rows}")
    assert [items[key].get("chain") for key in sorted(items)] == chains
