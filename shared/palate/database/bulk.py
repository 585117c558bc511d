"""Statements over any number of rows, in batches that stay under the parameter limits."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Delete, Row, Select, Table
from sqlalchemy.dialects import postgresql, sqlite

Element = TypeVar("Element")

_BATCH = 10_000


def batched(elements: Iterable[Element], size: int = _BATCH) -> Iterator[list[Element]]:
    iterator = iter(elements)
    while batch := list(islice(iterator, size)):
        yield batch


def upsert(
    connection: Connection, table: Table, rows: Iterable[Mapping[str, Any]], overwrite: bool = True
) -> None:
    """Insert whole rows, by column name. One whose key is taken overwrites, or else is dropped."""
    keys = table.primary_key.columns.keys()
    insert = _insert(connection, table)
    others = {name: value for name, value in insert.excluded.items() if name not in keys}
    if overwrite and others:
        statement = insert.on_conflict_do_update(index_elements=keys, set_=others)
    else:
        statement = insert.on_conflict_do_nothing()
    for batch in batched(rows):
        connection.execute(statement, batch)


def insert_new(
    connection: Connection, table: Table, rows: list[dict[str, Any]], *columns: str
) -> Iterable[Row[*tuple[Any, ...]]]:
    """Insert the rows whose key is free, and give these columns of them."""
    statement = _insert(connection, table).on_conflict_do_nothing()
    return connection.execute(statement.returning(*(table.c[name] for name in columns)), rows)


def _insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def select_in(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    column: ColumnElement[Any],
    values: Iterable[Any] | None,
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The rows whose `column` is among `values`; all rows, streamed, where that is None."""
    if values is None:
        yield from connection.execute(query.execution_options(yield_per=2_000))
        return
    for batch in batched(values):
        yield from connection.execute(query.where(column.in_(batch)))


def delete_in(
    connection: Connection, statement: Delete, column: ColumnElement[Any], values: Iterable[Any]
) -> None:
    for batch in batched(values):
        connection.execute(statement.where(column.in_(batch)))
