"""Rotated, very tall and truncated images."""

import io

import httpx
import numpy as np
import pytest
from PIL import Image

from harness.data import (
    drawing,
    encoded,
    stored_photos,
)
from palate_photos.storage.contents import read_vectors


@pytest.fixture
def photos(install):
    installation = install(with_town=True)
    return installation, installation.serve("photos")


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
