"""Tower outputs by row number: the published rows, then those computed since."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Ints


class Vectors:
    """A matrix whose rows are only ever added, so a request can read while a change is applied."""

    def __init__(self, published: NDArray[Any]) -> None:
        self.published = published
        self.count = len(published)
        self._added = np.empty((64, published.shape[1]), published.dtype)

    def add(self, vectors: NDArray[Any]) -> int:
        """Append the vectors, and return the first new row's number."""
        first, used = self.count, self.count - len(self.published)
        if used + len(vectors) > len(self._added):
            grown = np.empty((2 * (used + len(vectors)), vectors.shape[1]), self._added.dtype)
            grown[:used] = self._added[:used]
            self._added = grown
        self._added[used : used + len(vectors)] = vectors
        self.count += len(vectors)
        return first

    def __getitem__(self, row: int) -> NDArray[Any]:
        count = len(self.published)
        vector: NDArray[Any] = self.published[row] if row < count else self._added[row - count]
        return vector

    def as_rows(self, numbers: list[int]) -> Ints | slice:
        """The rows for `take`: a slice if they are consecutive and published, or an array."""
        first, end = (numbers[0], numbers[0] + len(numbers)) if numbers else (0, 0)
        together = numbers == list(range(first, end)) and end <= len(self.published)
        return slice(first, end) if together else np.array(numbers)

    def take(self, rows: Ints | slice) -> NDArray[Any]:
        """The vectors at `rows`. A slice must lie within the published rows, and costs no copy."""
        if isinstance(rows, slice):
            return self.published[rows]
        if self.count == len(self.published):
            return self.published.take(rows, 0)
        taken = self.published.take(rows, 0, mode="clip")
        newer = rows >= len(self.published)
        taken[newer] = self._added[rows[newer] - len(self.published)]
        return taken

    def parts(self, rows: Ints) -> list[tuple[NDArray[Any], Ints]]:
        """Each matrix that holds some of `rows`, with their numbers within it."""
        newer = rows >= len(self.published)
        return [(self.published, rows[~newer]), (self._added, rows[newer] - len(self.published))]
