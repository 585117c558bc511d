"""Receiving a request's body within its limits on size, time and memory."""

import asyncio
import time

from starlette.types import Message, Receive, Scope

from palate import limits
from palate.database.keys import Key
from palate.errors import TooLarge, TooSlow
from palate.web.limits.shares import Shares

# A body up to this size takes nothing from the memory pool, so scoring never waits for it.
SMALL_BODY_BYTES = 16_384

_SLOWEST_BYTES_A_SECOND = 32_000
# JSON is held as chunks, whole, and decoded; then each value becomes an object or two.
_JSON_COPIES = 4
_BYTES_A_VALUE = 200


def declared_length(scope: Scope) -> int | None:
    """The request's Content-Length, 0 if it has none, or None for a chunked body."""
    fields = scope["fields"]
    return None if b"transfer-encoding" in fields else int(fields.get(b"content-length", 0))


async def next_part(shares: Shares, key: Key, receive: Receive, seconds: float) -> Message:
    shares.awaited_bodies.take(key, 1)
    try:
        async with asyncio.timeout(seconds):
            return await receive()
    except TimeoutError:
        raise TooSlow("the body arrived too slowly") from None
    finally:
        shares.awaited_bodies.give(key, 1)


class Body:
    """An ASGI `receive` that enforces a body's limits. Call `release` to give its memory back."""

    def __init__(
        self, scope: Scope, receive: Receive, shares: Shares, limit: int, seconds: float
    ) -> None:
        self._receive = receive
        self._shares = shares
        self._key: Key = scope["key"]
        self._memory = shares.memory(self._key)
        self._limit = limit
        self._seconds = seconds
        self._started = time.monotonic()
        content_type = scope["fields"].get(b"content-type", b"").lower()
        self._is_upload = content_type.startswith(b"multipart/")
        self._size = self._values = self._held = 0
        length = declared_length(scope)
        self._finished = length == 0
        self._check_size(length or 0)

    async def __call__(self) -> Message:
        if self._finished:
            return await self._receive()
        # Never a pause of over `seconds`, nor a trickle that would last for ever.
        due = self._started + self._seconds + self._size / _SLOWEST_BYTES_A_SECOND
        seconds = min(self._seconds, due - time.monotonic())
        message = await next_part(self._shares, self._key, self._receive, seconds)
        self._finished = not message.get("more_body")
        self._count(message.get("body", b""))
        return message

    def release(self) -> None:
        self._memory.give(self._key, self._held)

    def _count(self, part: bytes) -> None:
        self._size += len(part)
        self._check_size(self._size)
        cost = self._size
        if not self._is_upload:
            self._values += part.count(b",") + part.count(b"[")
            if self._values > limits.BODY_VALUES:
                raise TooLarge(f"the body has over {limits.BODY_VALUES:,} values")
            cost = _JSON_COPIES * self._size + _BYTES_A_VALUE * self._values
        if self._size > SMALL_BODY_BYTES:
            cost = min(cost, self._memory.share)  # alone, any body within the limits gets in
            self._memory.take(self._key, cost - self._held)
            self._held = cost

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(f"the body is over the limit of {self._limit:,} bytes")
