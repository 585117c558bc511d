"""Waiting for a host that limits how often it may be asked."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

from palate.errors import BadInput

_LONGEST_PAUSE_SECONDS = 300
# A download gives up after this many pauses in which the host served nothing. Where the host
# names no time they last 1, 2, 4... seconds, which together outlast a limit by the minute.
_FRUITLESS_PAUSES = 6
# After this many downloads in a row have given up, the host is asked for no more.
_FAILURES_IN_A_ROW = 8


class Throttled(BadInput):
    """A host's temporary refusal. `seconds` is how long it asks to be left alone, if it says."""

    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self.seconds = seconds


def retry_seconds(retry_after: str) -> float | None:
    """The wait in a `Retry-After` header, which holds either seconds or a date (RFC 9110)."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(retry_after)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    return None


class Pacer:
    """Paces all downloads from one host, so that a refusal of one pauses them all."""

    def __init__(self) -> None:
        self._resumes_at = 0.0
        self._served = 0
        self._failures = 0
        self._last_cause = ""

    async def run(self, download: Callable[[], Awaitable[bytes]]) -> bytes:
        """Run a download, retrying for as long as the host serves others between its refusals."""
        fruitless, served = 0, self._served
        while True:
            await self._wait()
            try:
                content = await download()
            except Throttled as refusal:
                if served != self._served:
                    fruitless, served = 0, self._served
                self._pause(refusal, fruitless)
                fruitless += 1
            else:
                self._served += 1
                self._failures = 0
                return content

    async def _wait(self) -> None:
        if self._failures >= _FAILURES_IN_A_ROW:
            raise BadInput(self._last_cause)
        while (seconds := self._resumes_at - time.monotonic()) > 0:
            await asyncio.sleep(seconds)

    def _pause(self, refusal: Throttled, fruitless: int) -> None:
        seconds = refusal.seconds
        if seconds is None or seconds <= 0:
            seconds = 2.0**fruitless
        if seconds > _LONGEST_PAUSE_SECONDS:
            raise self._failure(f"{refusal}, and asks for a wait of {seconds:,.0f} seconds")
        if fruitless == _FRUITLESS_PAUSES:
            raise self._failure(f"{refusal} again and again")
        self._resumes_at = max(self._resumes_at, time.monotonic() + seconds)

    def _failure(self, cause: str) -> BadInput:
        self._failures += 1
        self._last_cause = f"{cause}: run the import again later, and it will fetch what is missing"
        return BadInput(self._last_cause)
