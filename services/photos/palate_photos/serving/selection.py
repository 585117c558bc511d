"""Choosing and ordering the photos of a ranking."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from palate.arrays import Floats, Ints
from palate_photos.models.simhash import distinct
from palate_photos.serving.albums import Album
from palate_photos.serving.fitness import Eligibility
from palate_photos.serving.index import PhotoIndex


class Selection(NamedTuple):
    limit: int
    skip_duplicates: bool = False
    eligibility: Eligibility = Eligibility()
    offset: int = 0
    mix_subjects: bool = False

    def pick(
        self, index: PhotoIndex, album: Album, values: Floats, viewer: str | None = None
    ) -> list[int]:
        """The chosen photos' places in the album, best first. Ties break by id."""
        allowed = album.eligible(self.eligibility)
        if viewer and self.eligibility.skip_unfit:
            allowed = album.not_by(viewer, allowed)
        order = allowed[np.argsort(-values[allowed], kind="stable")]
        if self.mix_subjects:
            order = _by_turns(album, order)
        end = self.offset + self.limit
        if self.skip_duplicates:
            return distinct(order, index.towers.signatures.take(album.rows), end)[self.offset :]
        places: list[int] = order[self.offset : end].tolist()
        return places


def _by_turns(album: Album, order: Ints) -> Ints:
    """Reorder photos so that subjects take turns: each one's best, then each one's second, etc."""
    seen: Counter[str | None] = Counter()
    turns = []
    for at in order.tolist():
        subject = album.photos[at].labels.subject
        seen[subject] += 1
        turns.append(seen[subject])
    return order[np.argsort(turns, kind="stable")]
