"""Emptying SQLite's write-ahead log beside other connections."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import event

from palate.database import scrubbing
from palate.database.scrubbing import scrub
from palate.errors import Unavailable

SECRET = "a deleted secret"


def connect(installation, timeout=60):
    path = installation.folder / "home/palate.db"
    return closing(sqlite3.connect(path, timeout, isolation_level=None))


def holds_secret(installation):
    return SECRET.encode() in (installation.folder / "home/palate.db-wal").read_bytes()


@pytest.fixture
def database(scratch):
    """Its log holds a row that has been deleted, a long way in."""
    with scratch.home.database.transaction() as connection:
        connection.exec_driver_sql("CREATE TABLE notes AS SELECT zeroblob(2000000) AS note")
    for statement in (f"INSERT INTO notes VALUES ('{SECRET}')", "DELETE FROM notes"):
        with scratch.home.database.transaction() as connection:
            connection.exec_driver_sql(statement)
    assert holds_secret(scratch)
    return scratch.home.database


def test_no_writer_can_start_beside_a_checkpoint(scratch, database):
    could_write = []

    @event.listens_for(database.engine, "before_cursor_execute")
    def try_to_write(connection, cursor, statement, *_):
        if "wal_checkpoint" in statement:
            with connect(scratch, timeout=0) as writer:
                try:
                    could_write.append(bool(writer.execute("BEGIN IMMEDIATE")))
                except sqlite3.OperationalError:
                    could_write.append(False)

    scrub(database)
    assert set(could_write) == {False}
    assert not holds_secret(scratch)


def test_the_log_is_emptied_beside_a_busy_writer_who_loses_nothing(scratch, database):
    started, done = threading.Event(), threading.Event()

    def write():
        written = 0
        with connect(scratch) as writer:
            while not done.wait(0.001):
                written += writer.execute("INSERT INTO notes VALUES ('kept')").rowcount
                started.set()
        return written

    with ThreadPoolExecutor(1) as pool:
        written = pool.submit(write)
        started.wait(60)
        try:
            scrub(database)
        finally:
            done.set()
    with connect(scratch) as reader:
        assert reader.execute("SELECT count(*) FROM notes").fetchone() == (written.result(),)
        assert reader.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert not holds_secret(scratch)


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"])
def test_a_long_transaction_is_reported_as_keeping_the_log(scratch, database, monkeypatch, begin):
    monkeypatch.setattr(scrubbing, "_PATIENCE_SECONDS", 0.1)
    with connect(scratch) as other:
        other.execute("INSERT INTO notes VALUES ('still only in the log')")
        other.execute(begin)
        other.execute("SELECT count(*) FROM notes").fetchall()
        with pytest.raises(Unavailable, match="may remain in the write-ahead log"):
            scrub(database)
