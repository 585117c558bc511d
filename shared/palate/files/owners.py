"""A table of owners and their items."""

from collections import defaultdict
from pathlib import Path

from palate.files.columns import ReadOptions
from palate.files.table import Table


def read_owners(path: Path, options: ReadOptions) -> list[tuple[str, list[str]]]:
    """Each owner's label and items. A row that names no owner stands alone."""
    table = Table(path, ["item_id"], ["owner", "email"], options)
    rows = zip(table.texts("owner"), table.texts("email"), table.ids("item_id"), strict=True)
    table.faults.check()
    owned = defaultdict(list)
    for bad, (owner, email, item_id) in zip(table.faults.bad, rows, strict=True):
        label = " ".join(filter(None, [owner, email]))
        if not bad:
            owned[label, None if label else item_id].append(item_id)
    return [(label or ids[0], sorted(set(ids))) for (label, _), ids in owned.items()]
