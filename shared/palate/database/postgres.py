"""What PostgreSQL needs: an engine that suits a pooler, its errors, and frozen writers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, exc, text

# A writer that says nothing for this long has frozen or vanished, and loses its locks.
SILENT_SECONDS = 40.0

_KEPT_CONNECTIONS = 4
_BEATS_A_SILENCE = 4
# Classes of SQLSTATE: an invalid transaction state, which a read-only server gives; no right.
_REFUSALS = ("25", "42501")
_LOCK_NOT_AVAILABLE = "55P03"
# The server's own timeout misses a writer that stops amid a batch of statements, or an answer.
_END_SILENT_WRITERS = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_locks USING (pid) "
    "WHERE relation = 'counters'::regclass AND mode = 'RowExclusiveLock' "
    "AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client' "
    "AND greatest(query_start, state_change) < now() - make_interval(secs => :seconds)"
)


def postgres_engine(url: URL, connections: int) -> Engine:
    kept = min(_KEPT_CONNECTIONS, connections)
    return create_engine(
        # Hosts add that option for other drivers.
        url.set(drivername="postgresql+psycopg").difference_update_query(["pgbouncer"]),
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=kept,
        max_overflow=connections - kept,
        pool_timeout=5,
        connect_args={
            "connect_timeout": 3,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 5,
            "client_encoding": "utf8",
            # Behind a pooler, the next transaction may meet another session.
            "prepare_threshold": None,
        },
    )


def set_timeouts(connection: Connection, lock_milliseconds: int) -> None:
    """Set the lock and idle timeouts, for this transaction only: a pooler shares sessions."""
    connection.exec_driver_sql(
        f"SET LOCAL lock_timeout = {lock_milliseconds};"
        f"SET LOCAL idle_in_transaction_session_timeout = {int(SILENT_SECONDS * 1000)}"
    )


def allow_idling(connection: Connection) -> None:
    """Lift, for this transaction, the limit that hosted servers put on a pause in one."""
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


@contextmanager
def holding_locks(connection: Connection) -> Iterator[None]:
    """A transaction that only holds advisory locks, while the work is done on other connections.

    A session's locks would need no transaction, but they do not survive a pooler. The heartbeat
    is for a pooler's or a proxy's own limit on idling.
    """
    allow_idling(connection)
    try:
        with heartbeat(connection):
            yield
    finally:
        with suppress(exc.DBAPIError):  # the work is done, and a lost connection holds no lock
            connection.rollback()


def copy_csv(connection: Connection, table_name: str, text: str) -> None:
    driver: Any = connection.connection.driver_connection
    statement = f"COPY {table_name} FROM STDIN (FORMAT csv)"
    try:
        with driver.cursor().copy(statement) as copy:
            copy.write(text)
    except driver.Error as error:
        raise exc.DBAPIError.instance(statement, None, error, driver.Error) from error


def is_refusal(error: exc.DBAPIError) -> bool:
    """Whether the server or its address is at fault, and not Palate's statement."""
    return error.statement is None or _state_of(error).startswith(_REFUSALS)


def is_lock_timeout(error: exc.DBAPIError) -> bool:
    return _state_of(error) == _LOCK_NOT_AVAILABLE


def _state_of(error: exc.DBAPIError) -> str:
    return getattr(error.orig, "sqlstate", None) or ""


def end_silent_writers(engine: Engine) -> None:
    with suppress(exc.SQLAlchemyError), engine.connect() as connection:
        connection.execute(_END_SILENT_WRITERS, {"seconds": SILENT_SECONDS})


@contextmanager
def heartbeat(connection: Connection) -> Iterator[None]:
    """Ping the server from a thread, so that a command busy computing is not taken for frozen."""
    driver: Any = connection.connection.driver_connection
    done = threading.Event()

    def beat() -> None:
        with suppress(driver.Error):
            while not done.wait(SILENT_SECONDS / _BEATS_A_SILENCE):
                driver.execute("SELECT 1")

    thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
