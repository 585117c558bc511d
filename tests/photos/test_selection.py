"""ELVis is the default only by a significant lead on photos that did not tune it."""

from dataclasses import replace

import numpy as np

from palate.scale import Scale
from palate_photos.models.generated import generate_photos
from palate_photos.models.photo_set import PhotoSet
from palate_photos.storage.dataset import Dataset
from palate_photos.storage.photos import Schema
from palate_photos.training.labelling import Labelled
from palate_photos.training.publish import TrainOptions, fit
from palate_photos.vision.space import FeatureSpace


def settings_published(photos, **options):
    schema = Schema(Scale(), FeatureSpace.of_vectors(photos.features.shape[1]))
    data = Dataset(schema, [], [], [], photos, 1)
    return fit(data, Labelled.without_heads(data), TrainOptions(**options), "cpu").manifest.settings


def test_where_neither_model_knows_anything_a_lucky_lead_is_not_enough():
    photos, lucky = generate_photos(150, 10, 800, 16), 0
    for seed in range(5):
        noise = np.random.default_rng(seed).standard_normal(photos.features.shape, np.float32)
        found = settings_published(replace(photos, features=noise), epochs=1, seed=seed)
        lucky += found["validation_auc"]["elvis"] > found["validation_auc"]["taste"]
        assert found["default_method"] == "taste"
    assert lucky


def test_elvis_is_the_default_where_it_really_leads():
    """Each user shoots both ends of one axis, which a mean of their photos cannot show."""
    random = np.random.default_rng(0)
    users, items = np.repeat(np.arange(120), 16), np.tile(np.arange(16), 120)
    ends = 4 * np.eye(4)[users % 4] * random.choice([-1, 1], (len(users), 1))
    features = (ends + random.normal(0, 0.3, ends.shape)).astype(np.float32)
    rows = np.arange(len(users))
    photos = PhotoSet(users, items, rows, rows, features, {"content": 4}, 120, 16)
    assert settings_published(photos, epochs=8)["default_method"] == "elvis"
