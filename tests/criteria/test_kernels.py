"""Each compiled kernel equals its plain version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from palate.ndcg import DISCOUNTS, PAPER_DISCOUNTS, ndcg
from palate.scale import Scale
from palate_cli.demo.generated_ratings import generate_ratings
from palate_criteria.components.item_knn import ItemKNN, links_among, slots_of
from palate_criteria.components.mf import BiasedMF, MFSettings, _sgd_epoch
from palate_criteria.config import RankerConfig
from palate_criteria.ranking.features.build import FEATURE_COUNT, FEATURE_NAMES
from palate_criteria.ranking.network import Network, network_scores
from palate_criteria.ranking.top_k import top_k
from palate_criteria.training.low_rank import _cosines, _leading_subspace
from palate_criteria.training.network import Lists, gradients
from palate_criteria.utility.expectations import RatedLists
from palate_criteria.utility.formula import utility_terms

RATINGS = generate_ratings(60, 30, 600).ratings
SEEDS = st.integers(0, 10_000)


def floats(random, *shape):
    return random.random(shape, np.float32)


def plain_ndcg(scores, gains, discounts=DISCOUNTS):
    top = np.argsort(-scores, kind="stable")[:10]
    return gains[top] @ discounts[: len(top)] / (np.sort(gains)[::-1][:10] @ discounts[: len(top)])


def test_the_papers_worked_example():
    unit = Scale().to_unit
    items = unit(np.array([[2, 2, 2, 2], [4, 4, 4, 4], [1, 4, 2, 1]], np.float32))
    penalties = np.array([0.2, -0.1, *[0] * 8], np.float32)
    utility, similarity, penalty, side = utility_terms(
        unit(np.full(4, 3, "f")), items, penalties, True, False
    )
    assert (1 - similarity) * 16 == pytest.approx([4, 4, 6])  # 16 is the largest distance
    assert side.tolist() == [-1, 1, -1]  # under, over, under
    assert penalty == pytest.approx([-0.1, 0.2, -0.1])
    assert utility == pytest.approx([0.65, 0.95, 0.525])


def test_gaps_that_cancel_are_met_and_get_no_penalty():
    criteria, penalties = np.array([[0.2, 0.4]], "f"), np.array([1, -1, 0, 0, 0, 0], "f")
    *_, penalty, side = utility_terms(np.array([0.3, 0.3], "f"), criteria, penalties, False, False)
    assert (penalty[0], side[0]) == (0, 0)


@given(SEEDS, st.booleans(), st.booleans())
def test_utility(seed, manhattan, monotone):
    random = np.random.default_rng(seed)
    expectation, criteria, weights = (
        floats(random, 3),
        floats(random, 9, 3),
        floats(random, 8) - 0.5,
    )
    gaps = criteria - expectation
    far = np.minimum(gaps, 0) if monotone else gaps
    distance = np.abs(far).sum(1) / 3 if manhattan else np.linalg.norm(far, axis=1) / 3**0.5
    graded = (gaps * np.where(gaps > 0, weights[2:5], weights[5:])).mean(1)
    penalty = np.where(gaps.sum(1) > 0, *weights[:2]) + graded
    found = utility_terms(expectation, criteria, weights, manhattan, monotone)
    assert np.array(found[:3]) == pytest.approx(
        np.array([1 - distance + penalty, 1 - distance, penalty]), abs=1e-5
    )


@given(SEEDS, st.integers(1, 40))
def test_ndcg_with_ties(seed, count):
    random = np.random.default_rng(seed)
    scores, gains = random.integers(0, 5, count) * 1.0, random.integers(1, 5, count) * 1.0
    for discounts in DISCOUNTS, PAPER_DISCOUNTS:
        assert ndcg(scores, gains, discounts) == pytest.approx(plain_ndcg(scores, gains, discounts))


@given(SEEDS, st.sampled_from([1, 10, 100, 700]), st.integers(0, 3000), st.sampled_from([3, 9999]))
def test_top_k(seed, size, count, levels):
    random = np.random.default_rng(seed)
    scores = random.integers(-levels, levels, count).astype("f")
    allowed = random.random(count) < random.random()
    plain = [at for at in np.argsort(-scores, kind="stable") if allowed[at]][:size]
    assert top_k(scores, allowed, size).tolist() == sorted(plain)


def test_an_epoch_of_sgd():
    random, rate = np.random.default_rng(0), np.float32(0.05)
    targets = np.where(floats(random, len(RATINGS), 5) < 0.2, np.nan, RATINGS.values)
    sides = [
        (floats(random, n, 5), floats(random, n, 5, 4) / 2, floats(random, n, 2)) for n in (60, 30)
    ]
    (bu, p, lu), (bi, q, li) = ([part.copy() for part in side] for side in sides)
    for u, i, target in zip(RATINGS.users, RATINGS.items, targets, strict=True):
        step = rate * np.nan_to_num(target - bu[u] - bi[i] - (p[u] * q[i]).sum(1))
        bu[u], bi[i] = (
            (bu[u] + step) / (1 + rate * lu[u, 0]),
            (bi[i] + step) / (1 + rate * li[i, 0]),
        )
        moved = p[u] + step[:, None] * q[i], q[i] + step[:, None] * p[u]
        p[u], q[i] = moved[0] / (1 + rate * lu[u, 1]), moved[1] / (1 + rate * li[i, 1])
    _sgd_epoch(np.arange(60), RATINGS.starts, RATINGS.items, targets, *sides[0], *sides[1], rate)
    for found, plain in zip([*sides[0][:2], *sides[1][:2]], [bu, p, bi, q], strict=True):
        assert found == pytest.approx(plain, abs=1e-4)


def test_predictions_and_folding_in():
    model, items = BiasedMF.fit(RATINGS, MFSettings(), 0), np.arange(30, dtype=np.int32)
    user = int(np.diff(RATINGS.starts).argmax())
    bias, factors = model.user_bias[user], model.user_factors[user]
    plain = model.mean + model.deviation * (
        bias + model.item_bias + (factors * model.item_factors).sum(2)
    )
    assert model.predict(bias, factors, items) == pytest.approx(plain.clip(0, 1), abs=1e-5)
    rows = RATINGS.rows_of(user)
    folded = model.predict(*model.fold_in(RATINGS.items[rows], RATINGS.values[rows]), items)
    assert folded == pytest.approx(plain.clip(0, 1), abs=0.02)


def test_swarms_never_lose_to_their_anchor_and_their_fitness_is_ndcg():
    random = np.random.default_rng(0)
    lists = RatedLists.of(RATINGS, floats(random, len(RATINGS), 5), False, RankerConfig())
    anchors, differences = floats(random, 60, 4), np.full((60, 1), 0.2)
    before = lists.ndcg(anchors, differences)[:, 0]
    for user in np.flatnonzero(lists.weights):
        rows, penalties = RATINGS.rows_of(user), np.array([0.1, -0.1, *[0] * 8], "f")
        utility = utility_terms(anchors[user], lists.criteria[rows], penalties, False, False)[0]
        assert before[user] == pytest.approx(plain_ndcg(utility, lists.gains[rows]), abs=1e-5)
    after = lists.ndcg(lists.refine(anchors, differences[:, 0].copy(), 0.1), differences)[:, 0]
    assert (after >= before - 1e-6).all()
    assert after.mean() > before.mean() + 0.02


def test_item_knn_is_the_random_walk_and_follows_ease():
    knn, rated = ItemKNN.fit(RATINGS, *np.ones((2, len(RATINGS)), "f")), RATINGS.matrix().toarray()
    walk = (rated / rated.sum(0)).T @ (rated / rated.sum(1, keepdims=True)) * (1 - np.eye(30))
    inverse = np.linalg.inv(rated.T @ rated + 100 * np.eye(30))
    ease = np.eye(30) - inverse / inverse.diagonal()
    found = np.zeros((30, 31, 2))
    found[np.arange(30)[:, None], knn.neighbours] = knn.weights
    assert found[:, :30, 0] == pytest.approx(walk, abs=1e-5)
    assert found[:, :30, 1] == pytest.approx(ease.clip(0), abs=0.01)


@given(SEEDS)
def test_links_among(seed):
    random = np.random.default_rng(seed)
    near, candidates = random.integers(-1, 30, 12, np.int32), random.permutation(35)[:9].astype("i")
    found = links_among(near, slots_of(candidates, 30), np.empty(len(near), np.uint32))
    assert found.tolist() == np.flatnonzero(np.isin(near, candidates)).tolist()


def test_the_fine_subspace_and_its_cosines():
    random = np.random.default_rng(0)
    matrix = (floats(random, 40, 4) - 0.5) @ (floats(random, 4, 30) - 0.5)
    exact = np.linalg.svd(matrix)[2][:4]
    for rank in 4, 6:  # the second is more than the matrix has
        basis = _leading_subspace(matrix, rank, 0)
        assert basis @ basis.T == pytest.approx(exact.T @ exact, abs=1e-3)
    directions = basis / np.linalg.norm(basis, axis=1, keepdims=True)
    near = np.column_stack([random.integers(0, 30, (30, 5)), np.full(30, -1)]).astype("i")
    plain = np.take_along_axis(directions @ directions.T, near, 1).clip(0) * (near >= 0)
    assert _cosines(directions, near) / 255 == pytest.approx(plain, abs=0.003)


def test_the_networks_score_and_gradients():
    random = np.random.default_rng(0)
    shapes = FEATURE_COUNT, (FEATURE_COUNT, 16), 16, 16
    parameters = [random.normal(size=shape) for shape in shapes]
    features, hits = random.normal(size=(6, FEATURE_COUNT)), np.array([[1.0, 0, 0], [0, 0.5, 0.5]])
    shares, overall, utility = random.random((3, 6))
    features[:, FEATURE_NAMES.index("liked_share")] = np.log(shares)

    def scores(linear, inner, bias, outer):
        return features @ linear + np.maximum(features @ inner + bias, 0) @ outer

    def loss(*parts):
        listed = scores(*parts).reshape(2, 3)
        return -(hits * (listed - np.logaddexp.reduce(listed, 1, keepdims=True))).sum() / 2

    network = Network.of_layers(*parameters)._replace(
        liking=np.array([-1, 2, 0.5]), liking_weight=3.0
    )
    liking = np.log(expit(-1 + 2 * overall + 0.5 * logit(shares)))
    plain = scores(*parameters) + utility / 2 + 3 * liking
    scored = network_scores(
        network, features.T.astype("f", order="C"), overall.astype("f"), utility
    )
    assert scored == pytest.approx(plain, abs=1e-3)
    nudges = [1e-7 * random.normal(size=part.shape) for part in parameters]
    change = loss(*map(np.add, parameters, nudges)) - loss(*parameters)
    found = gradients(Lists(features.reshape(2, 3, -1), hits, np.zeros((2, 3), bool)), *parameters)
    assert change == pytest.approx(sum(map(np.vdot, found, nudges)), rel=1e-3)
