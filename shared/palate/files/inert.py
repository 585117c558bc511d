"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

# A formula's start, after any apostrophes: those get one more, so that one can be taken off.
RISKY = r"'*\s*[=+@-]"


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which no text cell can run as a spreadsheet formula."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and re.match(RISKY, cell)
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()
