"""Faults that similar products shipped, each with its right result."""

import io

import httpx
import numpy as np
import pytest
from PIL import Image

from harness.data import (
    drawing,
    encoded,
    import_text,
    stored_photos,
    stored_ratings,
    train_criteria,
)
from palate_criteria.evaluation.protocol import outer_folds
from palate_criteria.storage.dataset import Dataset
from palate_criteria.training.fit import TrainOptions
from palate_photos.storage.contents import read_vectors

HEADER = "user_id,item_id,overall,food\n"
THREE_ITEMS = HEADER + "1,007,5,5\nNA,007,4,4\nNA,7,2,3\nNA,top,5,5\nb,top,5,4\nc,top,5,4\n"


@pytest.fixture
def small(install, backend):
    installation = install(backend)
    criteria = installation.serve("criteria")
    assert criteria.get("/readyz").status_code == 503
    assert criteria.get("/v1/recommendations?user_id=1").status_code == 503
    import_text(installation, THREE_ITEMS)
    criteria.await_version(train_criteria(installation))
    return installation, criteria


@pytest.fixture
def photos(install):
    installation = install(with_town=True)
    return installation, installation.serve("photos")


def test_a_number_and_its_text_are_one_user(small):
    as_text, as_number = (small[1].ask("POST", "/v1/recommendations", user_id=u) for u in ("1", 1))
    assert as_text == as_number
    assert as_text["basis"] == "personal"


def test_007_is_not_7_and_na_is_a_user(small):
    assert sorted(small[1].recommended("stranger")) == ["007", "7", "top"]
    assert small[1].ask("GET", "/v1/expectations", user_id="NA")["basis"] == "personal"


def test_three_items_with_one_rated_give_exactly_two(small):
    assert sorted(small[1].recommended("1", limit=10)) == ["7", "top"]


def test_a_user_who_rated_everything_gets_an_empty_list(small):
    assert small[1].recommended("NA") == []


@pytest.mark.parametrize("service", ["criteria", "photos"])
def test_a_diverged_model_is_not_published(install, service):
    installation = install(with_town=True)
    server = installation.serve(service)
    version = server.version()
    result = installation.run(
        service,
        "train",
        "--learning-rate",
        10,
        "--force",
        *["--epochs", 3] * (service == "photos"),
        fails=True,
    )
    assert "diverged" in result.stderr
    assert len(installation.run(service, "versions").stdout.splitlines()) == 2
    assert server.version() == version


def test_a_deleted_top_item_is_gone_at_once_and_the_list_refills(small):
    criteria = small[1]
    top, second, third = criteria.recommended("stranger")
    criteria.ask("DELETE", "/v1/items", item_id=top)
    assert criteria.recommended("stranger", limit=2) == [second, third]
    assert top not in criteria.recommended("1") + criteria.recommended(
        "stranger", method="most-liked"
    )


def test_a_repeated_pair_keeps_its_last_rating_on_one_side_of_a_split(scratch):
    pairs = [(user, item) for user in range(10) for item in range(6)]
    import_text(scratch, HEADER + "".join(f"{u},{i},{r},{r}\n" for r in (2, 5) for u, i in pairs))
    assert list(stored_ratings(scratch).values()) == [[5, 5]] * 60
    data = Dataset.read(scratch.home.database)
    for fold, held in outer_folds(data.feedback, data.places, TrainOptions()):
        assert fold.train.matrix().multiply(held.matrix()).nnz == 0


def test_zero_counts_on_a_scale_from_zero_to_one(scratch):
    rows = "".join(f"u{n},low,0,0\nu{n},lowish,0.05,0.05\nu{n},high,1,1\n" for n in range(20))
    import_text(scratch, HEADER + rows, scale="0:1")
    train_criteria(scratch)
    asked = {"user_id": "u1", "item_ids": ["low", "lowish", "high"]}
    items = scratch.serve("criteria").ask("POST", "/v1/predictions", **asked)["items"]
    low, lowish, high = (item["overall"] for item in items)
    assert 0 <= low < lowish < 0.2 < 0.8 < high <= 1


def test_a_rotated_jpeg_gives_the_upright_features_and_image(photos):
    installation, server = photos
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = encoded(Image.open(io.BytesIO(drawing(0))).resize((40, 20)), exif=exif)
    upright = Image.open(io.BytesIO(sideways)).transpose(Image.Transpose.ROTATE_270)
    for name, content in (("sideways", sideways), ("upright", encoded(upright, "PNG"))):
        server.upload("a", "turned", content, photo_id=name).raise_for_status()
    first, second = (httpx.get(photo["url"]).content for photo in server.album("turned"))
    assert first == second
    assert Image.open(io.BytesIO(first)).size == (20, 40)
    digests = [stored_photos(installation)[name].digest for name in ("sideways", "upright")]
    with installation.home.database.read() as connection:
        assert np.array_equal(*dict(read_vectors(connection, digests)).values())


@pytest.mark.thorough
def test_70000_ids_in_one_import_and_one_delete(empty):
    ids = [f"u{number}" for number in range(70_000)]
    assert import_text(empty, HEADER + "".join(f"{user},x,3,3\n" for user in ids)).added == 70_000
    empty.serve("criteria").ask("DELETE", "/v1/users", user_ids=ids[1:])
    assert list(stored_ratings(empty)) == [("u0", "x")]


def test_a_very_tall_image_is_refused_with_the_reason(photos):
    response = photos[1].upload("a", "x", encoded(Image.new("L", (790, 36_861))))
    assert response.status_code == 422
    assert "790×36,861: one side is over 20 times the other" in response.json()["detail"]


def test_a_truncated_jpeg_is_named_and_no_finished_work_is_redone(empty, town):
    (graph,) = (town / "backup/store/backbones").iterdir()
    empty.home.store.put(f"backbones/{graph.name}", graph)
    for name, content in (("a", drawing(1)), ("b", drawing(2)[:4000]), ("c", drawing(3))):
        (empty.folder / f"{name}.jpg").write_bytes(content)
    empty.write("photos.csv", "user_id,item_id,path\nu,x,a.jpg\nu,x,b.jpg\nu,x,c.jpg\n")
    failed = empty.run("photos", "import", "photos.csv", fails=True)
    assert "photos.csv, row 3: b.jpg: the image is damaged" in failed.stderr
    assert not stored_photos(empty)
    skipping = empty.run("photos", "import", "photos.csv", "--skip-bad")
    (empty.folder / "b.jpg").write_bytes(drawing(2))
    fixed = empty.run("photos", "import", "photos.csv")
    assert "2 added, 0 replaced, 1 skipped" in skipping.stdout
    assert "1 added, 0 replaced, 2 skipped" in fixed.stdout
    assert all("Extracting features from 1 images" in run.stderr for run in (skipping, fixed))
