"""A stored model comes back whole, with its features found by name."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from harness.data import without_places
from palate.database.journal import Position
from palate.errors import UnusableModel
from palate.scale import Scale
from palate_cli.demo.generated_ratings import generate_ratings
from palate_criteria.ranking.features.build import FEATURE_NAMES
from palate_criteria.storage import codec
from palate_criteria.storage.schema import Schema
from palate_criteria.training.fit import TrainOptions, fit

EASE = FEATURE_NAMES.index("ease")


@pytest.fixture(scope="module")
def artifact():
    model = fit(
        *without_places(generate_ratings(40, 12, 300, criteria=1).ratings), TrainOptions()
    ).model
    model = replace(model, method_states={"other": {"weights": np.arange(3.0)}})
    stored = codec.StoredModel(Schema(["food"], Scale()), ["u"], ["i"], model)
    return codec.encode(stored, Position(1, 0, 2), 0, {}, None)


def with_features(artifact, columns, names):
    """As a Palate with other features would have stored it."""
    linear, inner = artifact.arrays["network.linear"], artifact.arrays["network.inner"]
    arrays = {"network.linear": linear[[*columns, -2, -1]], "network.inner": inner[columns]}
    settings = artifact.manifest.settings | {"features": names}
    manifest = artifact.manifest.model_copy(update={"settings": settings})
    return replace(artifact, manifest=manifest, arrays=artifact.arrays | arrays)


def test_every_array_survives(artifact):
    again = codec.encode(codec.decode(artifact), Position(1, 0, 2), 0, {}, None)
    assert (again.manifest, again.ids) == (artifact.manifest, artifact.ids)
    assert again.arrays.keys() == artifact.arrays.keys() >= {"methods.other.weights"}
    assert all(np.array_equal(array, artifact.arrays[key]) for key, array in again.arrays.items())


def test_features_may_be_reordered_or_added_but_not_unknown(artifact):
    original = codec.decode(artifact).recommender.network
    columns = [column for column in reversed(range(len(FEATURE_NAMES))) if column != EASE]
    names = [FEATURE_NAMES[column] for column in columns]
    network = codec.decode(with_features(artifact, columns, names)).recommender.network
    assert np.array_equal(network.inner[columns], original.inner[columns])
    assert np.array_equal(network.linear[[*columns, -2, -1]], original.linear[[*columns, -2, -1]])
    assert network.linear[EASE] == 0 == np.abs(network.inner[EASE]).sum()
    with pytest.raises(UnusableModel, match="needs the feature weather"):
        codec.decode(with_features(artifact, [0], ["weather"]))


def test_no_field_is_renamed_without_a_new_format(artifact):
    """The keys are the fields' names. To change one, raise FORMAT and add an upgrade."""
    keys = " ".join(sorted(artifact.arrays))
    assert (codec.FORMAT, zlib.crc32(keys.encode())) == (4, 1108324579)
