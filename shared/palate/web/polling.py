"""Background work that is due only once its journal has moved."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from palate.database.connection import Journal
from palate.errors import Unavailable
from palate.home import Home

# It also runs after so many polls, for a change that nobody announced or a try that failed.
_POLLS_BETWEEN_RUNS = 60


class OnChange:
    """A polled task that runs `work` when its journal has moved, and now and then regardless.

    After a failure, each poll raises it again until the next run.
    """

    def __init__(self, home: Home, journal: Journal, work: Callable[[], None]) -> None:
        self._database, self._journal, self._work = home.database, journal, work
        self._seconds = _POLLS_BETWEEN_RUNS * home.settings.poll_seconds
        self._position: int | None = None
        self._due_at = -math.inf
        self._failure: Exception | None = None

    def __call__(self) -> None:
        position = None  # an outage counts as a change, and so does its end
        with suppress(Unavailable):
            position = self._database.position(self._journal)
        if position != self._position or time.monotonic() >= self._due_at:
            self._position, self._failure = position, None
            try:
                self._work()
            except Exception as error:
                self._failure = error
            self._due_at = time.monotonic() + self._seconds
        if self._failure:
            raise self._failure.with_traceback(None)
