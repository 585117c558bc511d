"""A direct path to the busiest routes, for which FastAPI's layers cost more than the scoring.

It takes only small, valid requests. The rest go on to FastAPI, which words every complaint.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

import orjson
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from starlette.routing import BaseRoute
from starlette.types import Message, Receive, Scope, Send

from palate.errors import PalateError
from palate.web.problems import expected_problem, unexpected_problem

_BODY_BYTES = 16_384


@dataclass(frozen=True)
class Shortcut:
    """`endpoint` takes the request, and `fields` as parsed from a GET's query or the body."""

    route: BaseRoute
    fields: type[BaseModel]
    admit: Callable[[Request], Awaitable[None]]
    endpoint: Callable[[Request, Any], Awaitable[Response]]


class Shortcuts:
    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._table: dict[tuple[str, str], Shortcut] = app.state.shortcuts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        shortcut = self._table.get((scope.get("method", ""), scope.get("path", "")))
        if shortcut is None or not _is_small(scope):
            await self._app(scope, receive, send)
            return
        scope["route"], request = shortcut.route, Request(scope)
        try:
            await shortcut.admit(request)
            message: Message = await receive()
            fields = _parsed(shortcut.fields, scope, message)
            response = await shortcut.endpoint(request, fields) if fields else None
        except PalateError as error:
            response = expected_problem(error)
        except Exception:
            await unexpected_problem(request)(scope, receive, send)
            raise
        if response:
            await response(scope, receive, send)
        else:
            await self._app(scope, _replaying(message, receive), send)


def _is_small(scope: Scope) -> bool:
    fields = scope["fields"]
    length = int(fields.get(b"content-length", 0))
    return length <= _BODY_BYTES and b"transfer-encoding" not in fields


def _parsed(fields: type[BaseModel], scope: Scope, message: Message) -> BaseModel | None:
    try:
        if scope["method"] == "GET":
            query = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
            return fields.model_validate(dict(query))
        whole = message["type"] == "http.request" and not message.get("more_body")
        if whole and scope["fields"].get(b"content-type") == b"application/json":
            return fields.model_validate(orjson.loads(message["body"]))
    except ValueError:
        pass
    return None


def _replaying(first: Message, receive: Receive) -> Receive:
    waiting = [first]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
