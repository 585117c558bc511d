"""Opening SQLite or PostgreSQL, with snapshot reads and serialised writes."""

import fcntl
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    bindparam,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
    update,
)
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

from palate.database import postgres
from palate.database.tables import counters
from palate.errors import BadInput, Unavailable
from palate.locks import try_lock

Service = Literal["criteria", "photos"]
# Each has a counter of its own, so writes to one do not queue behind another's.
Journal = Literal[Service, "items", "events", "keys", "releases", "experiments", "imports"]

# The first with DROP COLUMN and RETURNING.
_OLDEST_SQLITE = (3, 35)

_ADVANCE = (
    update(counters)
    .where(counters.c.service == bindparam("journal"))
    .values(position=counters.c.position + 1)
    .returning(counters.c.position)
)


class Lock(Enum):
    """Advisory locks, which hold up no write. The values are PostgreSQL's keys."""

    MIGRATION = 0x70616C617465
    IMPORTS = auto()
    IMAGES = auto()


@dataclass(frozen=True)
class Write:
    """A transaction that holds its service's counter, so writes commit in `position` order."""

    connection: Connection
    service: Journal
    position: int

    def also(self, journal: Journal) -> "Write":
        """The same transaction, holding a second counter. A service's is always taken first."""
        return _advanced(self.connection, journal)


class Draft(NamedTuple):
    """A transaction that blocks no other write until `begin`, and may fill temporary tables."""

    connection: Connection
    begin: Callable[[], Write]


def _advanced(connection: Connection, journal: Journal) -> Write:
    position = connection.execute(_ADVANCE, {"journal": journal}).scalar_one()
    return Write(connection, journal, position)


class Database:
    def __init__(self, url: str | URL, lock_seconds: float, connections: int) -> None:
        try:
            address = make_url(url)
        except (exc.ArgumentError, ValueError):
            address = URL.create("unreadable")
        backend = address.get_backend_name()
        if backend not in ("sqlite", "postgres", "postgresql"):
            raise BadInput("PALATE_DATABASE_URL must start with postgresql:// or sqlite:///")
        self._lock_seconds = lock_seconds
        self.embedded = backend == "sqlite"
        self.folder = Path(address.database or "").parent if self.embedded else None
        if self.embedded:
            self.engine = _sqlite(address, lock_seconds)
        else:
            self.engine = postgres.postgres_engine(address, connections)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open a connection that reads from one consistent snapshot."""
        with self.connect() as connection:
            if self.embedded:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
                if self._lock_seconds > postgres.SILENT_SECONDS:  # a command's, which may be long
                    postgres.allow_idling(connection)
            yield connection

    @contextmanager
    def transaction(self, lock_seconds: float | None = None) -> Iterator[Connection]:
        with self._draft(lock_seconds) as connection:
            self._lock(connection)
            yield connection

    @contextmanager
    def write(
        self, service: Journal, lock_seconds: float | None = None, dry_run: bool = False
    ) -> Iterator[Write]:
        with self.draft(service, lock_seconds, dry_run) as draft:
            yield draft.begin()

    @contextmanager
    def draft(
        self, service: Journal, lock_seconds: float | None = None, dry_run: bool = False
    ) -> Iterator[Draft]:
        with self._draft(lock_seconds) as connection:

            def begin() -> Write:
                self._lock(connection)
                return _advanced(connection, service)

            yield Draft(connection, begin)
            if dry_run:
                connection.rollback()

    @contextmanager
    def _draft(self, lock_seconds: float | None) -> Iterator[Connection]:
        patience = self._lock_seconds if lock_seconds is None else lock_seconds
        milliseconds = max(1, int(patience * 1000))  # to PostgreSQL, 0 means for ever
        with self.connect() as connection:
            with ExitStack() as stack:
                if self.embedded:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {milliseconds}")
                else:
                    postgres.set_timeouts(connection, milliseconds)
                    if patience > postgres.SILENT_SECONDS:  # a command's, which may be long
                        postgres.end_silent_writers(self.engine)
                        stack.enter_context(postgres.heartbeat(connection))
                yield connection
            connection.commit()

    def _lock(self, connection: Connection) -> None:
        if self.embedded:
            # A read that turns into a write would fail at once, ignoring the timeout.
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    def position(self, journal: Journal) -> int:
        with self.connect() as connection:
            query = select(counters.c.position).where(counters.c.service == journal)
            position: int = connection.execute(query).scalar_one()
            return position

    @contextmanager
    def sharing(self, lock: Lock) -> Iterator[None]:
        """Holds `lock` along with others, until the block ends or the process dies."""
        if self.embedded:
            with self._lock_file(lock) as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                yield
        else:
            with self.connect() as connection, postgres.holding_locks(connection):
                connection.execute(select(func.pg_advisory_xact_lock_shared(lock.value)))
                yield

    @contextmanager
    def alone(self, lock: Lock) -> Iterator[bool]:
        """Try to hold `lock` exclusively until the block ends, and yield whether that succeeded."""
        if self.embedded:
            with self._lock_file(lock) as file:
                yield try_lock(file.fileno())
        else:
            with self.connect() as connection, postgres.holding_locks(connection):
                yield bool(connection.scalar(select(func.pg_try_advisory_xact_lock(lock.value))))

    def _lock_file(self, lock: Lock) -> BinaryIO:
        return Path(f"{self.engine.url.database}-{lock.name.lower()}").open("ab")

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Open a connection, and turn outages into `Unavailable`. SQLite begins no transaction."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            origin = getattr(error, "orig", error)
            answered = error if isinstance(error, exc.DBAPIError) and not self.embedded else None
            if answered and postgres.is_lock_timeout(answered):
                postgres.end_silent_writers(self.engine)
            elif answered and postgres.is_refusal(answered):
                self.engine.dispose()  # the others may be to a server that is no longer the primary
            elif not isinstance(
                error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError
            ):
                raise
            cause = str(origin).partition("\n")[0]
            raise Unavailable(f"the database is unavailable: {cause}") from error


def _sqlite(url: URL, lock_seconds: float) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Unavailable(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Palate needs 3.35 or later: "
            "use a Python that brings its own, such as uv's or conda's, or else PostgreSQL"
        )
    engine = create_engine(
        url, hide_parameters=True, connect_args={"timeout": lock_seconds, "isolation_level": None}
    )

    # Switching a new file to WAL ignores the busy timeout when two processes race.
    @event.listens_for(engine, "connect")
    @retry(
        retry=retry_if_exception_type(sqlite3.OperationalError),
        stop=stop_after_delay(2),
        wait=wait_random(0, 0.1),
        reraise=True,
    )
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;"
            "PRAGMA cache_size=-65536; PRAGMA journal_size_limit=67108864;"
        )

    return engine
