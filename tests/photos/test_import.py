import os
import shutil

import numpy as np
import polars as pl
import pytest
from sqlalchemy import text

from harness.data import (
    drawing,
    plain_hash,
    stored_hashes,
    stored_photos,
    unkeyed_id,
    write_vectors,
)
from harness.stand_in import install_stand_in
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.importing.syncing import Sync
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.models.generated import generate_photos
from palate_photos.storage.contents import prune_contents
from palate_photos.storage.dataset import Dataset
from palate_photos.storage.photos import delete_photos

PHOTOS = generate_photos(10, 3, 30, 8)


def run(installation, path, **options):
    report = import_photos(installation.home, path, PhotoOptions(**options))
    return report.added, report.replaced, report.skipped


def test_vectors_arrive_exactly_and_a_repeat_undoes_no_deletion(empty):
    path = write_vectors(empty.folder / "photos.parquet", PHOTOS)
    assert run(empty, path) == (30, 0, 0)
    data = Dataset.read(empty.home.database)
    rows = [int(photo.photo_id[1:]) for photo in data.rows]
    assert np.array_equal(data.photos.features, PHOTOS.features[rows])
    with empty.home.database.write("photos") as write:
        delete_photos(write, "photo", ["p0"])
    write_vectors(path, PHOTOS, credit=[None] * 29 + ["corrected"])
    assert run(empty, path) == (0, 1, 29)
    assert "p0" not in stored_photos(empty)
    assert prune_contents(empty.home) == 0


@pytest.mark.parametrize(("by", "name"), [("photo", "p0"), ("user", "gone"), ("item", "closed")])
@pytest.mark.parametrize("ids", [{}, {"photo_id": [None] * 30}])
def test_a_deleted_photo_leaves_no_receipt_and_returns_only_when_asked(scratch, by, name, ids):
    path = scratch.folder / "photos.parquet"
    names = {"user_id": ["gone"] + ["u"] * 29, "item_id": ["closed"] + ["i"] * 29}
    run(scratch, write_vectors(path, PHOTOS, **names))
    assert plain_hash(["photo", "p0"]) in stored_hashes(scratch)
    with scratch.home.database.write("photos") as write:
        delete_photos(write, by, [name])
    assert plain_hash(["photo", "p0"]) not in stored_hashes(scratch)
    write_vectors(path, PHOTOS, **names, **ids, credit=["One more column"] * 30)
    for restore_deleted in (False, True):
        run(scratch, path, **{"restore_deleted": True} if restore_deleted else {})
        users = {photo.user_id for photo in stored_photos(scratch).values()}
        assert ("gone" in users) == restore_deleted


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"features": [[1.0, 2], [1.0]]}, "row 2: features has 1 numbers, not 2"),
        ({"features": [[1.0, 2], [np.nan, 2]]}, "row 2: features holds a blank, NaN"),
        ({"features": ["1,2", "3,4"]}, "must be a Parquet list of numbers"),
        ({"rating": [5, 6]}, "row 2: rating '6' is off the scale"),
        ({"split": ["Train", "later"]}, "row 2: split 'later' is none of"),
        ({"photo_id": ["p", "p"]}, "row 2: an earlier row gives the photo_id 'p' to another"),
    ],
)
def test_bad_rows_are_named_and_nothing_is_stored(scratch, columns, message):
    good = {"user_id": ["a", "b"], "item_id": ["x", "x"], "features": [[1.0, 2], [3.0, 4]]}
    pl.DataFrame(good | columns).write_parquet(scratch.folder / "photos.parquet")
    with pytest.raises(BadInput, match=message):
        run(scratch, scratch.folder / "photos.parquet")
    assert not stored_photos(scratch)


def test_a_row_with_no_vector_is_skipped(scratch):
    rows = {"user_id": ["a", "b"], "item_id": ["x", "x"], "features": [None, [3.0, 4]]}
    pl.DataFrame(rows).write_parquet(scratch.folder / "photos.parquet")
    assert run(scratch, scratch.folder / "photos.parquet") == (1, 0, 1)


def test_another_feature_space_is_refused(scratch):
    run(scratch, write_vectors(scratch.folder / "a.parquet", PHOTOS))
    with pytest.raises(BadInput, match="recorded vectors of 8 numbers; this one has vectors of 9"):
        run(scratch, write_vectors(scratch.folder / "b.parquet", generate_photos(10, 3, 30, 9)))
    with pytest.raises(BadInput, match="this one has images through dinov2-small"):
        run(scratch, scratch.write("c.csv", "user_id,item_id,path\na,x,a.jpg\n"))


