"""Bringing the schema up to date. One that is ahead by additive revisions is left as it is."""

from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, text

from palate.database.bulk import upsert
from palate.database.connection import Database, Lock
from palate.database.tables import service_metadata
from palate.errors import BadInput

_MIGRATIONS = Path(__file__).with_name("migrations")
# Names the revision, and the oldest revision whose code can work with it.
_COMPATIBILITY = {"service": "database", "name": "compatibility"}


def migrate(database: Database) -> bool:
    """Upgrade the schema if it is behind, and return whether it is ahead of this Palate's."""
    known = [path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/[0-9]*.py")]
    with database.read() as connection:
        current = _current_revision(connection)
        if current and current not in known:
            query = select(service_metadata.c.value).filter_by(**_COMPATIBILITY)
            stated = connection.scalar(query) or {}
            if stated.get("revision") != current or stated.get("works_from") not in known:
                raise BadInput(f"the database has schema {current}, from a newer Palate: upgrade")
            return True
    if current != max(known):
        _upgrade(database)
    return False


def _current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _upgrade(database: Database) -> None:
    # Alembic is slow to load, and most commands find nothing for it to do.
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    newest_first = list(ScriptDirectory.from_config(config).walk_revisions())
    breaking = (script for script in newest_first if not script.module.additive)
    stated = {"revision": newest_first[0].revision, "works_from": next(breaking).revision}
    with database.transaction() as connection:
        if not database.embedded:
            connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATION.value)))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        upsert(connection, service_metadata, [_COMPATIBILITY | {"value": stated}])
