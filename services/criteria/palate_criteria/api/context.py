"""What the criteria service holds."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from fastapi import Request

from palate.database.journal import Side
from palate.home import Home
from palate.web.context import Context
from palate.web.writes.group_writer import GroupWriter
from palate.web.writes.writer import Writer
from palate_criteria.ingest.writes import store_events, store_ratings
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.serving.replica import criteria_replica
from palate_criteria.storage.expiry import EXPIRED_AT_ONCE, expire_some
from palate_criteria.storage.ratings import delete_all_of

Answer = TypeVar("Answer")

_SECONDS_BETWEEN_EXPIRIES = 60


class CriteriaContext(Context[CriteriaIndex]):
    def __init__(self, home: Home, auth: bool) -> None:
        super().__init__(criteria_replica(home), auth)
        self.write_ratings = GroupWriter(Writer(self.replica), store_ratings)
        self.write_events = GroupWriter(Writer(self.replica, "events"), store_events)
        self.tasks["expiry"] = self._expire
        self._expired_at = -math.inf

    def _expire(self) -> None:
        """Delete old views and clicks: one batch a poll, each applied before the next."""
        if time.monotonic() - self._expired_at < _SECONDS_BETWEEN_EXPIRIES:
            return
        if expire_some(self.home.database, self.settings.view_days) < EXPIRED_AT_ONCE:
            self._expired_at = time.monotonic()
        self.replica.catch_up()

    async def delete(self, request: Request, kind: Side, ids: list[str]) -> None:
        await self.write(request, partial(delete_all_of, side=kind, ids=ids))


def context_of(request: Request) -> CriteriaContext:
    context: CriteriaContext = request.scope["context"]
    return context


async def computed(request: Request, work: Callable[[], Answer], is_small: bool) -> Answer:
    """The result of `work`, run inline if small, or else in a thread so that others go on."""
    return work() if is_small else await context_of(request).computing.run(work)


def index_of(request: Request) -> CriteriaIndex:
    return context_of(request).replica.current