def test_a_path_cannot_bring_in_what_is_not_an_image(scratch, town):
    shutil.copytree(town / "backup/store/backbones", scratch.folder / "home/store/backbones")
    scratch.write("secret.txt", "the secret")
    (scratch.folder / "link.jpg").symlink_to("secret.txt")
    os.mkfifo(scratch.folder / "pipe.jpg")
    (scratch.folder / "padded.jpg").write_bytes(drawing(0) + b"the secret")
    paths = [
        "secret.txt",
        "link.jpg",
        "pipe.jpg",
        "home/palate.db",
        ".",
        "absent.jpg",
        ".\\padded.jpg",
    ]
    table = scratch.write("photos.csv", "user,item,path\n" + "".join(f"a,x,{p}\n" for p in paths))
    with pytest.raises(BadInput, match=r"row 7: absent\.jpg: there is no such file"):
        run(scratch, table)
    assert run(scratch, table, read=ReadOptions(skip_bad=True)) == (1, 0, 6)
    (key,) = scratch.home.store.keys("images")
    assert b"the secret" not in scratch.home.store.get(key)


@pytest.mark.parametrize("ids", [{}, {"photo_id": [None] * 30}])
def test_a_sync_removes_what_the_file_lacks_but_not_what_is_bad_in_it(empty, ids):
    path = write_vectors(empty.folder / "photos.parquet", PHOTOS, **ids)
    whole, options = (
        pl.read_parquet(path).with_columns(user_id=pl.arange(30)),
        {"sync": Sync("all")},
    )
    broken = whole[1].with_columns(
        features=pl.Series([[np.nan] * 8], dtype=whole["features"].dtype)
    )
    for rows, count in ((whole, 30), (pl.concat([whole[2:], broken]), 29), (whole, 30)):
        rows.write_parquet(path)
        run(empty, path, read=ReadOptions(skip_bad=True), **options)
        assert len(stored_photos(empty)) == count


def test_a_dry_run_finds_a_broken_image_and_a_name_matches_in_either_unicode_form(scratch):
    install_stand_in(scratch.home.store)
    (scratch.folder / "cafe\u0301.jpg").write_bytes(drawing(0))
    scratch.write("broken.jpg", "text")
    table = scratch.write("p.csv", "user,item,path\na,x,caf\u00e9.jpg\na,x,broken.jpg\n")
    result = scratch.run("photos", "import", table, "--dry-run", "--skip-bad")
    assert "1 added, 0 replaced, 1 skipped" in result.stdout
    assert "row 3: broken.jpg: this is not an image" in result.stderr
    assert not stored_photos(scratch)
    assert not scratch.home.store.keys("images")


def test_default_ids_are_keyed_and_an_unkeyed_one_already_stored_is_kept(scratch):
    path = scratch.folder / "photos.parquet"
    run(scratch, write_vectors(path, PHOTOS, photo_id=[None] * 30))
    first, *others = stored_photos(scratch).values()
    assert all(photo.photo_id != unkeyed_id(photo) for photo in others)
    with scratch.home.database.transaction() as connection:
        rename = text("UPDATE photos SET photo_id = :new WHERE photo_id = :old")
        connection.execute(rename, {"new": unkeyed_id(first), "old": first.photo_id})
    write_vectors(path, PHOTOS, photo_id=[None] * 30, credit=["Corrected"] * 30)
    assert run(scratch, path) == (0, 30, 0)
    assert stored_photos(scratch)[unkeyed_id(first)].credit == "Corrected"


def test_a_corrected_credit_does_not_make_an_undated_review_the_latest(scratch):
    def review(name, **columns):
        row = {"photo_id": [name], "review_id": [name]} | columns
        photo = generate_photos(1, 1, 1, 8, seed=len(name))
        run(scratch, write_vectors(scratch.folder / "photos.parquet", photo, **row))

    review("first")
    review("second")
    review("first", credit=["Corrected"])
    data = Dataset.read(scratch.home.database)
    assert [data.rows[row].photo_id for row in data.photos.latest_reviews()] == ["second"]


def test_a_row_with_no_id_is_the_stored_photo_of_the_same_user_item_and_content(scratch):
    path = scratch.folder / "photos.parquet"
    run(scratch, write_vectors(path, PHOTOS))
    run(scratch, write_vectors(path, PHOTOS, photo_id=[None] * 30))
    assert len(stored_photos(scratch)) == 30
