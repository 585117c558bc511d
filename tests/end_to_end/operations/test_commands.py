import json
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest

from harness.data import write_vectors
from palate.registry.releases import Releases
from palate_cli.demo.preparing import prepare
from palate_cli.demo.town import Files
from palate_criteria.ingest.rating_file import RatingOptions
from palate_photos.ingest.importing import PhotoOptions
from palate_photos.models.generated import generate_photos


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ("criteria import absent.csv", {}, "absent.csv: there is no such file"),
        ("criteria import absent.csv --scale 5", {}, "give MIN:MAX"),
        ("criteria train", {}, "there are no ratings"),
        ("criteria train --learning-rate -1", {}, "--learning-rate"),
        ("criteria export out.csv", {}, "no model yet"),
        ("keys create --role owner", {}, "needs at least one --item"),
        ("keys list", {"device": "abacus"}, "PALATE_DEVICE"),
        (
            "keys list",
            {"database_url": "mysql://a:secret@127.0.0.1/c"},
            "must start with postgresql://",
        ),
    ],
)
def test_bad_input_names_its_cause_on_stderr(scratch, arguments, settings, message):
    result = scratch.run(*arguments.split(), fails=True, **settings)
    assert message in result.stderr
    assert not result.stdout
    assert "secret" not in result.stderr


def test_exports_equal_the_services_answers(install):
    installation = install(with_town=True)
    criteria, photos = installation.serve_both()
    criteria.rate("=cmd", "place-1", 5)
    criteria.ask("DELETE", "/v1/users", user_id="diner-2")
    for name in ("lists.parquet", "lists.csv"):
        installation.run("criteria", "export", name, "--limit", 4)
    installation.run("photos", "export", "photos.parquet", "--pairs", "lists.parquet")
    lists, explained = (
        pl.read_parquet(installation.folder / f"{n}.parquet") for n in ("lists", "photos")
    )
    assert "diner-2" not in lists["user_id"]
    assert "\n'=cmd," in (installation.folder / "lists.csv").read_text()
    for user_id in ("diner-1", "=cmd"):
        item_ids = criteria.recommended(user_id, limit=4)
        assert lists.filter(user_id=user_id)["item_id"].to_list() == item_ids
        answer = photos.ask(
            "POST", "/v1/explanations", user_id=user_id, item_ids=item_ids, skip_low_rated=True
        )
        served = [item["photo"] and item["photo"]["photo_id"] for item in answer["items"]]
        assert explained.filter(user_id=user_id)["photo_id"].to_list() == served


@pytest.mark.thorough
def test_evaluations_give_tables_json_and_self_contained_reports(install):
    installation = install(with_town=True)
    found = json.loads(
        installation.run("criteria", "evaluate", "--json", "--methods", "random,blend").stdout
    )
    assert found["methods"]["random"]["ndcg_against_blend"]["high"] < 0
    assert list(found["errors"]) == ["overall", "food", "service", "ambience", "value"]
    table = installation.run("photos", "evaluate", "--splits", 1, "--epochs", 2).stdout
    assert all(
        name in table for name in ("rnd", "cnt", "elvis", "brie", "taste", "Median percentile")
    )
    for name, picture in (("criteria", "svg+xml"), ("photos", "jpeg")):
        page = (installation.folder / f"home/reports/{name}.html").read_text()
        assert f"data:image/{picture};base64" in page
        assert "://" not in page


def test_vectors_with_a_fixed_split_are_evaluated_trained_and_served(scratch):
    photos = generate_photos(60, 5, 400, 16)
    labels = ["test" if row % 10 == 0 else "train" for row in range(400)]
    scratch.run(
        "photos", "import", write_vectors(scratch.folder / "p.parquet", photos, split=labels)
    )
    found = json.loads(scratch.run("photos", "evaluate", "--json", "--methods", "taste").stdout)
    assert (found["splits"], found["cases"]) == (1, 40)
    scratch.run("photos", "train", "--epochs", 2)
    server = scratch.serve("photos")
    assert {photo["url"] for photo in server.album("i1", "u1")} == {None}


def test_a_single_photo_is_enough_to_train(scratch):
    scratch.run(
        "photos", "import", write_vectors(scratch.folder / "p.parquet", generate_photos(1, 1, 1, 4))
    )
    assert "too little data to validate" in scratch.run("photos", "train").stdout
    assert [photo["photo_id"] for photo in scratch.serve("photos").album("i0", "u0")] == ["p0"]


def test_the_demo_trains_again_only_after_a_change(scratch, town):
    items = shutil.copy(town / "files/items.csv", scratch.folder)
    files = Files(town / "files/ratings.csv", None, Path(items), town / "files/events.csv")

    def version():
        prepare(scratch.home, files, RatingOptions(), PhotoOptions())
        return Releases(scratch.home.store, "criteria").history()[-1].version

    first = version()
    assert version() == first
    files.items.write_text(files.items.read_text().replace("Thai", "Lao"))
    assert version() != first


def test_a_command_with_no_model_loads_no_heavy_library(scratch):
    scratch.run("migrate")
    listing = [sys.executable, "-X", "importtime", "-m", "palate_cli"]
    lines = scratch.run("status", command=listing).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "sqlalchemy" in loaded
    assert not loaded & {"alembic", "fastapi", "httpx", "numba", "polars", "psycopg", "scipy"}
