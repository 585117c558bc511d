"""The teacher's sample, its cache, and training without it."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import text

from harness.data import drawing, encoded
from harness.public_data import RESTAURANT_PHOTOS
from harness.spoilt import SPOILT, spoilt
from harness.stand_in import install_stand_in_teacher
from palate_cli.demo.drawing import SUBJECTS
from palate_photos.models.labels import Labels
from palate_photos.serving.fitness import FIT_TO_SHOW
from palate_photos.training.teaching import varied_sample

QUICKLY = ["photos", "train", "--epochs", 1, "--learning-rate", 0.005, "--force"]


def cached(installation):
    with installation.home.database.read() as connection:
        return connection.scalar(text("SELECT count(*) FROM teacher_scores"))


def test_a_sample_finds_the_few_photos_of_a_rare_kind():
    content = np.random.default_rng(0).normal(size=(2_000, 16)) * [*[1] * 4, *[0.05] * 12]
    content[-3:, 4:7] += 9 * np.eye(3)
    picked = varied_sample(content, 60)
    assert len(set(picked)) == 60
    assert {1_997, 1_998, 1_999} <= set(picked)
    assert len(set(varied_sample(np.ones((9, 4)), 5))) == 5


def test_menus_and_people_show_only_when_asked_for_and_documents_never():
    kinds = ["food", "menu", "people", "other"]
    labels = [Labels(kind, 0.5) for kind in kinds] + [Labels("other", 0.9, "document")]
    for subject, places in {None: [0], "menu": [1], "people": [2], "other": [3]}.items():
        assert FIT_TO_SHOW._replace(subject=subject).narrow(np.arange(5), labels).tolist() == places


def test_other_subjects_show_only_where_most_are():
    food, other = Labels("food", 0.5), Labels("other", 0.5)
    assert FIT_TO_SHOW.narrow(np.arange(2), [food, other]).tolist() == [0]
    assert FIT_TO_SHOW.narrow(np.arange(3), [food, other, other]).tolist() == [0, 1, 2]


def test_training_goes_on_with_cached_scores_or_with_none(install):
    installation = install(with_town=True)
    absent = {"teacher_photos": 9_999, "teacher_folder": installation.folder / "absent"}
    assert "Going on without the teacher" in installation.run(*QUICKLY, **absent).stderr
    photos, before = installation.serve("photos"), cached(installation)
    assert photos.ask("GET", "/v1/photos", photo_id="photo-1")["subject"]
    photos.ask("DELETE", "/v1/photos", photo_id="photo-1")
    assert cached(installation) == before - 1

    with installation.home.database.transaction() as connection:
        connection.execute(text("DELETE FROM teacher_scores"))
    assert "no subject or appeal" in installation.run(*QUICKLY, **absent).stderr
    photos = installation.serve("photos")
    photos.upload("guest", "cafe", spoilt("dark", drawing(0)), photo_id="dark")
    photos.upload("guest", "cafe", drawing(0), photo_id="sound")
    (only,) = photos.album("cafe", skip_unfit=True)
    assert (only["photo_id"], only["subject"], only["appeal"]) == ("sound", None, None)


def unfamiliar(seed):
    """A few coloured tiles on black, which are like none of the town's drawings."""
    tiles = np.uint8(230) * (np.random.default_rng(seed).random((8, 8, 3)) < 0.1)
    return encoded(Image.fromarray(tiles).resize((256, 256), Image.Resampling.NEAREST))


def test_the_teacher_answers_once_for_each_unfamiliar_photo_however_it_arrives(install, backend):
    installation = install(backend, with_town=True)
    install_stand_in_teacher(installation.home.store, "people")
    unaided = installation.serve("photos")
    photos, before = installation.serve("photos", teacher_photos=None), cached(installation)

    def subjects():
        return {p["photo_id"]: p["subject"] for p in installation.serve("photos").album("cafe")}

    photos.upload("guest", "cafe", drawing(0), photo_id="familiar")
    assert cached(installation) == before
    photos.upload("guest", "cafe", unfamiliar(0), photo_id="uploaded")
    unaided.upload("guest", "cafe", unfamiliar(4), photo_id="unaided")
    (installation.folder / "odd.jpg").write_bytes(unfamiliar(2))
    table = installation.write("odd.csv", "photo_id,user,item,path\nimported,guest,cafe,odd.jpg")
    installation.run("photos", "import", table, teacher_photos=1)
    wanted = {"familiar": "food", "uploaded": "people", "imported": "people", "unaided": None}
    assert subjects() == wanted

    assert "about 1 of" in installation.run(*QUICKLY, teacher_photos=1).stderr
    assert subjects() == wanted | {"unaided": "people"}


@pytest.mark.thorough
def test_the_real_teacher_and_backbone_name_drawings_and_find_every_flaw(scratch):
    rows = ["user,item,path"]
    for number in range(48):
        (scratch.folder / f"{number}.jpg").write_bytes(drawing(number, number % 4, number % 3))
        rows.append(f"u{number % 12},i{number % 5},{number}.jpg")
    scratch.run("photos", "import", scratch.write("photos.csv", "\n".join(rows)))
    assert "about 32 of" in scratch.run(*QUICKLY, teacher_photos=32).stderr
    photos = scratch.serve("photos", teacher_photos=32)
    for number, subject in enumerate(SUBJECTS):
        photos.upload("guest", "new", drawing(100 + number, number), photo_id=subject)
    for kind in SPOILT:
        photos.upload("guest", "new", spoilt(kind, drawing(200)), photo_id=kind)
    album = {photo["photo_id"]: photo for photo in photos.album("new")}
    assert [(album[s]["subject"], album[s]["flaw"]) for s in SUBJECTS] == [
        (s, None) for s in SUBJECTS
    ]
    assert all(album[kind]["flaw"] for kind in SPOILT)

    if not RESTAURANT_PHOTOS.exists():
        pytest.skip("the public data sets are absent, so no real photo was uploaded")
    for path in sorted(RESTAURANT_PHOTOS.iterdir())[::10]:
        photos.upload("guest", "real", path.read_bytes())
    real = Counter((photo["subject"], photo["flaw"]) for photo in photos.album("real"))
    assert real["food", None] + real["drink", None] + real["people", None] >= 9
    assert real["people", None]
