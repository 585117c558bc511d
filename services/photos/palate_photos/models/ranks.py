"""Where each held-out photo ranks among its item's training photos by other users."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from palate.arrays import Bools, Floats, Ints, offsets
from palate.ndcg import discount
from palate_photos.models.heads import Towers
from palate_photos.models.photo_set import PhotoSet


@dataclass(frozen=True)
class Ranks:
    """How many rivals beat each held-out photo that has any, with ties counting half."""

    rows: Ints
    beaten_by: Floats
    rivals: Ints

    def take(self, kept: Bools) -> Self:
        return replace(
            self, rows=self.rows[kept], beaten_by=self.beaten_by[kept], rivals=self.rivals[kept]
        )

    @property
    def auc(self) -> Floats:
        return 1 - self.beaten_by / self.rivals

    @property
    def ndcg(self) -> Floats:
        return discount(self.beaten_by)

    @property
    def percentile(self) -> Floats:
        return 100 * self.beaten_by / (self.rivals + 1)

    @property
    def mean_auc(self) -> float:
        return float(self.auc.mean()) if len(self.rows) else 0.5


def test_cases(
    towers: Towers, photos: PhotoSet, train: Ints, held: Ints
) -> Iterator[tuple[int, float, Floats]]:
    """Each held-out row that has rivals, with its logit and theirs."""
    by_item = train[np.argsort(photos.items[train], kind="stable")]
    starts = offsets(photos.items[train], photos.item_count)
    held = held[np.argsort(photos.items[held], kind="stable")]
    for rows in (
        np.split(held, np.flatnonzero(np.diff(photos.items[held])) + 1) if len(held) else ()
    ):
        item = photos.items[rows[0]]
        album = by_item[starts[item] : starts[item + 1]]
        vectors, authors = towers.photos[album], photos.users[album]
        for row in rows.tolist():
            user = towers.users[photos.users[row]]
            rivals = towers.head.logits(user, vectors)[authors != photos.users[row]]
            if len(rivals):
                yield row, towers.head.logits(user, towers.photos[row : row + 1])[0], rivals


def rank_held_out(towers: Towers, photos: PhotoSet, train: Ints, held: Ints) -> Ranks:
    found = [
        (row, (rivals > own).sum() + (rivals == own).sum() / 2, len(rivals))
        for row, own, rivals in test_cases(towers, photos, train, held)
    ]
    rows, beaten_by, counts = np.array(found).reshape(-1, 3).T
    return Ranks(rows.astype(int), beaten_by, counts.astype(int))
