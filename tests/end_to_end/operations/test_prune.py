"""`palate prune` removes what is spent, and nothing that is in use."""

import re
from dataclasses import replace
from random import Random

import pytest

from harness.data import drawing, republish, stored_photos, write_vectors
from palate.database.bulk import upsert
from palate.registry.releases import Releases
from palate_criteria.storage.ratings import Rating, delete_all_of
from palate_criteria.storage.tables import ratings
from palate_photos.ingest import importing
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.models.generated import generate_photos
from palate_photos.storage.contents import read_vectors


def publish_damaged(installation, damage):
    store = installation.home.store
    releases = Releases(store, "criteria")
    if damage == "checksum":
        store.put(
            f"models/criteria/versions/{republish(installation, 'criteria')}/mf.mean.npy", b"?"
        )
    else:
        releases.publish(replace(releases.load(next(releases.lineage()).version), ids={}))


@pytest.mark.parametrize("damage", ["checksum", "contents"])
def test_the_version_being_served_outlives_a_damaged_newer_one(install, damage):
    installation = install(with_town=True)
    served = republish(installation, "criteria")
    publish_damaged(installation, damage)
    pruned = installation.run("prune")
    assert installation.serve("criteria").version() == served
    assert "criteria: removed 1 versions" in pruned.stdout
    assert "is damaged" in pruned.stderr


def test_a_service_never_falls_back_to_a_version_that_was_rolled_back(install):
    installation = install(with_town=True)
    store = installation.home.store
    releases = Releases(store, "criteria")
    first = next(releases.lineage()).version
    second, _ = (republish(installation, "criteria") for _ in range(2))
    releases.rollback()
    store.delete(f"models/criteria/versions/{second}/manifest.json")
    assert installation.serve("criteria").version() == first


def test_a_running_import_keeps_its_features_and_a_stopped_one_does_not(empty, monkeypatch):
    path = empty.folder / "photos.parquet"
    extract = importing.VectorColumn.extract

    def then_prune(self, rows):
        yield from extract(self, rows)
        empty.run("prune")

    def then_stop(self, rows):
        yield from extract(self, rows)
        raise KeyboardInterrupt

    monkeypatch.setattr(importing.VectorColumn, "extract", then_prune)
    write_vectors(path, generate_photos(10, 3, 30, 8))
    assert import_photos(empty.home, path, PhotoOptions()).added == 30
    monkeypatch.setattr(importing.VectorColumn, "extract", then_stop)
    write_vectors(path, generate_photos(10, 3, 20, 8, seed=1))
    with pytest.raises(KeyboardInterrupt):
        import_photos(empty.home, path, PhotoOptions())
    assert "removed 20 unused" in empty.run("prune").stdout


def test_no_deleted_credit_or_vector_stays_in_sqlites_files(install):
    installation = install(with_town=True)
    photos = installation.serve("photos")
    photos.upload("leaver", "place-1", drawing(0), photo_id="p", credit="A rare credit")
    with installation.home.database.read() as connection:
        ((_, vector),) = read_vectors(connection, [stored_photos(installation)["p"].digest])

    def traces():
        content = b"".join(p.read_bytes() for p in installation.folder.glob("home/palate.db*"))
        return [trace in content for trace in (b"A rare credit", vector.tobytes()[:64])]

    assert traces() == [True, True]
    photos.ask("DELETE", "/v1/users", user_id="leaver")
    installation.run("prune")
    assert traces() == [False, False]


def test_no_copy_of_a_deleted_rating_stays_in_a_page_that_was_split(scratch):
    random, database = Random(0), scratch.home.database
    with database.write("criteria") as write:
        for _ in range(60):
            users = random.sample(range(5_000), 1_000)
            rows = [
                Rating(f"u{u}", f"i{random.randrange(999)}", b"<%010d>" % u, None) for u in users
            ]
            upsert(write.connection, ratings, (row._asdict() for row in rows))
    with database.write("criteria") as write:
        delete_all_of(write, "user", [f"u{user}" for user in range(1_000)])
    scratch.run("prune")
    content = (scratch.folder / "home/palate.db").read_bytes()
    assert min(map(int, re.findall(rb"<(\d{10})>", content))) == 1_000
