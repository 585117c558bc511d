"""Statements over any number of rows, in batches that stay under the parameter limits."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from sqlalchemy import ColumnElement, Connection, Delete, Insert, Row, Select, Table, bindparam

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

DialectInsert: TypeAlias = "sqlite.Insert | postgresql.Insert"
Element = TypeVar("Element")
Filtered = TypeVar("Filtered", Select[*tuple[Any, ...]], Delete)

_BATCH = 10_000
# Building a statement costs more than running it, so the usual ones are kept.
_KEPT_STATEMENTS = 64

# All of a row, none of it, or these columns.
Overwrite = bool | tuple[str, ...]


def batched(elements: Iterable[Element], size: int = _BATCH) -> Iterator[list[Element]]:
    iterator = iter(elements)
    while batch := list(islice(iterator, size)):
        yield batch


def upsert(
    connection: Connection,
    table: Table,
    rows: Iterable[Mapping[str, Any]],
    overwrite: Overwrite = True,
) -> None:
    """Insert whole rows. If a key is taken, `overwrite` says what of that row is replaced."""
    statement = _upserting(connection.dialect.name, table, overwrite)
    for batch in batched(rows):
        connection.execute(statement, batch)


def insert_new(
    connection: Connection, table: Table, rows: list[dict[str, Any]], *columns: str
) -> Iterable[Row[*tuple[Any, ...]]]:
    """Insert the rows whose key is free, and give these columns of them."""
    return connection.execute(_inserting_new(connection.dialect.name, table, columns), rows)


def insert_into(dialect: str, table: Table) -> DialectInsert:
    """An INSERT with the dialect's ON CONFLICT clauses. Only that dialect is imported."""
    insert: DialectInsert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    return insert


def resolving_conflicts(insert: DialectInsert, overwrite: Overwrite) -> Insert:
    keys = insert.table.primary_key.columns.keys()  # type: ignore[attr-defined]
    others = {name: value for name, value in insert.excluded.items() if name not in keys}
    if isinstance(overwrite, tuple):
        others = {name: others[name] for name in overwrite}
    if overwrite and others:
        return insert.on_conflict_do_update(index_elements=keys, set_=others)
    return insert.on_conflict_do_nothing()


@cache
def _upserting(dialect: str, table: Table, overwrite: Overwrite) -> Insert:
    return resolving_conflicts(insert_into(dialect, table), overwrite)


@cache
def _inserting_new(dialect: str, table: Table, columns: tuple[str, ...]) -> Insert:
    return _upserting(dialect, table, False).returning(*(table.c[name] for name in columns))


@lru_cache(_KEPT_STATEMENTS)
def _among(statement: Filtered, column: ColumnElement[Any]) -> Filtered:
    return statement.where(column.in_(bindparam("among")))


def select_in(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    column: ColumnElement[Any],
    values: Iterable[Any] | None,
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The rows whose `column` is among `values`; all rows, streamed, where that is None."""
    if values is None:
        for rows in connection.execute(query.execution_options(yield_per=2_000)).partitions():
            yield from rows
        return
    for batch in batched(values):
        yield from connection.execute(_among(query, column), {"among": batch}).all()


def delete_in(
    connection: Connection, statement: Delete, column: ColumnElement[Any], values: Iterable[Any]
) -> None:
    for batch in batched(values):
        connection.execute(_among(statement, column), {"among": batch})
