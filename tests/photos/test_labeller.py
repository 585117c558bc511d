"""Which photos the heads may judge, and what the teacher and the pixels say of the rest."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from harness.data import drawing
from harness.spoilt import spoilt
from palate_photos.models.familiarity import KnownPhotos, unit_rows
from palate_photos.models.labeller import SUBJECT_CLASSES, Labeller, Linear
from palate_photos.models.labels import FLAWS, Labels
from palate_photos.models.pixel_flaws import pixel_flaws
from palate_photos.serving.fitness import FIT_TO_SHOW
from palate_photos.storage.teacher_scores import as_opinions
from palate_photos.vision.images import decode
from palate_photos.vision.prompts import PROMPTS, SUBJECT_PROMPTS
from palate_photos.vision.style import style_of

WIDTH = 64
KIND, OTHER_KIND = np.eye(WIDTH)[:2]


def around(centre, count, likeness, seed=0):
    """Contents whose cosine with one another is about `likeness`."""
    noise = unit_rows(np.random.default_rng(seed).normal(size=(count, WIDTH)))
    return unit_rows(likeness**0.5 * centre + (1 - likeness) ** 0.5 * noise)


def with_style(content, image):
    return np.concatenate([content, style_of(decode(image))])[None]


def always(name, names):
    return Linear(
        np.zeros((with_style(KIND, drawing(0)).size, len(names))),
        np.eye(len(names))[names.index(name)],
    )


def teacher_says(subject):
    return 10 * np.eye(len(PROMPTS))[PROMPTS.index(SUBJECT_PROMPTS[subject][0])]


def labels_of(labeller, features, scores=None):
    return Labels.of(labeller(features, as_opinions([scores]))[0])


@pytest.fixture
def labeller():
    """Its heads know only drawings, and call everything a blurred drink."""
    heads = always("blurred", FLAWS), always("drink", SUBJECT_CLASSES), always(0, [0])
    return Labeller(*heads, KnownPhotos(around(KIND, 80, 0.95)))


@pytest.mark.parametrize(
    ("count", "likeness", "is_familiar"), [(30, 0.4, False), (600, 0.4, True), (30, 0.95, True)]
)
def test_heads_judge_varied_photos_only_after_learning_from_many(count, likeness, is_familiar):
    known = KnownPhotos(around(KIND, count, likeness))
    assert known.are_familiar(around(KIND, 50, likeness, seed=1)).mean() == is_familiar


def test_a_photo_that_is_only_somewhat_like_many_near_copies_is_unfamiliar():
    known = KnownPhotos(around(KIND, 600, 0.95))
    assert not known.are_familiar(around(KIND, 50, 0.1, seed=1)).any()


def test_the_heads_label_a_familiar_photo_and_need_no_teacher(labeller):
    features = with_style(KIND, drawing(0))
    assert not labeller.needs_teacher(features)
    assert labels_of(labeller, features)[::2] == ("drink", "blurred")


def test_the_teacher_is_asked_where_the_subject_head_is_torn(labeller):
    torn = Linear(labeller.subject.weights, np.array([0.45, 0, 0, 0, 0, 0.4, 0, 0]))
    labeller, features = (
        Labeller(**vars(labeller) | {"subject": torn}),
        with_style(KIND, drawing(0)),
    )
    assert labeller.needs_teacher(features)
    assert labels_of(labeller, features).subject == "food"
    assert labels_of(labeller, features, teacher_says("people")).subject == "people"


@pytest.mark.parametrize("name", SUBJECT_CLASSES)
def test_the_teacher_names_an_unfamiliar_photo(labeller, name):
    features = with_style(OTHER_KIND, drawing(0))
    assert labeller.needs_teacher(features)
    wanted = ("other", "document") if name == "document" else (name, None)
    assert labels_of(labeller, features, teacher_says(name))[::2] == wanted


def test_a_white_screenshot_is_a_document_and_not_overexposed(labeller):
    features = with_style(OTHER_KIND, spoilt("blown_out", drawing(1), 2))
    assert labels_of(labeller, features).flaw == "blown_out"
    assert labels_of(labeller, features, teacher_says("document")).flaw == "document"


def test_with_no_teacher_an_unfamiliar_photo_has_only_the_flaw_that_its_pixels_prove(labeller):
    assert labels_of(labeller, with_style(OTHER_KIND, drawing(0))) == Labels()
    dark = with_style(OTHER_KIND, spoilt("dark", drawing(0)))
    assert labels_of(labeller, dark) == Labels(flaw="dark")


@pytest.mark.parametrize("kind", ["dark", "blown_out", "blurred", "blank"])
def test_pixels_prove_each_flaw(kind):
    features = with_style(KIND, spoilt(kind, drawing(1), 2))
    assert FLAWS[pixel_flaws(features)[0]] == kind


@pytest.mark.parametrize(("floor", "flaw"), [(150, "blown_out"), (0, None)])
def test_some_clipping_is_a_flaw_only_where_the_rest_is_washed_out(floor, flaw):
    pixels = np.random.default_rng(0).integers(floor, 240, (16, 16, 3), np.uint8)
    pixels[:4] = 255
    image = Image.fromarray(pixels).resize((256, 256), Image.Resampling.NEAREST)
    assert FLAWS[pixel_flaws(style_of(image)[None])[0]] == flaw


def test_a_dish_cut_out_on_white_is_not_overexposed():
    dish, saved = decode(drawing(0, light=1)), io.BytesIO()
    mask = Image.new("L", dish.size)
    ImageDraw.Draw(mask).ellipse((60, 40, 420, 320), 255)
    Image.composite(dish, Image.new("RGB", dish.size, "white"), mask).save(saved, "JPEG")
    assert FLAWS[pixel_flaws(with_style(KIND, saved.getvalue()))[0]] is None


def test_a_photo_with_no_appeal_counts_as_usual_among_those_that_have_one():
    labels = [Labels(), *(Labels("food", appeal) for appeal in (0.9, 0.2, 0.7))]
    assert FIT_TO_SHOW.narrow(np.arange(4), labels).tolist() == [0, 1, 3]


def test_a_photo_that_staff_call_sound_is_shown_however_appealing_the_others_are():
    labels = [Labels("inside", 0.01, "dark").corrected(None, "sound"), *[Labels("food", 0.9)] * 7]
    assert 0 in FIT_TO_SHOW.narrow(np.arange(8), labels)
