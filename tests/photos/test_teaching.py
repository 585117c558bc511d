"""The teacher's sample, its cache, and training without it."""

import numpy as np
import pytest
from sqlalchemy import text

from harness.data import drawing
from harness.spoilt import SPOILT, spoilt
from palate_cli.demo.drawing import SUBJECTS
from palate_photos.models.labels import Labeller, Labels, Linear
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


def test_a_photo_unlike_any_taught_is_other_and_shows_only_where_most_are():
    always_food = Linear(np.zeros((3, 8)), np.eye(8)[0])
    labeller = Labeller(always_food, always_food, always_food, taught=np.eye(3)[:2])
    food, other = map(Labels.of, labeller(np.array([[1, 2, 1], [0.1, 0.1, 1]])))
    assert (food.subject, other.subject) == ("food", "other")
    assert FIT_TO_SHOW.narrow(np.arange(2), [food, other]).tolist() == [0]
    assert FIT_TO_SHOW.narrow(np.arange(3), [food, other, other]).tolist() == [0, 1, 2]


def test_training_goes_on_with_cached_scores_or_with_none(install):
    installation = install(with_town=True)
    absent = {"teacher_photos": 9_999, "teacher_folder": installation.folder / "absent"}
    assert "SigLIP" not in installation.run(*QUICKLY, **absent).stderr
    photos, before = installation.serve("photos"), cached(installation)
    photos.ask("DELETE", "/v1/photos", photo_id="photo-1")
    assert cached(installation) == before - 1

    with installation.home.database.transaction() as connection:
        connection.execute(text("DELETE FROM teacher_scores"))
    assert "Going on without the teacher" in installation.run(*QUICKLY, **absent).stderr
    photos = installation.serve("photos")
    photos.upload("guest", "cafe", spoilt("dark", drawing(0)), photo_id="dark")
    photos.upload("guest", "cafe", drawing(0), photo_id="sound")
    (only,) = photos.album("cafe", skip_unfit=True)
    assert (only["photo_id"], only["subject"], only["appeal"]) == ("sound", None, None)


@pytest.mark.thorough
def test_the_real_teacher_and_backbone_name_drawings_and_find_every_flaw(scratch):
    rows = ["user,item,path"]
    for number in range(48):
        (scratch.folder / f"{number}.jpg").write_bytes(drawing(number, number % 4, number % 3))
        rows.append(f"u{number % 12},i{number % 5},{number}.jpg")
    scratch.run("photos", "import", scratch.write("photos.csv", "\n".join(rows)))
    assert "about 32 photos" in scratch.run(*QUICKLY, teacher_photos=32).stderr
    assert cached(scratch) == 32
    photos = scratch.serve("photos")
    for number, subject in enumerate(SUBJECTS):
        photos.upload("guest", "new", drawing(100 + number, number), photo_id=subject)
    for kind in SPOILT:
        photos.upload("guest", "new", spoilt(kind, drawing(200)), photo_id=kind)
    album = {photo["photo_id"]: photo for photo in photos.album("new")}
    assert [(album[s]["subject"], album[s]["flaw"]) for s in SUBJECTS] == [
        (s, None) for s in SUBJECTS
    ]
    assert all(album[kind]["flaw"] for kind in SPOILT)
