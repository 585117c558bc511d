"""BRIE (Paz-Ruza et al., 2024): user embedding · linear projection, with the BPR loss."""

from torch import Tensor, nn
from torch.nn import functional

from palate_photos.models.heads import Head
from palate_photos.models.networks import Network

EPOCHS = 15

_WIDTH = 64
_DROPOUT = 0.75


class Brie(Network):
    def __init__(self, user_count: int, feature_count: int) -> None:
        super().__init__(user_count, feature_count, _WIDTH)
        nn.init.xavier_uniform_(self.embedding.weight)
        nn.init.xavier_uniform_(self.projection.weight)

    def user_tower(self, users: Tensor) -> Tensor:
        vectors: Tensor = self.embedding(users)
        return vectors

    def photo_tower(self, features: Tensor) -> Tensor:
        vectors: Tensor = self.projection(features)
        return vectors

    def loss(self, users: Tensor, photos: Tensor, pairs: Tensor, valid: Tensor) -> Tensor:
        """The BPR loss. Every (user, own photo, other photo) triple draws its own dropout."""
        others = photos.index_select(0, pairs[:, 1:].flatten()).view(*valid.shape, _WIDTH)
        own = photos.index_select(0, pairs[:, 0])[:, None].expand_as(others)
        gaps = self.dropout(others, _DROPOUT) - self.dropout(own, _DROPOUT)
        margins = (self.dropout(users[:, None].expand_as(others), _DROPOUT) * gaps).sum(2)
        return (functional.softplus(margins) * valid).mean()

    def head(self) -> Head:
        return Head.dot()
