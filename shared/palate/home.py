"""One installation's state: its settings, database and store."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from sqlalchemy import URL

from palate.database.connection import Database, Service
from palate.database.journal import record_metadata
from palate.database.migrating import migrate
from palate.errors import Unavailable
from palate.registry.releases import Releases
from palate.registry.store import Store
from palate.settings import Settings

# A command can wait out another's long import; a request cannot.
COMMAND_LOCK_SECONDS = 1800
REQUEST_LOCK_SECONDS = 5


@dataclass(frozen=True)
class Home:
    settings: Settings
    database: Database
    store: Store
    schema_is_ahead: bool

    @classmethod
    def open(
        cls, settings: Settings | None = None, lock_seconds: float = COMMAND_LOCK_SECONDS
    ) -> Self:
        settings = settings or Settings()
        if not (settings.database_url and settings.store_url):
            settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        embedded = URL.create("sqlite", database=str(settings.home / "palate.db"))
        database = Database(
            settings.database_url or embedded, lock_seconds, settings.database_connections
        )
        is_ahead = migrate(database)
        store = Store(settings.store_url or str(settings.home / "store"))
        return cls(settings, database, store, is_ahead)

    def releases(self, service: Service, newest_format: float = math.inf) -> Releases:
        return Releases(
            self.store, service, newest_format, partial(self._announce_release, service)
        )

    def _announce_release(self, service: Service) -> None:
        """Tell replicas to look for a new release now, rather than at their next periodic check.

        It also notes that the service has had one, after which a listed item counts as new.
        """
        with suppress(Unavailable), self.database.write("releases", REQUEST_LOCK_SECONDS) as write:
            record_metadata(write, service, True)
