"""Whether a photo is enough like those that the label heads learned from for them to judge it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.arrays import Bools, Floats

# Likeness is the cosine of two photos' content features.
_LEAST_LIKENESS = 0.25
_NEIGHBOURS = 10
# Drawings lie far closer together than photos do, so likeness is also judged by the neighbours'.
_SHARE_OF_NEIGHBOURS_LIKENESS = 0.7
# Heads that learned from fewer photos than this can judge only what they have seen many times.
_ENOUGH_PHOTOS = 500
_NEAR_COPY = 0.8


@dataclass(frozen=True)
class KnownPhotos:
    """The photos that the label heads learned from, as unit-length `content` features."""

    content: Floats

    def are_familiar(self, features: Floats) -> Bools:
        """For each photo, whether it is near enough to any known one."""
        likeness = unit_rows(features[:, : self.content.shape[1]]) @ self.content.T
        return np.asarray((likeness >= self._likeness_needed).any(1))

    @property
    def are_repeated(self) -> Bools:
        """For each known photo, whether many others are near copies of it."""
        return self._neighbours_likeness >= _NEAR_COPY

    @cached_property
    def _neighbours_likeness(self) -> Floats:
        """Each known photo's likeness to its tenth nearest, or 0 where there are too few."""
        if len(self.content) <= _NEIGHBOURS:
            return np.zeros(len(self.content), np.float32)
        likeness = self.content @ self.content.T
        place = -1 - _NEIGHBOURS  # the nearest is the photo itself
        return np.partition(likeness, place)[:, place].copy()

    @cached_property
    def _likeness_needed(self) -> Floats:
        needed = _SHARE_OF_NEIGHBOURS_LIKENESS * self._neighbours_likeness
        needed = needed.clip(_LEAST_LIKENESS)
        if len(self.content) < _ENOUGH_PHOTOS:
            needed[~self.are_repeated] = np.inf
        return needed


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6)))
