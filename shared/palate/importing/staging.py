"""A file's rows in a temporary table, so that the lock is held only while they are merged."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import polars as pl
from sqlalchemy import (
    Column,
    Connection,
    Insert,
    MetaData,
    Table,
    Update,
    delete,
    select,
    true,
    update,
)

from palate.database import postgres
from palate.database.bulk import delete_in, insert_into, resolving_conflicts
from palate.progress import progress

_ROWS_A_STEP = 50_000
# SQLite is twice as quick with many rows in each statement.
_ROWS_A_STATEMENT = 100


class Staging:
    """A temporary table of rows for some `columns` of `table`. It ends with the transaction."""

    def __init__(self, connection: Connection, table: Table, columns: Iterable[str]) -> None:
        self._connection, self._table = connection, table
        self._names = list(columns)
        self._staged = Table(
            f"staged_{table.name}",
            MetaData(),
            *(Column(name, table.c[name].type) for name in self._names),
            prefixes=["TEMPORARY"],
            postgresql_on_commit="DROP",
        )
        if connection.dialect.name == "sqlite":  # there it lasts as long as the connection
            connection.detach()
        self._staged.create(connection)

    def add(self, rows: pl.DataFrame) -> None:
        """Load rows into the temporary table. They merge quickest if sorted by the table's key."""
        steps = list(rows.select(self._names).iter_slices(_ROWS_A_STEP))
        load = self._insert if self._connection.dialect.name == "sqlite" else self._copy
        for step in progress(steps, f"Preparing {self._table.name}", len(steps)):
            load(step)

    def drop(self, name: str, values: Iterable[Any]) -> None:
        delete_in(self._connection, delete(self._staged), self._staged.c[name], values)

    def merging(self, overwrite: bool = True) -> Insert:
        """The statement that upserts the staged rows. Columns that were not staged become NULL."""
        rows = select(self._staged).where(true())  # or SQLite takes ON CONFLICT for a join's
        insert = insert_into(self._connection.dialect.name, self._table)
        return resolving_conflicts(insert.from_select(self._names, rows), overwrite)

    def filling(self, name: str) -> Update:
        """The statement that gives stored rows their staged value of a column that they lack."""
        stored, staged = self._table.c, self._staged.c
        same_row = (key == staged[key.name] for key in self._table.primary_key)
        lacking = stored[name].is_(None) & staged[name].is_not(None)
        return update(self._table).where(*same_row, lacking).values({name: staged[name]})

    def _insert(self, rows: pl.DataFrame) -> None:
        columns = (column.to_list() for column in rows)
        cells = list(chain.from_iterable(zip(*columns, strict=True)))
        one, size = f"({', '.join('?' * rows.width)})", rows.width * _ROWS_A_STATEMENT
        for start in range(0, len(cells), size):
            part = tuple(cells[start : start + size])
            values = ", ".join([one] * (len(part) // rows.width))
            self._connection.exec_driver_sql(
                f"INSERT INTO {self._staged.name} VALUES {values}", part
            )

    def _copy(self, rows: pl.DataFrame) -> None:
        as_hex = (
            ("\\x" + column.bin.encode("hex")).alias(column.name)
            for column in rows.select(pl.col(pl.Binary))
        )
        # Quoted, so that no text is taken for NULL or for the end of the data.
        text = rows.with_columns(as_hex).write_csv(include_header=False, quote_style="non_numeric")
        postgres.copy_csv(self._connection, self._staged.name, text)
