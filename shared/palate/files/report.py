"""What an import did."""

import json
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

import polars as pl

from palate.files.columns import display_name
from palate.files.dates import as_iso
from palate.files.table import Table

SAMPLE_ROWS = 5
_SHOWN_GROUPS, _SHOWN_SPELLINGS = 5, 6


@dataclass(frozen=True)
class Deleted:
    """Counts of a file's rows that belong to what was deleted, and of those users and items."""

    rows: int
    users: int
    items: int
    restored: bool

    def __str__(self) -> str:
        among = f"deleted users: {self.users}, items: {self.items}"
        whose = f"{self.rows} belong to what was deleted ({among})"
        if self.restored:
            return f"Of the rows, {whose}, and were restored"
        return f"Of those skipped, {whose}; --restore-deleted brings all of them back"


@dataclass(frozen=True)
class LookAlikes:
    """Spellings of one `detail` that look alike but do not match, each with its number of items."""

    detail: str
    spellings: dict[str, int]

    def __str__(self) -> str:
        shown = islice(self.spellings.items(), _SHOWN_SPELLINGS)
        listed = ", ".join(f"{spelling!r} ({count:,})" for spelling, count in shown)
        more = len(self.spellings) - _SHOWN_SPELLINGS
        return f"{self.detail}: {listed}" + (f", and {more:,} more" if more > 0 else "")


@dataclass(frozen=True)
class ImportReport:
    """The columns that an import used, and its counts of rows.

    `skipped` includes the `bad`. `removed` is set only by a sync, and `sample` only by a dry run.
    """

    columns: dict[str, str]
    ignored: list[str]
    added: int
    replaced: int
    skipped: int
    bad: int
    deleted: Deleted
    removed: int | None
    sample: list[dict[str, Any]] | None
    look_alikes: list[LookAlikes] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        table: Table,
        understood: pl.DataFrame,
        added: int,
        replaced: int,
        deleted: Deleted,
        removed: int | None = None,
    ) -> Self:
        """Build the report. `understood` holds the parsed rows that a dry run shows, by role."""
        shown = understood.head(SAMPLE_ROWS).select(
            n for n in understood.columns if n in table.roles
        )
        return cls(
            columns={role: display_name(table.headers[at]) for role, at in table.roles.items()},
            ignored=[name for name, _ in table.spare_columns()],
            added=added,
            replaced=replaced,
            skipped=len(table) - added - replaced,
            bad=int(table.faults.bad.sum()),
            deleted=deleted,
            removed=removed,
            sample=shown.to_dicts() if table.options.dry_run else None,
        )

    def __str__(self) -> str:
        taken = (
            role if role == header else f"{role} ({header})"
            for role, header in self.columns.items()
        )
        lines = [f"Columns: {', '.join(taken)}"]
        if self.ignored:
            lines.append(f"Ignored: {', '.join(self.ignored)}")
        lines += [f"  {_as_understood(row)}" for row in self.sample or ()]
        lines.append(f"Rows: {self.added} added, {self.replaced} replaced, {self.skipped} skipped")
        if self.removed is not None:
            lines[-1] += f", {self.removed} removed"
        if self.bad:
            lines.append(f"Of those skipped, {self.bad} were bad")
        if self.deleted.rows:
            lines.append(str(self.deleted))
        if self.look_alikes:
            lines.append("These spellings look alike, but will not match each other:")
            lines += [f"  {group}" for group in self.look_alikes[:_SHOWN_GROUPS]]
        if (more := len(self.look_alikes) - _SHOWN_GROUPS) > 0:
            lines.append(f"  and {more:,} more groups, which --json lists")
        if self.sample is not None:
            lines.append("This was a dry run: nothing was stored")
        return "\n".join(lines)


def _as_understood(row: dict[str, Any]) -> str:
    row = row | {role: as_iso(row[role]) for role in ("date", "at") if row.get(role) is not None}
    cells = (f"{role}={json.dumps(value, ensure_ascii=False)}" for role, value in row.items())
    return ", ".join(cells)
