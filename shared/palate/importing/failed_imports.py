"""Each table's last import, if it failed, so that a night's failure does not go unseen."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TypedDict

from sqlalchemy import Connection

from palate import limits
from palate.database.connection import Database, Service
from palate.database.journal import read_metadata, record_metadata
from palate.errors import PalateError, Unavailable

TableName = Literal["ratings", "events", "photos", "items"]


class Failure(TypedDict):
    at: float
    cause: str


def failed_imports(connection: Connection, service: Service) -> dict[str, Failure]:
    """The time and cause of the failure, for each table whose last import failed."""
    return read_metadata(connection, "imports", service) or {}


def record_outcome(
    database: Database, service: Service, table: TableName, cause: str | None
) -> None:
    """Record why an import failed, or with None that nothing is wrong any more."""
    with database.read() as connection:
        if cause is None and table not in failed_imports(connection, service):
            return
    with database.write("imports") as write:
        failures = failed_imports(write.connection, service)
        failures.pop(table, None)
        if cause is not None:
            first_line = cause.partition("\n")[0][: limits.TEXT_LENGTH]
            failures[table] = Failure(at=time.time(), cause=first_line)
        record_metadata(write, service, failures, overwrite=True)


@contextmanager
def recording_outcome(database: Database, service: Service, table: TableName) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, PalateError | OSError) else repr(error)
        with suppress(Unavailable):  # the database may be what failed
            record_outcome(database, service, table, cause)
        raise
    record_outcome(database, service, table, None)
