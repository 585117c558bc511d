"""A training keeps the served version's settings until the data calls for tuning."""

import time

import numpy as np
import pytest

from harness.data import import_text, republish
from palate.limits import DAY_SECONDS
from palate.registry.artifacts import Validation
from palate.registry.tuning import Tuning
from palate_criteria.storage import codec

KEPT = "Keeping the settings"
AS_THE_TOWN = "--epochs", 10, "--learning-rate", 0.005


@pytest.fixture
def site(install):
    return install(with_town=True)


def served(installation):
    releases = installation.home.releases("criteria")
    return codec.decode(releases.load(releases.current_manifest().version))


def test_the_same_data_gives_the_same_answers(site):
    criteria = site.serve("criteria")

    def answers():
        asked = ({"user_id": "diner-1", "method": name} for name in ("blend", "ease", "pem+"))
        return [criteria.ask("GET", "/v1/recommendations", **own)["items"] for own in asked]

    before = answers()
    assert KEPT in site.run("criteria", "train").stderr
    criteria.await_version(site.home.releases("criteria").current_manifest().version)
    assert answers() == before


def test_users_are_learned_afresh_and_the_blend_is_kept(site):
    republish(
        site,
        "criteria",
        lambda own: {
            "pem.anchor_l2": np.array(0.3),
            "pem.expectations": 0 * own["pem.expectations"],
        },
    )
    before = served(site)
    site.serve("criteria").ask("DELETE", "/v1/users", user_id="diner-1")
    import_text(site, "user_id,item_id,overall\nnew,place-1,5\ndiner-2,place-24,1\n")
    assert KEPT in site.run("criteria", "train").stderr
    after = served(site)
    assert set(after.user_ids) ^ set(before.user_ids) == {"new", "diner-1"}
    assert (after.recommender.network.inner == before.recommender.network.inner).all()
    expectations = dict(
        zip(after.user_ids, after.recommender.utilities["pem"].expectations, strict=True)
    )
    assert [expectations[name].any() for name in ("new", "diner-2", "diner-3")] == [
        True,
        True,
        False,
    ]


def test_what_calls_for_tuning(site):
    assert KEPT not in site.run("criteria", "train", "--retune", "--if-changed").stderr
    assert "the options have changed" in site.run("criteria", "train", "--seed", 1).stderr
    rows = "".join(f"u{n},place-{1 + n % 24},{1 + n % 5}\n" for n in range(100))
    import_text(site, "user_id,item_id,overall\n" + rows)
    assert (
        "ratings and visits have gone from"
        in site.run("criteria", "train", "--seed", 1, "--force").stderr
    )


def test_photos_keep_their_rate_and_default(site):
    assert KEPT in site.run("photos", "train", *AS_THE_TOWN).stderr
    assert KEPT not in site.run("photos", "train", *AS_THE_TOWN, "--retune").stderr
    assert len(site.home.releases("photos").history()) == 3


def test_age_a_trickle_and_a_fall_on_validation(site):
    manifest = site.home.releases("criteria").current_manifest()
    tuning = Tuning.model_validate(manifest.settings["tuning"])
    for days, is_kept in ((29, True), (31, False)):
        later = tuning.model_copy(update={"at": time.time() + days * DAY_SECONDS})
        assert bool(later.kept_from(manifest)) == is_kept

    for saves, is_kept in ((1, True), (200, False)):
        later = tuning.model_copy(
            update={"counts": tuning.counts | {"saves": tuning.counts["saves"] + saves}}
        )
        assert bool(later.kept_from(manifest)) == is_kept

    def scoring(score):
        return Validation(
            metric="", baseline_name="", score=score, baseline=0.1, error=0.01, cases=9
        )

    tuning.validation = scoring(0.3)
    assert [tuning.holds_up(scoring(score)) for score in (0.4, 0.28, 0.26)] == [True, True, False]
