"""A GPU gives the CPU's results; without one, asking for it is an error."""

import numpy as np
import pytest
import torch

from palate.errors import Unavailable
from palate.settings import Settings
from palate_photos.models.elvis import Elvis
from palate_photos.models.generated import generate_photos
from palate_photos.models.networks import NetworkSettings, train_network
from palate_photos.models.ranks import rank_held_out
from palate_photos.models.taste import Taste
from palate_photos.serving.summation import TiledPhi, fused_phi
from palate_photos.training.graphs import elvis_graphs, taste_graphs
from palate_photos.training.tuning import torch_device
from palate_photos.vision.backbones import Pooled, export_backbone
from palate_photos.vision.runtime import CPU, CUDA, Session, choose_provider
from palate_photos.vision.space import BACKBONES, FeatureSpace

HAS_CUDA = choose_provider("auto") == CUDA
needs_onnx_cuda = pytest.mark.skipif(not HAS_CUDA, reason="ONNX Runtime has no GPU here")
needs_torch_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch has no GPU here")
PHOTOS = generate_photos(300, 20, 6_000, 64)
ROWS = np.arange(len(PHOTOS))


@pytest.mark.skipif(HAS_CUDA or torch.cuda.is_available(), reason="there is a GPU here")
def test_cuda_where_it_cannot_start_is_an_error():
    assert (choose_provider("auto"), torch_device(Settings(threads=1))) == (CPU, "cpu")
    for ask in (
        lambda: choose_provider("cuda"),
        lambda: torch_device(Settings(device="cuda", threads=1)),
    ):
        with pytest.raises(Unavailable, match="PALATE_DEVICE is cuda"):
            ask()


@needs_onnx_cuda
def test_phi_on_the_gpu_equals_the_fused_kernel():
    elvis = train_network(Elvis, PHOTOS, ROWS, NetworkSettings(epochs=2))
    taste, members = Taste.fit(PHOTOS, ROWS), np.random.default_rng(0).integers(0, 300, 50_000)
    for graph, (users, photos, head) in (
        (elvis_graphs(elvis)["elvis-phi"], elvis.towers(PHOTOS)),
        (taste_graphs(taste)["taste-phi"], taste.towers(PHOTOS, ROWS)),
    ):
        expected = fused_phi(head, users, members, photos[:36], 1)
        assert TiledPhi(graph, users, CUDA)(members, photos[:36]) == pytest.approx(
            expected, rel=1e-4
        )


@needs_onnx_cuda
@pytest.mark.parametrize("name", BACKBONES)
def test_the_backbone_on_the_gpu_equals_torch(name):
    """Random weights, so that nothing is downloaded."""
    side = BACKBONES[name].side
    pixels = np.random.default_rng(0).integers(0, 256, (3, side, side, 3), np.uint8)
    torch.manual_seed(0)
    session = Session(export_backbone(FeatureSpace.of_backbone(name, False), False), CUDA)
    torch.manual_seed(0)
    with torch.no_grad():
        expected = Pooled(BACKBONES[name], False)(torch.tensor(pixels)).numpy()
    assert session.provider == CUDA
    assert np.abs(session(pixels=pixels) - expected).max() < 1e-3 * np.abs(expected).max()


@needs_torch_cuda
def test_training_on_the_gpu_is_as_accurate():
    train, test = PHOTOS.hold_out(ROWS, 0)
    cpu, cuda = (
        rank_held_out(network.towers(PHOTOS), PHOTOS, train, test).mean_auc
        for device in ("cpu", "cuda")
        for network in [train_network(Elvis, PHOTOS, train, NetworkSettings(device=device))]
    )
    assert cuda > 0.6
    assert cuda == pytest.approx(cpu, abs=0.03)
