"""A column of names, such as items' cities, held as numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Bools, Ints

UNNAMED = 0
_ABSENT = -1


@dataclass(frozen=True)
class Names:
    """Each row's code in `codes`, which is UNNAMED for a blank, and each name's in `known`."""

    codes: Ints
    known: Mapping[str, int]

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.zeros(count, np.int32), {"": UNNAMED})

    def with_names(self, names: Mapping[int, str]) -> Self:
        codes, known = self.codes.copy(), dict(self.known)
        codes[list(names)] = [known.setdefault(name, len(known)) for name in names.values()]
        return replace(self, codes=codes, known=known)

    def with_rows(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        return replace(self, codes=change(self.codes))

    def named(self, name: str) -> Bools:
        """A mask of the rows that have this name."""
        return np.asarray(self.codes == self.known.get(name, _ABSENT))

    def shared_with(self, row: int) -> Bools:
        """A mask of the rows that have the same name as this one. A blank is no name."""
        return np.asarray(self.codes == (self.codes.item(row) or _ABSENT))
