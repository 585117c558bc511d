"""Group commit: requests of one kind that wait together share a transaction and its fsync."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from typing import Generic, TypeVar

from starlette.requests import Request

from palate.database.connection import Write
from palate.errors import PalateError, Unavailable
from palate.web.writes.writer import ABANDONED, MOST_WAITING, Deadline, Writer, waiting_for

Rows = TypeVar("Rows", bound=Sized)
Result = TypeVar("Result")

# A small write then never waits long for large ones behind it.
_MOST_ROWS = 5_000


@dataclass
class _Waiting(Generic[Rows, Result]):
    rows: Rows
    deadline: Deadline
    outcome: "asyncio.Future[Result]"

    def end(self, outcome: Result | Exception) -> None:
        if self.outcome.cancelled():
            return
        if isinstance(outcome, Exception):
            self.outcome.set_exception(outcome)
        else:
            self.outcome.set_result(outcome)


class GroupWriter(Generic[Rows, Result]):
    """A writer that commits several waiting requests' rows in one transaction.

    `store` takes those rows, and gives each request its result or its own error.
    """

    def __init__(
        self,
        writer: Writer,
        store: Callable[[Write, Sequence[Rows]], Sequence[Result | PalateError]],
    ) -> None:
        self._writer, self._store = writer, store
        self._queue: deque[_Waiting[Rows, Result]] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def __call__(self, request: Request, rows: Rows) -> Result:
        """Store the rows, returning once they are durable and this replica's answers show them."""
        if len(self._queue) >= MOST_WAITING:
            raise Unavailable("too much write work is waiting; try again shortly")
        with waiting_for(request) as deadline:
            outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
            self._queue.append(_Waiting(rows, deadline, outcome))
            if not self._draining or self._draining.done():
                self._draining = asyncio.create_task(self._drain())
            return await outcome

    async def _drain(self) -> None:
        while self._queue:
            await self._commit_next()

    async def _commit_next(self) -> None:
        """Commit the oldest waiting request, with as many of the next as fit.

        The others join only once the lock is held, so they keep their own deadlines if it never
        comes.
        """
        group = [self._queue.popleft()]
        gone: list[_Waiting[Rows, Result]] = []

        def change(write: Write) -> Sequence[Result | Exception]:
            room = _MOST_ROWS - len(group[0].rows)
            while self._queue and (room := room - len(self._queue[0].rows)) >= 0:
                waiting = self._queue.popleft()
                (gone if waiting.deadline.is_abandoned else group).append(waiting)
            return self._store(write, [waiting.rows for waiting in group])

        try:
            outcomes = await self._writer.commit(change, group[0].deadline)
        except Exception as error:  # each request reports it
            outcomes = [error] * len(group)
        for waiting, outcome in zip(group, outcomes, strict=True):
            waiting.end(outcome)
        for waiting in gone:
            waiting.end(Unavailable(ABANDONED))
