"""Leaving no deleted row in SQLite's files. PostgreSQL has no way to do the same."""

import time
from pathlib import Path

from sqlalchemy import Connection, exc, func, select

from palate.database.bulk import upsert
from palate.database.connection import Database
from palate.database.tables import deletions, service_metadata
from palate.errors import Unavailable

_SCRUBBED = "database", "scrubbed_up_to"
_PATIENCE_SECONDS = 60
# Writers wait during each try, so tries are brief, with pauses between.
_LOCK_MILLISECONDS = 200
_READ_SECONDS = 0.05
_PAUSE_SECONDS = 0.5


def scrub(database: Database) -> None:
    if database.embedded:
        with database.connect() as connection, database.connect() as other:
            connection.detach()  # its settings are not for the pool
            connection.exec_driver_sql("PRAGMA wal_autocheckpoint = 0")
            _rebuild_after_deletions(connection)
            # SQLite keeps the log beside the file that a link leads to.
            path = Path(database.engine.url.database or "").resolve()
            _empty_the_log(connection, other, Path(f"{path}-wal"))


def _rebuild_after_deletions(connection: Connection) -> None:
    """Run VACUUM if anything was deleted since the last scrub.

    `secure_delete` clears a row where it lies, but not the copies that page splits left.
    """
    service, name = _SCRUBBED
    latest = connection.scalar(select(func.max(deletions.c.deleted_at)))
    scrubbed = select(service_metadata.c.value).where(
        service_metadata.c.service == service, service_metadata.c.name == name
    )
    if latest != connection.scalar(scrubbed):
        connection.exec_driver_sql("VACUUM")
        upsert(connection, service_metadata, [{"service": service, "name": name, "value": latest}])


def _empty_the_log(connection: Connection, other: Connection, log: Path) -> None:
    """Copy the write-ahead log into the database, and make the next write cut it short.

    `wal_checkpoint(TRUNCATE)` would do both. But when it finds a writer at work it goes on without
    the write lock, and before SQLite 3.51.3 a checkpoint that races a writer can lose commits (the
    "WAL-reset bug" of sqlite.org/wal.html). So here each checkpoint runs under that lock.
    """
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_LOCK_MILLISECONDS}")
    connection.exec_driver_sql("PRAGMA journal_size_limit = 0")
    page_bytes = connection.exec_driver_sql("PRAGMA page_size").scalar_one()
    version = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if _take_write_lock(connection):
            _checkpoint(other)
            connection.exec_driver_sql("ROLLBACK")
        # Only a write that begins after a whole checkpoint starts the log again.
        if _take_write_lock(connection):
            connection.exec_driver_sql(f"PRAGMA user_version = {version}")
            connection.exec_driver_sql("COMMIT")
            if log.stat().st_size < 2 * page_bytes:  # it holds just the page of that write
                return
        time.sleep(_PAUSE_SECONDS)
    raise Unavailable(
        "deleted rows may remain in the write-ahead log, which an import, a training or a "
        "backup is using: run `palate prune` again afterwards"
    )


def _take_write_lock(connection: Connection) -> bool:
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    except exc.OperationalError as error:
        if getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            return False
        raise
    return True


def _checkpoint(connection: Connection) -> None:
    """Checkpoint the write-ahead log twice, pausing each time for readers to finish.

    Readers of older rows hold up the copying, and then readers of the log hold up its reuse.
    """
    for _ in range(2):
        connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
        time.sleep(_READ_SECONDS)
