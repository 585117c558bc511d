"""A service's memory: the released model plus the changes since it was trained."""

import math
import threading
import time
from collections.abc import Callable
from typing import Generic, Protocol, Self, TypeVar

from sqlalchemy import Connection

from palate.database.connection import Service, Write
from palate.database.journal import (
    Changes,
    Position,
    changes_exceed,
    changes_since,
    read_position,
)
from palate.errors import Unavailable, UnusableModel
from palate.home import Home
from palate.registry.artifacts import Artifact, Manifest

# Users and items that a replica applies in a second or two.
_QUICK_CHANGES = 5_000


class Index(Protocol):
    """An immutable view of one model version and one database state, which requests read."""

    @property
    def manifest(self) -> Manifest: ...

    def updated(self, connection: Connection, changes: Changes) -> Self:
        """A new index, with the changed rows read again."""


Served = TypeVar("Served", bound=Index)


class Replica(Generic[Served]):
    def __init__(
        self,
        home: Home,
        service: Service,
        build: Callable[[Artifact, Connection], Served],
        warm: Callable[[Served], None],
        newest_format: int,
    ) -> None:
        self.home = home
        self.service = service
        self.index: Served | None = None
        self.position = Position(0, 0, 0)
        self.refusal: str | None = None
        self.synced_at = time.monotonic()
        self.write_failed_at = -math.inf
        self._build = build
        self._warm = warm
        self.releases = home.releases(service, newest_format)
        self._seen_release = 0
        self._applying = threading.Lock()

    @property
    def current(self) -> Served:
        """The index being served. A request reads it once, and so sees exactly one version."""
        index = self.index
        if index is None:
            advice = f"run `palate {self.service} train`"
            raise Unavailable(f"there is no model yet: {self.refusal or advice}")
        return index

    @property
    def version(self) -> str | None:
        return self.index.manifest.version if self.index else None

    def catch_up(self) -> None:
        # The lock is taken first, so that snapshots are applied in order.
        with self._applying:
            started = time.monotonic()
            with self.home.database.read() as connection:
                if self.index is None:
                    self.position = read_position(connection, self.service)
                else:
                    self.index, self.position = self._advance(self.index, self.position, connection)
            self.synced_at = started

    def is_far_behind(self, write: Write) -> bool:
        """Whether showing this write would have to wait for a large import to be applied."""
        if self.index is None:
            return False
        return changes_exceed(write.connection, self.service, self.position, _QUICK_CHANGES)

    def follow_releases(self) -> None:
        """Swap to the current release, or else to the nearest before it that loads."""
        numbers = self.releases.numbers(after=self._seen_release)
        if not numbers or self._is_being_restored():
            return
        refusal = None
        try:
            self.releases.get(numbers[-1])
        except UnusableModel as error:
            refusal = str(error)
        for release in self.releases.lineage():
            try:
                if self.version != release.version:
                    self.serve(release.version)
                break
            except UnusableModel as error:
                refusal = refusal or str(error)
        self._seen_release, self.refusal = numbers[-1], refusal

    def load(self, version: str) -> tuple[Served, Position]:
        """A version with the changes since it was trained, and the position that they reach."""
        artifact = self.releases.load(version)
        try:
            with self.home.database.read() as connection:
                now = read_position(connection, self.service)
                manifest = artifact.manifest
                if now.own < manifest.position or now.events < manifest.events_position:
                    raise UnusableModel(
                        f"version {version} is newer than the database; train again with --force"
                    )
                index = self._build(artifact, connection)
                # Building reads the items as they are now.
                trained = now._replace(own=manifest.position, events=manifest.events_position)
                index, position = self._advance(index, trained, connection)
            self._warm(index)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise UnusableModel(f"version {version} is damaged: {error!r}") from error
        return index, position

    def serve(self, version: str) -> Served:
        index, position = self.load(version)
        with self.home.database.read() as connection:  # the bulk, while writes can go on
            index, position = self._advance(index, position, connection)
        with self._applying, self.home.database.read() as connection:
            self.index, self.position = self._advance(index, position, connection)
            self.synced_at = time.monotonic()
        return index

    def snapshot(self) -> Served:
        """Load and return the index that a service would answer from now, for work outside one."""
        self.follow_releases()
        return self.current

    def _is_being_restored(self) -> bool:
        """Whether the database has no writes, as when a restore has copied only the releases."""
        with self.home.database.read() as connection:
            position = read_position(connection, self.service)
        return position.own == position.events == 0

    def _advance(
        self, index: Served, position: Position, connection: Connection
    ) -> tuple[Served, Position]:
        latest = read_position(connection, self.service)
        if latest != position:
            index = index.updated(connection, changes_since(connection, self.service, position))
        return index, latest
