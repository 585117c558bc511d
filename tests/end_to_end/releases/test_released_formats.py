"""What a released Palate stored opens whole, and gives the same answers."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData

from harness.data import (
    drawing,
    plain_hash,
    stored_hashes,
    stored_photos,
    stored_ratings,
    train_criteria,
)
from harness.installation import ROOT, bearer
from harness.load import image_hashes, without_links
from palate.database.bulk import upsert
from palate.database.connection import Database
from palate.items.records import read_arrivals, read_items
from palate.registry.store import Store
from palate_photos.storage.photos import read_photos
from palate_photos.storage.teacher_scores import store_scores
from palate_photos.vision.prompts import PROMPTS

FIXTURES = ROOT / "tests/fixtures"


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(part) for key, part in value.items()}
    if isinstance(value, list):
        return [nearly(part) for part in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def same_fields(found, recorded):
    """Without the fields that answers have gained since."""
    if isinstance(found, dict):
        return {
            key: same_fields(part, recorded[key]) for key, part in found.items() if key in recorded
        }
    if isinstance(found, list):
        return [same_fields(*pair) for pair in zip(found, recorded, strict=True)]
    return found


def check_predictions(server, path, body, answer, has_same_scores):
    """A list may be reworded, and reordered if its model is from 0.1.0. Its predictions stay."""
    recorded = {card["item_id"]: card for card in answer["items"]}
    chosen = body if has_same_scores else body | {"item_ids": list(recorded)}
    found = {card["item_id"]: card for card in server.ask("POST", path, **chosen)["items"]}
    assert found.keys() == recorded.keys()
    fields = {"overall", "criteria", "utility", *["score"] * has_same_scores}
    for field in fields & answer["items"][0].keys():
        assert [found[key][field] for key in recorded] == nearly(
            [c[field] for c in recorded.values()]
        )


def unpack(installation, backend, name):
    """As its release left it: nothing here has migrated it yet."""
    if backend == "embedded":
        shutil.unpack_archive(FIXTURES / f"{name}.zip", installation.folder / "home")
        return
    shutil.unpack_archive(FIXTURES / f"{name}.zip", installation.folder / "backup")
    source, target = (
        Database(f"sqlite:///{installation.folder}/backup/palate.db", 1, 4),
        Database(installation.settings["database_url"], 1, 4),
    )
    tables = MetaData()
    with source.read() as released, target.transaction() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(ROOT / "shared/palate/database/migrations"))
        command.upgrade(config, MigrationContext.configure(released).get_current_revision())
        tables.reflect(released)
        for table in tables.sorted_tables:
            upsert(connection, table, (row._asdict() for row in released.execute(table.select())))
    target.engine.dispose()
    files, store = installation.folder / "backup/store", Store(installation.settings["store_url"])
    for path in filter(Path.is_file, files.rglob("*")):
        store.put(str(path.relative_to(files)), path)


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.zip")))
@pytest.mark.parametrize("opened", ["in place", "from a backup"])
def test_the_same_answers(empty, backend, name, opened):
    if opened == "in place":
        unpack(empty, backend, name)
    else:
        shutil.unpack_archive(FIXTURES / f"{name}.zip", empty.folder / "backup")
        empty.run("restore", "backup")
    assert "owner" in empty.run("keys", "list").stdout
    both = empty.serve_both(view_days=1e6)  # or the recorded views would one day expire
    servers = dict(zip(("criteria", "photos"), both, strict=True))
    for line in (FIXTURES / f"{name}.jsonl").read_text().splitlines():
        service, path, body, answer = json.loads(line)
        if path == "/v1/explanations":  # the changelog's upgrade step
            body = {"skip_unfit": False, "skip_low_rated": False} | body
        if path in ("/v1/recommendations", "/v1/similar"):
            has_same_scores = name == "revision-0008" or answer["method"] != "blend"
            has_same_scores &= path != "/v1/similar"  # which no longer go by the next visit
            check_predictions(servers[service], path, body, answer, has_same_scores)
            continue
        found = without_links(servers[service].ask("POST", path, **body))
        assert same_fields(found, answer) == nearly(without_links(answer))


def test_a_released_model_follows_ratings_at_once_and_events_once_trained_again(scratch):
    unpack(scratch, "embedded", "format-1")
    criteria = scratch.serve("criteria")

    def scores():
        found = criteria.ask("GET", "/v1/recommendations", user_id="stranger", limit=99)["items"]
        return {item["item_id"]: item["score"] for item in found}

    before = scores()
    first, last = "i0", "i1"
    events = [{"user_id": f"v{n}", "item_id": last, "type": "visit"} for n in range(200)]
    criteria.ask("POST", "/v1/events", events=[*events, events[0] | {"item_id": first}])
    criteria.ask("PUT", "/v1/items", items=[{"item_id": last, "tags": ["Thai"], "price": 2}])
    assert scores() == before
    criteria.rate("newcomer", first, 5)
    assert scores()[first] != before[first]
    assert first not in criteria.recommended("v0")
    criteria.await_version(train_criteria(scratch))
    assert criteria.recommended("stranger")[0] == last


def test_items_that_differ_are_joined_and_an_older_model_lacks_ease(empty, backend):
    unpack(empty, backend, "format-1-images")
    assert "'Another name' in photos; both now have 'The " in empty.run("migrate").stderr
    criteria, photos = empty.serve_both()
    assert "Another name" not in photos.get("/v1/items").text
    older = criteria.get("/v1/recommendations?user_id=diner-1&method=ease")
    assert (older.status_code, "train it again" in older.text) == (422, True)


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.json")))
def test_images_and_keys(empty, backend, name):
    unpack(empty, backend, name)
    criteria, photos = empty.serve_both()
    recorded = json.loads((FIXTURES / f"{name}.json").read_text())
    assert image_hashes(photos) == recorded["images"]
    assert photos.upload("new", "place-1", drawing(0)).status_code == 201
    statuses = {
        role: [
            criteria.get("/v1/item-expectations?item_id=place-1", headers=bearer(key)).status_code,
            photos.put("/v1/items", json={"items": []}, headers=bearer(key)).status_code,
        ]
        for role, key in recorded["keys"].items()
    }
    assert statuses == {
        "read": [200, 403],
        "write": [200, 200],
        "owner": [200, 403],
        "revoked": [401, 401],
    }


def test_a_released_home_gains_subjects_at_its_next_training(scratch):
    unpack(scratch, "embedded", "format-1-images")
    assert {photo["subject"] for photo in scratch.serve("photos").album("place-1")} == {None}
    scores = np.eye(len(PROMPTS))[PROMPTS.index("a photo of a drink")] * 20
    with scratch.home.database.write("photos") as write:
        store_scores(write, {p.digest: scores for p in read_photos(write.connection)})
    scratch.run("photos", "train", "--epochs", 1, "--learning-rate", 0.005, "--force")
    assert {photo["subject"] for photo in scratch.serve("photos").album("place-1")} == {"drink"}


def test_an_item_hidden_in_either_service_is_hidden_in_both(scratch):
    unpack(scratch, "embedded", "format-1")
    with closing(sqlite3.connect(scratch.folder / "home/palate.db")) as connection, connection:
        connection.execute("UPDATE photos_items SET hidden = 1, city = 'Bath' WHERE item_id = 'i0'")
    with scratch.home.database.read() as connection:
        assert read_items(connection, "criteria")["i0"] == {"city": "Bath", "hidden": True}


def test_what_0_1_0_deleted_loses_its_receipts(scratch):
    shutil.unpack_archive(FIXTURES / "format-1.zip", scratch.folder / "home")
    subjects = {
        user: {plain_hash(["rating", user, f"i{n}"]) for n in range(12)} for user in ("u1", "u2")
    }
    with closing(sqlite3.connect(scratch.folder / "home/palate.db")) as connection:
        before = dict(connection.execute("SELECT subject_hash, content_hash FROM receipts"))
    files = {key for key, content in before.items() if content == 0}
    assert subjects["u2"] & before.keys()
    assert not (subjects["u2"] | files) & stored_hashes(scratch)
    assert subjects["u1"] & before.keys() <= stored_hashes(scratch)


def as_people_left_it(installation, *statements):
    """Revision 0008, with changes stored as its services stored them."""
    unpack(installation, "embedded", "revision-0008")
    with closing(sqlite3.connect(installation.folder / "home/palate.db")) as connection, connection:
        connection.executescript(";".join(statements))


@pytest.mark.parametrize("first_price", [4, 3])
def test_a_released_items_row_changes_nothing_if_it_matches_and_never_unhides(scratch, first_price):
    as_people_left_it(
        scratch, "UPDATE items SET name = 'New', hidden = 1 WHERE item_id = 'place-1'"
    )

    def after_import(price, more=("", "")):
        header = f"item_id,name,city,tags,price,latitude,longitude{more[0]}\n"
        row = f"place-1,The Golden Lantern,Generated Town,Italian|Terrace,{price},51.51366,-0.1327"
        scratch.run("criteria", "import-items", scratch.write("items.csv", header + row + more[1]))
        with scratch.home.database.read() as connection:
            item = read_items(connection, "photos")["place-1"]
        return item["name"], item["price"], item.get("hidden")

    name = "New" if first_price == 4 else "The Golden Lantern"
    assert after_import(first_price) == (name, first_price, True)
    assert after_import(2, (",hidden", ",no")) == (name, 2, True)


def test_a_released_items_row_gains_a_column_that_was_ignored_and_undoes_no_edit(scratch):
    as_people_left_it(scratch, "UPDATE items SET name = 'New' WHERE item_id = 'place-1'")
    header = "item_id,name,city,tags,price,latitude,longitude,brand\n"
    row = "place-1,The Golden Lantern,Generated Town,Italian|Terrace,4,51.51366,-0.1327,Lanterns"
    scratch.run("criteria", "import-items", scratch.write("items.csv", header + row))
    with scratch.home.database.read() as connection:
        item = read_items(connection, "criteria")["place-1"]
    assert (item["name"], item["chain"]) == ("New", "Lanterns")


def test_a_released_homes_items_are_not_new_but_its_next_one_is(empty, backend):
    unpack(empty, backend, "revision-0008")
    empty.run("criteria", "import-items", empty.write("items.csv", "id,name\nplace-1,A\nnext,B\n"))
    with empty.home.database.read() as connection:
        assert list(read_arrivals(connection, "criteria")) == ["next"]


def test_a_released_homes_decisions_about_photos_hold(scratch):
    replaced = plain_hash(["rating", 5.0])
    correcting = f"UPDATE photos SET rating = 4, corrected_at = 1e9, superseded = '[{replaced}]'"
    as_people_left_it(scratch, f"{correcting} WHERE photo_id = 'photo-6'")
    upload = next(p for p in stored_photos(scratch).values() if p.user_id == "late")
    rows = ["photo-6,diner-4,place-4", "photo-25,diner-13,place-3", f"{upload.photo_id},a,place-1"]
    for number in range(len(rows)):
        (scratch.folder / f"{number}.jpg").write_bytes(drawing(number))
    lines = (f"{row},{number}.jpg,5,New\n" for number, row in enumerate(rows))
    scratch.write("photos.csv", "photo_id,user_id,item_id,path,rating,credit\n" + "".join(lines))
    assert "1 were bad" in scratch.run("photos", "import", "photos.csv", "--skip-bad").stdout
    stored = stored_photos(scratch)
    corrected = stored["photo-6"]
    assert (corrected.rating, corrected.credit, corrected.pinned) == (4, "New", True)
    assert stored["photo-25"].hidden


def test_a_released_homes_ratings_leave_an_owners_figures_in_fives(empty, backend):
    unpack(empty, backend, "revision-0008")
    item_id, _ = Counter(item_id for _, item_id in stored_ratings(empty)).most_common(1)[0]
    criteria, owner = empty.serve("criteria"), bearer(empty.key("owner", item_id))

    def counted():
        answer = criteria.get("/v1/item-expectations", params={"item_id": item_id}, headers=owner)
        return answer.json()["ratings"]

    before = counted()
    user_id = min(user_id for user_id, own in stored_ratings(empty) if own == item_id)
    criteria.ask("DELETE", "/v1/ratings", user_id=user_id, item_id=item_id)
    assert 5 <= before - counted() < 10
