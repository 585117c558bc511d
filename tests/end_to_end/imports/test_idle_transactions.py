"""Hosted PostgreSQL ends a transaction that idles, and a command's may idle for hours."""

import time

import psycopg
import pytest
from sqlalchemy import text

from harness.data import stored_photos, write_vectors
from harness.installation import eventually
from palate_photos.ingest.importing import VectorColumn
from palate_photos.models.generated import generate_photos

pytestmark = pytest.mark.thorough

LIMIT_SECONDS = 0.5
END_LOCK_HOLDERS = (
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) "
    "WHERE locktype = 'advisory' AND datname = current_database()"
)


@pytest.fixture(params=["postgres", "pgbouncer"])
def hosted(request, scratch):
    url = scratch.settings["database_url"] = request.getfixturevalue(request.param).new_database()
    server, _, name = url.partition("?")[0].rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        limit = f"idle_in_transaction_session_timeout = '{LIMIT_SECONDS}s'"
        connection.execute(f"ALTER DATABASE {name} SET {limit}")
    return scratch


def import_pausing(installation, monkeypatch, pause, **expected):
    """An import that calls `pause` between storing its vectors and storing its rows."""
    extract = VectorColumn.extract

    def then_pause(self, rows):
        yield from extract(self, rows)
        pause()

    monkeypatch.setattr(VectorColumn, "extract", then_pause)
    path = write_vectors(installation.folder / "photos.parquet", generate_photos(10, 3, 30, 8))
    return installation.run("photos", "import", path, **expected)


def end_lock_holders(installation):
    def are_gone():
        with installation.home.database.read() as connection:
            return not connection.execute(text(END_LOCK_HOLDERS)).all()

    assert not are_gone()
    eventually(are_gone)


def test_a_long_import_keeps_its_lock(hosted, monkeypatch):
    def pause():
        time.sleep(2 * LIMIT_SECONDS)
        assert "an import is running" in hosted.run("prune").stdout

    assert "30 added" in import_pausing(hosted, monkeypatch, pause).stdout


def test_a_commands_snapshot_outlasts_the_limit(hosted):
    with hosted.home.database.read() as connection:
        connection.scalar(text("SELECT 1"))
        time.sleep(2 * LIMIT_SECONDS)
        assert connection.scalar(text("SHOW transaction_isolation")) == "repeatable read"


def test_an_import_that_loses_its_lock_but_no_vector_succeeds(hosted, monkeypatch):
    result = import_pausing(hosted, monkeypatch, lambda: end_lock_holders(hosted))
    assert "30 added" in result.stdout


def test_an_import_that_loses_its_vectors_stores_no_row(hosted, monkeypatch):
    def pause():
        end_lock_holders(hosted)
        assert "removed 30 unused" in hosted.run("prune").stdout

    assert "run the import again" in import_pausing(hosted, monkeypatch, pause, fails=True).stderr
    assert not stored_photos(hosted)
