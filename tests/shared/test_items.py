"""Items' details, which both services share."""

import openpyxl
import polars as pl
import pytest

from palate.items.records import put_items, read_items


def details(installation, service="criteria"):
    with installation.home.database.read() as connection:
        return read_items(connection, service)


def test_the_same_file_through_the_other_service_undoes_no_edit(scratch):
    scratch.write("items.csv", "item_id,name,city\nx,Old,Leeds\n")
    scratch.run("criteria", "import-items", "items.csv")
    with scratch.home.database.write("criteria") as write:
        put_items(write, {"x": {"name": "Corrected"}})
    scratch.run("photos", "import-items", "items.csv")
    assert details(scratch, "photos") == {"x": {"name": "Corrected", "city": "Leeds"}}


def test_a_photos_city_does_not_move_a_restaurant(scratch):
    scratch.write("items.csv", "item_id,city\nx,York\n")
    scratch.run("criteria", "import-items", "items.csv")
    photos = {"user_id": "a", "item_id": ["x", "y"], "city": "Hull", "features": [[1.0], [2.0]]}
    pl.DataFrame(photos).write_parquet(scratch.folder / "photos.parquet")
    scratch.run("photos", "import", "photos.parquet")
    assert details(scratch, "photos") == {"x": {"city": "York"}, "y": {"city": "Hull"}}


def test_tags_prices_and_coordinates_as_people_write_them(empty):
    empty.write(
        "items.csv",
        "Place ID;Cuisine;Price Range;Lat;Lng;Hidden\n"
        "a;Thai, Noodles;$$;51,5;-0,1;no\n"
        "a;thai|Bar;;;;\n"
        "b;Cafe, Coffee, and Tea|Bar;Medium;?;?;\n"
        "c;;€12,50;;;YES\n"
        "d;;2E+01;;;\n"
        "Total;;34,5;51,5;-0,1;\n",
    )
    empty.run("photos", "import-items", "items.csv")
    empty.run("criteria", "import-items", "items.csv")
    assert details(empty) == {
        "a": {"tags": ["Thai", "Noodles", "Bar"], "price": 2, "latitude": 51.5, "longitude": -0.1},
        "b": {"tags": ["Cafe, Coffee, and Tea", "Bar"], "price": 2},
        "c": {"price": 12.5, "hidden": True},
        "d": {"price": 20},
    }


@pytest.mark.parametrize("name", ["items.jsonl", "items.parquet"])
def test_tags_may_be_a_list(scratch, name):
    frame = pl.DataFrame({"item_id": ["a", "b"], "tags": [["Thai", "Bar"], []]})
    (frame.write_ndjson if name.endswith("jsonl") else frame.write_parquet)(scratch.folder / name)
    scratch.run("criteria", "import-items", name)
    assert details(scratch) == {"a": {"tags": ["Thai", "Bar"]}}


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("latitude", "200", "is outside -90 to 90"),
        ("longitude", "west", "is not a number"),
        ("price", "tasty", "is not a price"),
        ("price", "1.200", "is not a price"),
        ("price", "-3", "is not a price"),
        ("hidden", "perhaps", "is not valid"),
    ],
)
def test_a_bad_detail_is_named_and_nothing_is_stored(scratch, column, value, cause):
    scratch.write("items.csv", f"item_id,name,{column}\na,First,1\nb,Second,{value}\n")
    refused = scratch.run("criteria", "import-items", "items.csv", fails=True)
    assert f"row 3: {column} '{value}' {cause}" in refused.stderr
    assert details(scratch) == {}
    scratch.run("criteria", "import-items", "items.csv", "--column", f"{column}=-")
    assert details(scratch) == {"a": {"name": "First"}, "b": {"name": "Second"}}


def test_an_id_beats_a_name_a_placeholder_is_no_city_and_merged_cells_fill_down(scratch):
    book = openpyxl.Workbook()
    rows = [
        ["id", "restaurant", "city"],
        [1, "Oak", "York"],
        [2, "Oak"],
        [3, "Elm", "?"],
        [4, "NA", "Nan"],
    ]
    for row in rows:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(scratch.folder / "items.xlsx")
    assert (
        'name="Oak", city="York"'
        in scratch.run("photos", "import-items", "items.xlsx", "--dry-run").stdout
    )
    assert details(scratch, "photos") == {}
    scratch.run("criteria", "import-items", "items.xlsx")
    oak = {"name": "Oak", "city": "York"}
    assert details(scratch) == {
        "1": oak,
        "2": oak,
        "3": {"name": "Elm"},
        "4": {"name": "NA", "city": "Nan"},
    }


def test_tags_may_be_objects_in_json_under_any_name(scratch):
    scratch.write("items.txt", '{"id": "#EAT!", "categories": [{"title": "Pizza"}, null, "Bar"]}')
    scratch.run("criteria", "import-items", "items.txt")
    assert details(scratch) == {"#EAT!": {"tags": ["Pizza", "Bar"]}}


def test_one_column_can_take_two_roles_and_a_bad_row_be_left_out(scratch):
    scratch.write("items.csv", "Name,lat\nOak,51\nElm,510\n")
    options = ["--column", "item_id=Name", "--column", "name=Name", "--skip-bad"]
    assert "1 were bad" in scratch.run("criteria", "import-items", "items.csv", *options).stdout
    assert details(scratch) == {"Oak": {"name": "Oak", "latitude": 51}}
