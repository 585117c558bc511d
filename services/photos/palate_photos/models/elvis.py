"""ELVis (Díez et al., 2020).

[user embedding, dense(features)] → ReLU → dropout → dense 256 → ReLU → dropout → dense 1

The first ReLU acts on each half separately, so the middle layer splits exactly into a user
tower and a photo tower.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from palate_photos.models.heads import Head
from palate_photos.models.networks import Network
from palate_photos.models.sampling import NEGATIVES

WIDTH = 256
DROPOUT = 0.2


class Elvis(Network):
    decays = True
    embedding_boost = 300

    def __init__(self, user_count: int, feature_count: int) -> None:
        super().__init__(user_count, feature_count, WIDTH)
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)
        self.hidden = nn.Linear(2 * WIDTH, WIDTH)
        self.output = nn.Linear(WIDTH, 1)

    def forward(self, users: Tensor, features: Tensor) -> Tensor:
        """The logit of each pair, computed as the paper does."""
        joined = torch.cat([self.embedding(users), self.projection(features)], 1)
        hidden = self.hidden(self.dropout(joined.relu(), DROPOUT))
        logits: Tensor = self.output(self.dropout(hidden.relu(), DROPOUT))[:, 0]
        return logits

    def user_tower(self, users: Tensor) -> Tensor:
        half = self.dropout(self.embedding(users).relu(), DROPOUT)
        return functional.linear(half, self.hidden.weight[:, :WIDTH], self.hidden.bias)

    def photo_tower(self, features: Tensor) -> Tensor:
        half = self.dropout(self.projection(features).relu(), DROPOUT)
        return functional.linear(half, self.hidden.weight[:, WIDTH:])

    def loss(self, users: Tensor, photos: Tensor, pairs: Tensor, valid: Tensor) -> Tensor:
        """Cross-entropy. The positive is weighted as its negatives together, not repeated."""
        hidden = photos.index_select(0, pairs.flatten()).view(*pairs.shape, WIDTH)
        hidden = (hidden + users[:, None]).relu_()
        weights = self.dropout(self.output.weight.expand(len(users), WIDTH), DROPOUT)
        logits = torch.bmm(weights[:, None], hidden.transpose(1, 2))[:, 0] + self.output.bias
        losses = functional.softplus(-logits[:, :1]) + functional.softplus(logits[:, 1:])
        return (losses * valid).sum() / (2 * NEGATIVES * len(users))

    def head(self) -> Head:
        return Head(self.output.bias.item(), self.output.weight[0].detach().cpu().numpy().copy())
