"""Deleting old views and clicks, a few at a time so that other writes go on."""

import time

from sqlalchemy import Connection, delete, select, tuple_

from palate.database.connection import Database
from palate.database.journal import read_metadata, record_metadata, touch
from palate.limits import DAY_SECONDS
from palate_criteria.storage.events import PASSING
from palate_criteria.storage.tables import events

# Well under the changes at which a replica makes writes wait for it.
EXPIRED_AT_ONCE = 1_000
# SQLite has no queue for its lock: a waiting writer only tries again, each tenth of a second.
_PAUSE_SECONDS = 0.25
_EXPIRED_UNTIL = "expired until"


def expire_events(database: Database, days: float) -> int:
    """Delete the views and clicks that arrived over `days` ago. Returns their number."""
    count = latest = expire_some(database, days)
    while latest == EXPIRED_AT_ONCE:
        time.sleep(_PAUSE_SECONDS)
        latest = expire_some(database, days)
        count += latest
    return count


def expire_some(database: Database, days: float) -> int:
    """Delete up to EXPIRED_AT_ONCE old views and clicks, in one write. Returns their number."""
    key = events.c.user_id, events.c.identity
    is_old = events.c.arrived_at < time.time() - days * DAY_SECONDS
    expired = select(*key).where(events.c.type.in_(PASSING), is_old)
    with database.read() as connection:
        if connection.execute(expired.limit(1)).first() is None:
            return 0
    statement = delete(events).where(tuple_(*key).in_(expired.limit(EXPIRED_AT_ONCE)))
    with database.write("events") as write:
        gone = write.connection.execute(statement.returning(events.c.user_id, events.c.date)).all()
        touch(write, "user", {user_id for user_id, _ in gone})
        latest = max([expired_until(write.connection), *(date for _, date in gone)])
        record_metadata(write, _EXPIRED_UNTIL, latest, overwrite=True)
    return len(gone)


def expired_until(connection: Connection) -> float:
    """The latest date of an event that has expired."""
    return float(read_metadata(connection, "events", _EXPIRED_UNTIL) or 0)
