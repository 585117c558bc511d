from concurrent.futures import ThreadPoolExecutor

import numpy as np
import orjson
import pytest

from palate.errors import BadInput, UnusableModel
from palate.registry.artifacts import Artifact, Manifest, Validation
from palate.registry.releases import Releases


def artifact(value=1.0, score=0.3):
    validation = Validation(
        metric="NDCG", baseline_name="most-liked", score=score, baseline=0.1, error=0.01, cases=99
    )
    manifest = Manifest(format=1, position=0, seed=0, settings={}, validation=validation)
    return Artifact(manifest, {"weights": np.array([value])}, {"users": ["007"]}, {"g": b"graph"})


@pytest.fixture
def releases(empty):
    return Releases(empty.home.store, "criteria", newest_format=1)


def lineage(releases):
    return [release.version for release in releases.lineage()]


def test_a_version_comes_back_whole(releases):
    loaded = releases.load(releases.publish(artifact(2.5)).version)
    assert loaded.arrays["weights"].tolist() == [2.5]
    assert (loaded.ids, loaded.graphs) == ({"users": ["007"]}, {"g": b"graph"})


def test_a_graph_is_fetched_and_checked_only_when_it_is_asked_for(empty, releases):
    version = releases.publish(artifact()).version
    empty.home.store.put(f"models/criteria/versions/{version}/g.onnx", b"junk")
    graphs = releases.load(version).graphs
    with pytest.raises(UnusableModel, match=r"g\.onnx fails its checksum"):
        graphs["g"]


def test_rollbacks_walk_back_and_never_return_to_a_rejected_version(releases):
    first, second, _ = (releases.publish(artifact()).version for _ in range(3))
    assert releases.rollback().version == second
    releases.publish(artifact())
    assert [releases.rollback().version for _ in range(2)] == [second, first]
    with pytest.raises(BadInput, match="no earlier criteria version"):
        releases.rollback()


def test_publishers_at_once_leave_one_history(releases):
    with ThreadPoolExecutor(6) as pool:
        versions = list(pool.map(lambda _: releases.publish(artifact()).version, range(6)))
    assert [release.number for release in releases.history()] == [1, 2, 3, 4, 5, 6]
    assert sorted(lineage(releases)) == sorted(versions)


def test_a_collapsed_margin_needs_force_and_a_non_finite_model_never_passes(releases):
    releases.publish(artifact(score=0.3))
    served = releases.publish(artifact(score=0.25)).version
    with pytest.raises(UnusableModel, match=r"fell from \+0.200 to \+0.010"):
        releases.publish(artifact(score=0.11))
    with pytest.raises(UnusableModel, match="weights is not finite"):
        releases.publish(artifact(np.nan), force=True)
    assert lineage(releases)[0] == served
    assert releases.publish(artifact(score=0.11), force=True).version == lineage(releases)[0]


def test_a_slow_decline_is_refused_even_after_a_prune(releases):
    for margin in (0.20, 0.11):
        releases.publish(artifact(score=0.1 + margin))
        releases.prune(keep=1)
    for margin in (0.06, 0.03, 0.02):
        with pytest.raises(UnusableModel, match=r"fell from \+0.200"):
            releases.publish(artifact(score=0.1 + margin))
    assert "to +0.020" in releases.last_refusal()
    releases.publish(artifact(score=0.16), force=True)
    assert releases.last_refusal() is None
    assert releases.publish(artifact(score=0.15)).version == lineage(releases)[0]


def test_a_pin_outlasts_a_training_that_had_already_begun(releases):
    good, _ = (releases.publish(artifact()).version for _ in range(2))
    releases.rollback()
    releases.pin()
    with pytest.raises(UnusableModel, match="unpin"):
        releases.publish(artifact(), force=True)
    assert lineage(releases)[0] == good
    releases.unpin()
    assert releases.publish(artifact()).version == lineage(releases)[0]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("weights.npy", b"junk", "fails its checksum"),
        ("users.json", None, "users.json is missing"),
        ("manifest.json", b"{", "manifest is unreadable"),
        ("manifest.json", orjson.dumps({"format": 99}), "format 99"),
    ],
)
def test_a_damaged_or_too_new_version_is_refused(empty, releases, name, content, reason):
    version, store = releases.publish(artifact()).version, empty.home.store
    key = f"models/criteria/versions/{version}/{name}"
    store.put(key, content) if content else store.delete(key)
    with pytest.raises(UnusableModel, match=reason):
        releases.load(version)


def test_prune_keeps_the_current_versions_and_an_upload_in_progress(empty, releases):
    old, kept, current, rejected = (releases.publish(artifact()).version for _ in range(4))
    releases.rollback()
    empty.home.store.put("models/criteria/versions/uploading/weights.npy", b"...")
    assert releases.prune(keep=2) == sorted([old, rejected])
    left = {key.split("/")[3] for key in empty.home.store.keys("models/criteria/versions")}
    assert left == {kept, current, "uploading"}
