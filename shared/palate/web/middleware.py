"""Around every request: its id, shedding load, metrics and the access log."""

import asyncio
import itertools
import re
import secrets
import time
from typing import Any

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from palate.web.context import Context
from palate.web.problems import problem

_PLAIN_ID = re.compile(rb"[\w.-]{1,64}")
_NEVER_SHED = ("/healthz", "/readyz", "/metrics")


class RequestMiddleware:
    def __init__(self, app: ASGIApp, context: Context[Any]) -> None:
        settings = context.settings
        self._app = app
        self._context = context
        self._metrics = context.metrics
        self._free = settings.concurrent_requests
        self._log = structlog.get_logger().bind() if settings.access_log else None
        self._ids = map(f"{secrets.token_hex(4)}-{{:x}}".format, itertools.count())
        self._overloaded = problem(503, "the service is overloaded; try again shortly")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        scope["context"] = self._context
        scope["fields"] = fields = dict(scope["headers"])
        given = fields.get(b"x-request-id")
        request_id = given.decode() if given and _PLAIN_ID.fullmatch(given) else next(self._ids)
        scope["request_id"] = request_id

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                self._free += 1  # now, since sending waits for ever on a client that never reads
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        self._free -= 1
        try:
            if self._free < 0 and scope["path"] not in _NEVER_SHED:
                self._context.shed_at = time.monotonic()
                await self._overloaded(scope, receive, send_marked)
            else:
                # Scoring never yields, so let every waiting request in to be counted first.
                await asyncio.sleep(0)
                await self._app(scope, receive, send_marked)
        except Exception:
            if not status:
                await problem(500, f"see the log for request {request_id}")(
                    scope, receive, send_marked
                )
            raise
        finally:
            if not status:
                self._free += 1
                status = 500
            seconds = time.perf_counter() - started
            # The route's pattern, never the URL: queries hold user ids and signatures.
            route = scope.get("route")
            name = f"{scope['method']} {route.path}" if route and status != 405 else "other"
            self._metrics.observe(name, status, seconds)
            if self._log:
                self._log.info(
                    "request",
                    request_id=request_id,
                    route=name,
                    status=status,
                    ms=round(seconds * 1000, 2),
                    key_id=scope.get("key_id"),
                )
