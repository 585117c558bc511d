"""The database and the store behave alike on both backends."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from palate.database.bulk import upsert
from palate.database.journal import Position, changes_since, read_metadata, read_position, touch
from palate.database.keys import hash_key, read_keys
from palate.database.tables import metadata, service_metadata
from palate.errors import BadInput, NotFound
from palate.files.columns import ReadOptions
from palate.home import Home
from palate.items.importing import import_items
from palate.items.records import ensure_items, put_items, read_items, remove_items
from palate.settings import Settings
from palate.text import folded


@pytest.fixture(
    params=[
        "embedded",
        *(pytest.param(b, marks=pytest.mark.thorough) for b in ("networked", "pooled")),
    ]
)
def backend(request):
    return request.param


def test_migrations_build_the_declared_tables(empty):
    assert {"ratings", "photos"} <= set(metadata.tables)
    with empty.home.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_schema_is_refused(empty):
    with empty.home.database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BadInput, match="newer Palate"):
        Home.open(Settings(**empty.settings))


@pytest.mark.parametrize("additive", [True, False])
def test_a_newer_schema_is_accepted_if_it_only_adds(empty, additive):
    with empty.home.database.transaction() as connection:
        stated = read_metadata(connection, "database", "compatibility")
        later = {"revision": "9999", "works_from": stated["works_from"] if additive else "9999"}
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        connection.execute(text("CREATE TABLE later (name TEXT)"))
        upsert(
            connection,
            service_metadata,
            [{"service": "database", "name": "compatibility", "value": later}],
        )
    empty.run("keys", "list", fails=not additive)
    assert "newer Palate" in empty.run("backup", "backup", fails=True).stderr


def test_details_are_written_once_and_each_service_deletes_only_its_own(empty):
    database = empty.home.database

    def listed():
        with database.read() as connection:
            return [read_items(connection, service) for service in ("criteria", "photos")]

    with database.write("photos") as write:
        ensure_items(write, ["a"])
    with database.write("criteria") as write:
        put_items(write, {"a": {"name": "A"}, "b": {"name": "B"}})
    assert listed() == [{"a": {"name": "A"}, "b": {"name": "B"}}, {"a": {"name": "A"}}]
    with database.write("criteria") as write:
        remove_items(write, ["a", "b"])
        ensure_items(write, ["b"])
    assert listed() == [{"b": {}}, {"a": {"name": "A"}}]


def test_a_reader_sees_every_change_in_commit_order(empty):
    database = empty.home.database

    def write(number):
        with database.write("criteria") as change:
            touch(change, "user", [str(number)])

    seen, position = set(), 0
    with ThreadPoolExecutor(4) as pool:
        writes = pool.map(write, range(80))
        while position < 80:
            with database.read() as connection:
                seen |= changes_since(connection, "criteria", Position(position, 0, 0)).users
                position = read_position(connection, "criteria").own
            assert len(seen) == position
        list(writes)


def test_a_failed_write_leaves_nothing(empty):
    def fail():
        with empty.home.database.write("photos") as write:
            put_items(write, {"a": {"name": "A"}})
            raise BadInput("stopped")

    with pytest.raises(BadInput):
        fail()
    with empty.home.database.read() as connection:
        assert (read_items(connection, "photos"), read_position(connection, "photos").own) == (
            {},
            0,
        )


def test_an_item_keeps_the_fields_that_a_write_leaves_out(empty):
    for fields in ({"name": "'; DROP TABLE x", "city": "Gijón"}, {"hidden": True}):
        with empty.home.database.write("photos") as write:
            put_items(write, {"a": fields})
    with empty.home.database.read() as connection:
        assert read_items(connection, "photos") == {
            "a": {"name": "'; DROP TABLE x", "city": "Gijón", "hidden": True}
        }


def test_only_one_of_many_creators_wins(empty):
    store = empty.home.store
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda number: store.create("a/key", bytes([number])), range(8)))
    assert sum(won) == 1
    assert store.get("a/key") == bytes([won.index(True)])
    store.delete("a/key")
    store.delete("a/key")
    with pytest.raises(NotFound):
        store.get("a/key")


def test_keys_are_stored_hashed(empty):
    secret = empty.key("read")
    with empty.home.database.read() as connection:
        assert secret[-20:] not in str(connection.execute(text("SELECT * FROM api_keys")).all())
    assert read_keys(empty.home.database)[hash_key(secret)].role == "read"


def test_an_items_footer_is_no_item_and_cities_match_as_typed(empty):
    text = "item_id,name,city\na,A,New York\nb,B,new\u00a0york\nExported on Monday\n"
    database = empty.home.database
    import_items(database, "criteria", empty.write("items.csv", text), ReadOptions())
    with database.read() as connection:
        cities = {key: folded(i["city"]) for key, i in read_items(connection, "criteria").items()}
    assert cities == {"a": "new york", "b": "new york"}


def test_a_deleted_item_returns_from_a_file_only_when_asked(scratch):
    database = scratch.home.database
    with database.write("criteria") as write:
        remove_items(write, ["a"])
    path = scratch.write("items.csv", "item_id,name\na,Closed\nb,Open\n")
    report = import_items(database, "criteria", path, ReadOptions())
    assert (report.added, report.deleted.rows) == (1, 1)
    assert "1 added" in scratch.run("criteria", "import-items", path, "--restore-deleted").stdout


def test_an_old_sqlite_is_refused_by_name_before_any_migration(scratch, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr("sqlite3.sqlite_version", "3.34.1")
    error = scratch.run("status", fails=True).stderr
    assert "has SQLite 3.34.1, and Palate needs 3.35 or later" in error
    assert not (scratch.folder / "home/palate.db").exists()
