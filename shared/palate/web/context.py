"""What one running service holds, and the background work that keeps it current."""

import asyncio
import math
import shutil
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Literal

import structlog
from starlette.requests import HTTPConnection, Request

from palate.errors import PalateError, Unavailable
from palate.experiments.assignment import Experiment
from palate.experiments.storage import running_experiment
from palate.importing.failed_imports import failed_imports
from palate.limits import MIB
from palate.replica.memory import settle_memory
from palate.replica.replica import Replica, Served
from palate.web.auth.keyring import Keyring
from palate.web.limits.executor import BoundedExecutor
from palate.web.limits.shares import Shares
from palate.web.polling import OnChange
from palate.web.server.metrics import Metrics
from palate.web.writes.writer import Writer

_SHEDDING_SHOWS_SECONDS = 5
_FAILED_WRITE_SHOWS_SECONDS = 30
_STOPPING_SECONDS = 2
_LEAST_FREE_BYTES = 4 * MIB

log = structlog.get_logger()


class Context(ABC, Generic[Served]):
    def __init__(self, replica: Replica[Served], auth: bool, provider: str = "cpu") -> None:
        self.replica = replica
        self.home = replica.home
        self.settings = settings = replica.home.settings
        self.auth = auth
        self.provider = provider
        self.keyring = Keyring(replica.home.database, settings.requests_per_second)
        self.metrics = Metrics(replica, self.unavailable)
        self.shares = Shares(settings.concurrent_requests)
        self.shed_at = -math.inf
        self.computing = BoundedExecutor("scoring", settings.threads, waiting=32, background=True)
        self.waiting = BoundedExecutor("storage", threads=8, waiting=128)
        self.write = Writer(replica)
        self.experiment: Experiment | None = None
        self.faults: dict[str, str] = {}
        # Each has a thread, so that a long import cannot delay a revocation.
        self.tasks: dict[str, Callable[[], Any]] = {
            "keys": OnChange(self.home, "keys", self.keyring.refresh),
            "experiments": OnChange(self.home, "experiments", self._follow_experiments),
            "imports": OnChange(self.home, "imports", self._follow_imports),
            "disk": self._check_disk,
            "database": replica.catch_up,
            "store": OnChange(self.home, "releases", self._follow_releases),
        }
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    @abstractmethod
    async def delete(self, request: Request, kind: Literal["user", "item"], ids: list[str]) -> None:
        """Delete all that this service holds of the users or items."""

    def unavailable(self) -> list[str]:
        """The names of the failing parts, with `capacity` or `writes` after a recent refusal."""
        now = time.monotonic()
        lately = {
            "capacity": now - self.shed_at < _SHEDDING_SHOWS_SECONDS,
            "writes": now - self.replica.write_failed_at < _FAILED_WRITE_SHOWS_SECONDS,
        }
        return sorted([*self.faults, *filter(lately.get, lately)])

    def check_fresh(self) -> None:
        """Raise if the replica is so stale that it may have missed a revoked key or a deletion."""
        lag = time.monotonic() - self.replica.synced_at
        if lag > self.settings.stale_seconds:
            raise Unavailable(f"the database has been out of reach for {lag:.0f} seconds")

    def start(self) -> None:
        for part in self.tasks:
            self._attend(part)
            thread = threading.Thread(None, self._keep_attending, part, [part], daemon=True)
            self._threads.append(thread)
            thread.start()

    async def stop(self) -> None:
        """Stop the background tasks, waiting only briefly for one that is stuck."""
        self._stopping.set()
        deadline = time.monotonic() + _STOPPING_SECONDS
        for thread in self._threads:
            await asyncio.to_thread(thread.join, max(0, deadline - time.monotonic()))

    def _follow_experiments(self) -> None:
        with self.home.database.read() as connection:
            self.experiment = running_experiment(connection, self.replica.service)

    def _follow_imports(self) -> None:
        with self.home.database.read() as connection:
            self.metrics.failed_imports = set(failed_imports(connection, self.replica.service))

    def _check_disk(self) -> None:
        """Raise if the disk of the temporary folder, or of a local database or store, is full."""
        for folder in filter(
            None, [tempfile.gettempdir(), self.home.database.folder, self.home.store.folder]
        ):
            if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
                raise Unavailable(f"the disk of {folder} is full")

    def _follow_releases(self) -> None:
        replica = self.replica
        version, refusal = replica.version, replica.refusal
        replica.follow_releases()
        if replica.refusal and replica.refusal != refusal:
            log.error("version refused", reason=replica.refusal)
        if replica.version != version:
            log.info("version in service", version=replica.version)
            settle_memory()

    def _keep_attending(self, part: str) -> None:
        while not self._stopping.wait(self.settings.poll_seconds):
            self._attend(part)

    def _attend(self, part: str) -> None:
        try:
            self.tasks[part]()
        except Exception as error:  # the thread must outlive any fault
            if part not in self.faults:
                expected = isinstance(error, PalateError)
                log.error("unavailable", part=part, reason=str(error), exc_info=not expected)
            self.faults[part] = str(error)
        else:
            if self.faults.pop(part, None):
                log.info("recovered", part=part)


def context_of(request: HTTPConnection) -> Context[Any]:
    context: Context[Any] = request.scope["context"]
    return context
