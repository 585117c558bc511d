"""The suite that every registered method inherits, on generated vectors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from palate_photos.evaluation.methods import EVALUATED
from palate_photos.evaluation.protocol import evaluate, fixed_split, random_splits
from palate_photos.evaluation.report import sections, summarise
from palate_photos.models import ranks
from palate_photos.models.elvis import Elvis
from palate_photos.models.generated import generate_photos
from palate_photos.models.heads import Head, Towers
from palate_photos.models.networks import NetworkSettings, train_network
from palate_photos.models.photo_set import PhotoSet
from palate_photos.models.ranks import rank_held_out
from palate_photos.training.tuning import tune_taste

SMALL = generate_photos(150, 10, 800, 64)
LARGE = generate_photos(2_000, 200, 12_000, 96)
QUICK = NetworkSettings(epochs=2, batch=256)
every_method = pytest.mark.parametrize("name", EVALUATED)


@every_method
def test_a_held_out_photo_cannot_reach_its_authors_profile_or_any_statistic(name):
    split, test = next(random_splits(SMALL, 1, 0))
    features = SMALL.features.copy()
    features[test] = 50
    changed = replace(split, photos=replace(SMALL, features=features))
    first, second = EVALUATED[name](split, QUICK), EVALUATED[name](changed, QUICK)
    assert np.isfinite(first.users).all()
    assert np.array_equal(first.users, second.users)
    assert np.array_equal(first.photos[split.train], second.photos[split.train])
    assert first.head.bias == second.head.bias


@every_method
def test_shuffled_authors_score_chance(name):
    shuffled = np.random.default_rng(0).permutation(len(SMALL))
    photos = replace(SMALL, features=SMALL.features[shuffled])
    outcome = evaluate(list(random_splits(photos, 2, 0)), {name: EVALUATED[name]}, QUICK)
    assert outcome.estimate(name)["mean"] == pytest.approx(0.5, abs=0.06)


def test_the_random_baseline_is_the_mean_of_ten_draws():
    splits = list(random_splits(SMALL, 1, 0))
    averaged = summarise(evaluate(splits, {"rnd": EVALUATED["rnd"]}, QUICK))["methods"]["rnd"]
    draws = [
        summarise(evaluate(splits, {"once": EVALUATED["rnd"]}, NetworkSettings(seed=seed)))
        for seed in range(10)
    ]
    draws = [summary["methods"]["once"] for summary in draws]
    assert averaged["auc"]["mean"] == pytest.approx(np.mean([own["auc"]["mean"] for own in draws]))
    for name in ("auc_by_split", "top", "median_percentile"):
        assert averaged[name] == pytest.approx(np.mean([own[name] for own in draws], 0))


def test_each_median_percentile_has_its_number_of_cases_and_none_rests_on_a_few():
    outcome = evaluate(list(random_splits(SMALL, 1, 0)), {"cnt": EVALUATED["cnt"]}, QUICK)
    [own] = outcome.own_photos
    table = sections(summarise(outcome))[-1]
    (_, *levels), _, (label, *cases) = table.rows
    assert (label, cases) == ("Cases", [str((own >= int(least)).sum()) for least in levels])
    assert 0 < (own >= 20).sum() < 30
    assert levels[-1] == "10"
    assert b"Cases (dashed)" in table.plots[0]


def test_taste_learns_the_planted_directions_and_is_calibrated():
    split, test = next(random_splits(LARGE, 1, 0))
    taste, _, share, _ = tune_taste(split)
    learned, whitened = (
        rank_held_out(model.towers(LARGE, split.train), LARGE, split.train, test).mean_auc
        for model in (taste, taste.with_learned_share(0))
    )
    assert share > 0
    assert learned > max(0.7, whitened + 0.02)
    cases = list(ranks.test_cases(taste.towers(LARGE, split.train), LARGE, split.train, test))
    chances = expit([[own, rivals[row % len(rivals)]] for row, own, rivals in cases])
    for low in (0.2, 0.4, 0.6):
        inside = (chances >= low) & (chances < low + 0.2)
        assert inside[:, 0].sum() / inside.sum() == pytest.approx(chances[inside].mean(), abs=0.06)


@pytest.mark.parametrize("sampling", ["in-batch", "paper"])
def test_elvis_recovers_planted_tastes(sampling):
    random = np.random.default_rng(0)
    users, items = np.repeat(np.arange(40), 12), np.tile(np.arange(12), 40)
    features = (2 * np.eye(16)[users % 8] + random.normal(0, 0.5, (480, 16))).astype("f")
    photos = PhotoSet(
        users, items, np.arange(480), np.arange(480), features, {"content": 16}, 40, 12
    )
    train, test = photos.hold_out(np.arange(480), 0)
    network = train_network(Elvis, photos, train, NetworkSettings(batch=64, sampling=sampling))
    assert rank_held_out(network.towers(photos), photos, train, test).mean_auc > 0.85


def test_one_whole_review_is_held_out_for_each_user_with_two():
    train, test = SMALL.hold_out(np.arange(len(SMALL)), 0)
    assert not set(SMALL.reviews[train]) & set(SMALL.reviews[test])
    written = np.bincount([user for user, _ in set(zip(SMALL.users, SMALL.reviews, strict=True))])
    held = sorted(user for user, _ in set(zip(SMALL.users[test], SMALL.reviews[test], strict=True)))
    assert held == np.flatnonzero(written > 1).tolist()


def tiny(users, reviews):
    count = len(users)
    columns = np.array(users), np.zeros(count, int), np.array(reviews), np.arange(count)[::-1]
    return PhotoSet(*columns, np.zeros((count, 1), "f"), {"content": 1}, 5, 1)


def test_only_the_latest_review_of_an_item_counts():
    assert tiny([0, 0, 0, 1], [0, 1, 0, 2]).latest_reviews().tolist() == [0, 2, 3]


def test_ties_count_half_and_own_photos_are_no_rivals():
    photos = tiny([0, 0, 1, 2, 3, 4], range(6))
    towers = Towers(np.ones((5, 1), "f"), np.array([[2], [9], [3], [2], [1], [1]], "f"), Head.dot())
    split, test = fixed_split(photos, ["test", None, "train", "train", "train", "dev"], 0)
    found = rank_held_out(towers, photos, split.train, test)
    assert split.dev.tolist() == [5]
    assert (found.auc[0], found.percentile[0]) == (2.5 / 4, 30)
    assert found.ndcg[0] == pytest.approx(1 / np.log2(3.5))
