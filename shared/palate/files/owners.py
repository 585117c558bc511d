"""A table of owners and their items."""

from dataclasses import dataclass, field
from pathlib import Path

from palate.files.columns import ReadOptions
from palate.files.table import Table


@dataclass
class Owner:
    name: str
    email: str
    item_ids: set[str] = field(default_factory=set)

    @property
    def label(self) -> str:
        return f"{self.name} {self.email}".strip() or min(self.item_ids)


def read_owners(path: Path, options: ReadOptions) -> list[Owner]:
    """Read the owners and their items. A row that names no owner gets an owner of its own."""
    table = Table(path, ["item_id"], ["owner", "email"], options)
    names, emails = (table.texts(role).fill_null("") for role in ("owner", "email"))
    rows = zip(names, emails, table.ids("item_id"), strict=True)
    table.faults.check()
    owners: dict[tuple[str, ...], Owner] = {}
    for bad, (name, email, item_id) in zip(table.faults.bad, rows, strict=True):
        if not bad:
            who = (name, email.casefold()) if name or email else (item_id,)
            owners.setdefault(who, Owner(name, email)).item_ids.add(item_id)
    return list(owners.values())
