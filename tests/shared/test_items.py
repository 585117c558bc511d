"""Items' details, which both services share."""

import polars as pl

from palate.database.items import put_items, read_items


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
