"""A file's bad rows: refused all together, or left out and counted."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from palate.errors import BadInput
from palate.progress import say

_SHOWN_OF_A_KIND, _SHOWN = 5, 40
# So many rows off the scale mean a wrong scale, and leaving them out would bias the rest.
_SYSTEMATIC_SHARE, _SYSTEMATIC_ROWS = 0.2, 10


class Faults:
    """The errors found in a file's rows. `bad` marks the rows, which count from zero."""

    def __init__(self, path: Path, row_numbers: pl.Series, skip_bad: bool) -> None:
        self.bad = np.zeros(len(row_numbers), bool)
        self._path, self._row_numbers, self._skip_bad = path, row_numbers, skip_bad
        self._lines: list[tuple[int, str]] = []
        self.are_systematic = False

    def place(self, row: int) -> str:
        return f"{self._path}, row {self._row_numbers[row]}"

    def add(
        self, rows: pl.Series, describe: Callable[[int], str], may_be_systematic: bool = False
    ) -> None:
        """Record one kind of fault in these rows; `describe` gives a row's message."""
        self.bad[rows.to_numpy()] = True
        too_many = max(_SYSTEMATIC_SHARE * len(self.bad), _SYSTEMATIC_ROWS)
        self.are_systematic |= may_be_systematic and len(rows) > too_many
        shown = rows[: _SHOWN_OF_A_KIND if len(rows) <= _SHOWN_OF_A_KIND else 1]
        others = f" ({len(rows) - 1:,} more rows too)" if len(rows) > len(shown) else ""
        self._lines += [(row, f"{self.place(row)}: {describe(row)}{others}") for row in shown]

    def add_each(self, causes: dict[int, str]) -> None:
        self.bad[list(causes)] = True
        self._lines += [(row, f"{self.place(row)}: {cause}") for row, cause in causes.items()]

    def check(self) -> None:
        """Raise for the faults so far, or just print them if the bad rows may be skipped."""
        lines = [line for _, line in sorted(self._lines, key=lambda line: line[0])]
        can_skip = not (self.bad.all() or self.are_systematic)
        if self.bad.any() and not (self._skip_bad and can_skip):
            count = f"Nothing was imported; {self.bad.sum():,} of {len(self.bad):,} rows are bad"
            advice = ". Fix them, or pass --skip-bad" if can_skip else ""
            raise BadInput("\n".join([*lines[:_SHOWN], count + advice]))
        for line in lines:
            say(f"Skipped {line}")
        self._lines.clear()
