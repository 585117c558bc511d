"""What ELVis and BRIE share: their settings and their training loop."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

import numpy as np
import torch
from pydantic import BaseModel, PositiveFloat, PositiveInt
from torch import Tensor, nn

from palate.arrays import Floats, Ints, even_sample
from palate_photos.models.heads import Head, Towers
from palate_photos.models.photo_set import PhotoSet, chunks
from palate_photos.models.sampling import Batch, in_batch_epochs, paper_epochs
from palate_photos.models.taste import Taste

LEARNING_RATES = (5e-3, 1e-3, 5e-4, 1e-4, 5e-5)

_STANDARDISED_ROWS = 20_000

Watch = Callable[[Iterable[Batch], int], Iterable[Batch]]


class NetworkSettings(BaseModel, frozen=True):
    learning_rate: PositiveFloat = 1e-3
    epochs: PositiveInt = 30
    batch: PositiveInt = 512
    sampling: Literal["in-batch", "paper"] = "in-batch"
    standardise: bool = True
    device: str = "cpu"
    seed: int = 0


class Network(nn.Module):
    """The base class of the two-tower networks, ELVis and BRIE.

    `embedding` holds the users; `projection` is the first layer on a photo's features.
    """

    decays = False
    # Dense Adam keeps moving a rarely seen user long after their gradient. Sparse Adam moves
    # them once, and so needs a larger rate.
    embedding_boost = 10

    def __init__(self, user_count: int, feature_count: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(user_count, width, sparse=True)
        self.projection = nn.Linear(feature_count, width)

    def user_tower(self, users: Tensor) -> Tensor:
        raise NotImplementedError

    def photo_tower(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def loss(self, users: Tensor, photos: Tensor, pairs: Tensor, valid: Tensor) -> Tensor:
        """A batch's loss, from the towers' outputs and the batch's `pairs` and `valid`."""
        raise NotImplementedError

    def head(self) -> Head:
        raise NotImplementedError

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        """Dropout like torch's, whose Bernoulli draws take several times as long on a CPU."""
        if not self.training:
            return values
        return values * torch.rand_like(values).ge_(rate).div_(1 - rate)

    @torch.no_grad()
    def towers(self, photos: PhotoSet) -> Towers:
        device, width = self.embedding.weight.device, self.embedding.embedding_dim
        users = self.user_tower(torch.arange(photos.user_count, device=device))
        vectors = np.empty((len(photos), width), np.float32)
        for rows in chunks(np.arange(len(photos))):
            features = torch.from_numpy(photos.features[rows]).to(device)
            vectors[rows] = self.photo_tower(features).cpu().numpy()
        return Towers(users.cpu().numpy(), vectors, self.head())


Trained = TypeVar("Trained", bound=Network)


def linear_cosine(progress: float) -> float:
    return (1 - progress) * (1 + math.cos(math.pi * progress)) / 2 + 1e-3


def train_network(
    build: Callable[[int, int], Trained],
    photos: PhotoSet,
    train: Ints,
    settings: NetworkSettings,
    watch: Watch = lambda batches, _: batches,
    start: Taste | None = None,
) -> Trained:
    """Build a network and train it on the `train` rows.

    With `start`, the first layer begins as random mixtures of that model's directions. From random
    weights, finding where authors differ takes scores of epochs on a large set.
    """
    torch.manual_seed(settings.seed)
    device = torch.device(settings.device)
    network = build(photos.user_count, photos.features.shape[1]).to(device)
    mean, scale = (
        torch.from_numpy(part).to(device) for part in _standardiser(photos, train, settings)
    )
    if start:
        sample = photos.features[train[even_sample(len(train), _STANDARDISED_ROWS)]]
        directions = torch.from_numpy(start.directions(sample))
        mixtures = torch.randn(network.projection.out_features, directions.shape[1]) @ directions.T
        network.projection.weight.data.copy_(mixtures.to(device) / scale)
    dense = [p for p in network.parameters() if p is not network.embedding.weight]
    optimisers = [
        torch.optim.Adam(dense, fused=True),
        torch.optim.SparseAdam([network.embedding.weight]),
    ]
    features = torch.from_numpy(photos.features).to(device)
    steps = settings.epochs * math.ceil(len(train) / settings.batch)
    for step, batch in enumerate(watch(_batches(photos, train, settings), steps)):
        users, rows, pairs, valid = (torch.from_numpy(part).to(device) for part in batch)
        inputs = features.index_select(0, rows).sub_(mean).mul_(scale)
        loss = network.loss(network.user_tower(users), network.photo_tower(inputs), pairs, valid)
        loss.backward()  # type: ignore[no-untyped-call]
        decay = linear_cosine(step / steps) if network.decays else 1
        for optimiser, boost in zip(optimisers, (1, network.embedding_boost), strict=True):
            optimiser.param_groups[0]["lr"] = settings.learning_rate * decay * boost
            optimiser.step()
            optimiser.zero_grad()
    with torch.no_grad():  # the first layer takes over the standardising
        network.projection.weight.mul_(scale)
        network.projection.bias.sub_(network.projection.weight @ mean)
    return network.eval()


def _batches(photos: PhotoSet, train: Ints, settings: NetworkSettings) -> Iterator[Batch]:
    sample = paper_epochs if settings.sampling == "paper" else in_batch_epochs
    random = np.random.default_rng(settings.seed)
    return sample(photos, train, settings.batch, settings.epochs, random)


def _standardiser(
    photos: PhotoSet, train: Ints, settings: NetworkSettings
) -> tuple[Floats, Floats]:
    if not settings.standardise:
        return np.zeros_like(photos.features[0]), np.ones_like(photos.features[0])
    sample = photos.features[train[even_sample(len(train), _STANDARDISED_ROWS)]]
    deviation = sample.std(0)
    return sample.mean(0), 1 / (deviation + 0.01 * deviation.mean() + np.float32(1e-3))
