"""Photos as arrays, and the paper's way of splitting them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from palate.arrays import Floats, Ints


@dataclass(frozen=True)
class PhotoSet:
    """Photos as arrays, one row each. A model is given the set and the rows it may learn from.

    `recency` orders a user's reviews of one item. `blocks` names the parts of `features`. `quality`
    (features, scores) projects them to the labeller's appeal and flaw scores.
    """

    users: Ints
    items: Ints
    reviews: Ints
    recency: Ints
    features: Floats
    blocks: dict[str, int]
    user_count: int
    item_count: int
    quality: Floats | None = None

    def __len__(self) -> int:
        return len(self.users)

    def only(self, *names: str) -> Self:
        """The same photos with some of their blocks of features."""
        kept = np.repeat([name in names for name in self.blocks], list(self.blocks.values()))
        blocks = {name: width for name, width in self.blocks.items() if name in names}
        features = self.features if kept.all() else np.ascontiguousarray(self.features[:, kept])
        return replace(self, features=features, blocks=blocks, quality=None)

    def latest_reviews(self) -> Ints:
        """The rows of each user's latest review of each item."""
        _, pairs = np.unique(
            self.users * np.int64(self.item_count) + self.items, return_inverse=True
        )
        newest = np.empty(pairs.max() + 1, self.reviews.dtype)
        order = np.argsort(self.recency)
        newest[pairs[order]] = self.reviews[order]
        return np.flatnonzero(self.reviews == newest[pairs])

    def hold_out(self, rows: Ints, seed: int) -> tuple[Ints, Ints]:
        """Split `rows` into (kept, held): one random review of each user with several is held."""
        reviews, first = np.unique(self.reviews[rows], return_index=True)
        order = np.random.default_rng(seed).permutation(len(reviews))
        authors = self.users[rows[first]][order]
        _, chosen, counts = np.unique(authors, return_index=True, return_counts=True)
        held = np.isin(self.reviews[rows], reviews[order][chosen[counts > 1]])
        return rows[~held], rows[held]


def chunks(rows: Ints, size: int = 8_192) -> list[Ints]:
    """Split `rows` into chunks, so that their features are never copied all at once."""
    return [rows[start : start + size] for start in range(0, len(rows), size)]
