"""The fast paths equal the plain model."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from palate_photos.models.elvis import Elvis
from palate_photos.models.generated import generate_photos
from palate_photos.models.heads import Head
from palate_photos.models.networks import NetworkSettings, train_network
from palate_photos.models.sampling import draw_negatives
from palate_photos.models.taste import Taste
from palate_photos.serving.summation import TiledPhi, fused_phi
from palate_photos.serving.vectors import Vectors
from palate_photos.training.graphs import elvis_graphs, taste_graphs
from palate_photos.vision.runtime import CPU, Session

PHOTOS = generate_photos(100, 12, 600, 48)
ROWS = np.arange(600)


@pytest.fixture(scope="module")
def elvis():
    return train_network(Elvis, PHOTOS, ROWS, NetworkSettings(epochs=10, batch=64))


@pytest.fixture(scope="module")
def taste():
    return Taste.fit(PHOTOS, ROWS).with_learned_share(0.4)


@given(st.integers(0, 200), st.integers(0, 7), st.booleans(), st.sampled_from([0.1, 1, 4]))
def test_phi_is_the_plain_sum(member_count, photo_count, is_elvis, size):
    random = np.random.default_rng(member_count)
    users, photos, weights = (random.standard_normal((n, 24), "f") for n in (90, photo_count, 1))
    users *= size
    members = random.integers(0, 90, member_count)
    head = Head(-0.3, weights[0]) if is_elvis else Head.dot(-0.3)
    pairs = users[members, None].astype(float)
    logits = (pairs + photos).clip(0) @ weights[0] if is_elvis else (pairs * photos).sum(2)
    plain = expit(logits - 0.3).sum(0)
    assert head.phi(users, members, photos) == pytest.approx(plain, rel=1e-4, abs=1e-20)


def test_elvis_split_and_exported_equals_torch(elvis):
    users, features = np.full(600, 7), PHOTOS.features
    with torch.no_grad():
        expected = elvis(torch.tensor(users), torch.tensor(features)).sigmoid().numpy()
    assert expected.std() > 0.02
    graphs = {name: Session(graph) for name, graph in elvis_graphs(elvis).items()}
    towers = elvis.towers(PHOTOS)
    vectors = graphs["elvis-user"](users=users[:1]), graphs["elvis-photo"](features=features)
    for found in (
        towers.head.probabilities(towers.users[7], towers.photos),
        graphs["elvis-plain"](users=users, features=features)[:, 0],
        graphs["elvis-head"](users=vectors[0], photos=vectors[1])[0],
    ):
        assert found == pytest.approx(expected, abs=1e-5)
    assert towers.head.best(towers.users[7], towers.photos, ROWS)[0] == expected.argmax()


def test_taste_exported_equals_numpy(taste):
    graphs = {name: Session(graph) for name, graph in taste_graphs(taste).items()}
    towers = taste.towers(PHOTOS, ROWS)
    photos = graphs["taste-photo"](features=PHOTOS.features, items=PHOTOS.items)
    user = graphs["taste-user"](photos=photos[PHOTOS.users == 7])
    expected = towers.head.probabilities(towers.users[7], towers.photos)
    assert graphs["taste-head"](users=user[None], photos=photos)[0] == pytest.approx(
        expected, abs=1e-5
    )


def test_the_tiled_graph_equals_the_fused_kernel(elvis, taste):
    members = np.random.default_rng(0).integers(0, 100, 9_000)
    for graph, towers in (
        (elvis_graphs(elvis)["elvis-phi"], elvis.towers(PHOTOS)),
        (taste_graphs(taste)["taste-phi"], taste.towers(PHOTOS, ROWS)),
    ):
        one, two = (
            fused_phi(towers.head, towers.users, members, towers.photos[:9], n) for n in (1, 2)
        )
        assert np.array_equal(one, two)
        assert TiledPhi(graph, towers.users, CPU)(members, towers.photos[:9]) == pytest.approx(
            one, rel=1e-4
        )


def test_negatives_follow_the_paper():
    users, items = PHOTOS.users, PHOTOS.items.copy()
    items[users == 7] = 99  # an item with no photo by anyone else
    negatives, valid = draw_negatives(users, items, np.random.default_rng(0))
    same_item = items[negatives] == items[:, None]
    assert valid.mean() > 0.999
    assert (users[negatives] != users[:, None])[valid > 0].all()
    shared = [len(set(users[items == item])) > 1 for item in items]
    assert same_item[shared, :10].all()
    assert not same_item[:, 10:].any()
    assert not same_item[users == 7].any()


def test_vectors_grow_without_moving_a_row():
    everything = np.arange(600.0).reshape(300, 2)
    vectors = Vectors(everything[:10])
    assert [vectors.add(everything[row : row + 1]) for row in range(10, 300)] == list(
        range(10, 300)
    )
    rows = np.array([299, 0, 10, 9])
    assert np.array_equal(vectors.take(rows), everything[rows])
    assert sum(matrix[at].sum() for matrix, at in vectors.parts(rows)) == everything[rows].sum()
