"""The outermost layer: request ids, shedding load, metrics and the access log."""

import asyncio
import itertools
import re
import secrets
import time

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from palate.settings import Settings
from palate.web.metrics import Metrics
from palate.web.problems import problem

_PLAIN_ID = re.compile(rb"[\w.-]{1,64}")
_NEVER_SHED = ("/healthz", "/readyz", "/metrics")


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics
        self._free = settings.concurrent_requests
        self._log = structlog.get_logger().bind() if settings.access_log else None
        self._ids = map(f"{secrets.token_hex(4)}-{{:x}}".format, itertools.count())
        self._overloaded = problem(503, "the service is overloaded; try again shortly")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500
        scope["fields"] = fields = dict(scope["headers"])
        given = fields.get(b"x-request-id")
        request_id = given.decode() if given and _PLAIN_ID.fullmatch(given) else next(self._ids)
        scope["request_id"] = request_id

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        self._free -= 1
        try:
            if self._free < 0 and scope["path"] not in _NEVER_SHED:
                await self._overloaded(scope, receive, send_marked)
            else:
                # Scoring never yields, so let every waiting request in to be counted first.
                await asyncio.sleep(0)
                await self._app(scope, receive, send_marked)
        finally:
            self._free += 1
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
