"""`--sync NAME`: a full export takes away the rows that it no longer has.

A table's `syncs` column has the names of the exports that hold each row. Any other write of a
rating clears it, so that the row then stays.
"""

import re
from collections.abc import Callable, Collection, Container
from dataclasses import dataclass
from itertools import product
from typing import Any

from sqlalchemy import Connection, Row, Table, bindparam, select, update

from palate.database.bulk import batched
from palate.errors import BadInput
from palate.files.table import Table as FileTable

Key = tuple[str, ...]

_MOST_REMOVED = 0.1


@dataclass(frozen=True)
class Sync:
    name: str
    force: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]{1,64}", self.name):
            raise BadInput("--sync takes a name of up to 64 letters, digits, dots and dashes")

    def check_whole(self, table: FileTable) -> None:
        """Refuse a file that may have been cut off, since it would take away all later rows."""
        if table.cut_off_at and not self.force:
            raise BadInput(
                f"{table.path}, row {table.cut_off_at}: the last row has too few cells, so the "
                "file may have been cut off. Nothing was imported; if it is whole, pass --force"
            )

    def held(self, connection: Connection, table: Table) -> set[Key]:
        """The keys of the stored rows that this export holds. Call before storing its new ones."""
        query = select(table.c.syncs, *table.primary_key).where(table.c.syncs.is_not(None))
        rows = connection.execute(query)
        return {tuple(key) for names, *key in rows if self.name in names.split()}

    def settle(
        self,
        connection: Connection,
        table: Table,
        held: Collection[Key],
        listed: Container[Key],
        is_from_file: Callable[[Row[Any]], bool],
        unread: Container[tuple[str | None, ...]],
    ) -> list[Key]:
        """Marks the file's rows once they are stored, and gives the keys of those to remove.

        `listed` has the file's keys. `unread` has the user and item of each row that was bad,
        whose stored rows stay. Where either could not be read, it could be any.
        """
        key_names, renamed, gone = table.primary_key.columns.keys(), [], []
        for row in connection.execute(select(table).execution_options(yield_per=10_000)):
            key = tuple(getattr(row, name) for name in key_names)
            names = set((row.syncs or "").split())
            if key in listed:
                if self.name not in names and is_from_file(row):
                    renamed.append((key, names | {self.name}))
            elif self.name in names and not _may_be_unread(row, unread):
                if others := names - {self.name}:
                    renamed.append((key, others))
                else:
                    gone.append(key)
        if len(gone) > _MOST_REMOVED * len(held) and not self.force:
            raise BadInput(
                f"--sync {self.name} would remove {len(gone):,} of its {len(held):,} rows, "
                "which is over a tenth. Nothing was imported; if the file is whole, pass --force"
            )
        statement = update(table).where(*(table.c[n] == bindparam(f"key_{n}") for n in key_names))
        for batch in batched(renamed):
            named = [
                {f"key_{n}": part for n, part in zip(key_names, key, strict=True)}
                | {"syncs": " ".join(sorted(names))}
                for key, names in batch
            ]
            connection.execute(statement, named)
        return gone


def _may_be_unread(row: Row[Any], unread: Container[tuple[str | None, ...]]) -> bool:
    return any(pair in unread for pair in product([row.user_id, None], [row.item_id, None]))
