"""Writes over HTTP: begun within five seconds and while the client still waits, or not at all."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.requests import Request
from starlette.types import Receive

from palate.database.connection import Journal, Write
from palate.errors import Unavailable
from palate.home import REQUEST_LOCK_SECONDS
from palate.replica.replica import Replica
from palate.web.limits.executor import BoundedExecutor

Result = TypeVar("Result")

ABANDONED = "the client has gone, so nothing was stored"
MOST_WAITING = 128

_RETRY_SECONDS = 0.1


class _Behind(Exception):
    """Raised to roll back a write, and retry it, while the replica is far behind the database."""


@dataclass
class Deadline:
    """Until when a write may begin, on the monotonic clock, and whether its client has left."""

    at: float
    is_abandoned: bool = False


@contextmanager
def waiting_for(request: Request) -> Iterator[Deadline]:
    deadline = Deadline(time.monotonic() + REQUEST_LOCK_SECONDS)
    watching = asyncio.create_task(_watch(request.receive, deadline))
    try:
        yield deadline
    finally:
        watching.cancel()


class Writer:
    def __init__(self, replica: Replica[Any], journal: Journal | None = None) -> None:
        self._journal = journal or replica.service
        self._replica = replica
        self._executor = BoundedExecutor("write", threads=2, waiting=MOST_WAITING)

    async def __call__(
        self,
        request: Request,
        change: Callable[[Write], Result],
        around: AbstractContextManager[None] | None = None,
    ) -> Result:
        """Commit `change`, returning once it is durable and this replica's answers show it.

        `around` is entered on the writing thread, outside the transaction.
        """
        with waiting_for(request) as deadline:
            return await self.commit(change, deadline, around)

    async def commit(
        self,
        change: Callable[[Write], Result],
        deadline: Deadline,
        around: AbstractContextManager[None] | None = None,
    ) -> Result:
        def commit() -> Result:
            with around or nullcontext():
                result = self._commit(change, deadline)
            self._replica.catch_up()
            return result

        try:
            result = await self._executor.run(commit)
        except Unavailable as error:
            if error.__cause__:  # the database or the store, and not the client or the queue
                self._replica.write_failed_at = time.monotonic()
            raise
        self._replica.write_failed_at = -math.inf
        return result

    def _commit(self, change: Callable[[Write], Result], deadline: Deadline) -> Result:
        replica = self._replica
        while (seconds := deadline.at - time.monotonic()) > 0:
            try:
                with replica.home.database.write(self._journal, seconds) as write:
                    if deadline.is_abandoned:
                        raise Unavailable(ABANDONED)
                    if replica.is_far_behind(write):
                        raise _Behind
                    return change(write)
            except _Behind:
                time.sleep(_RETRY_SECONDS)
        raise Unavailable("an import or other writes are ahead of this one; nothing was stored")


async def _watch(receive: Receive, deadline: Deadline) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    deadline.is_abandoned = True
