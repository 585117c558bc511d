"""A direct path to the busiest routes, for which FastAPI's layers cost more than the scoring.

It takes only small, valid requests. The rest go on to FastAPI, which words every complaint.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, get_type_hints
from urllib.parse import parse_qsl

import orjson
from fastapi import Request
from pydantic import BaseModel
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from palate.errors import PalateError
from palate.web.context import Context
from palate.web.limits.bodies import SMALL_BODY_BYTES, declared_length, next_part
from palate.web.problems import expected_problem
from palate.web.routes import KeyedRoute

_NO_BODY = {"type": "http.request", "body": b""}


class _Direct(NamedTuple):
    route: KeyedRoute
    fields: type[BaseModel]


class FastPath:
    """Middleware that answers small, valid requests to `routes` without going through FastAPI.

    Each route takes the request and one model: a GET's query, or else the body.
    """

    def __init__(self, app: ASGIApp, context: Context[Any], routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._shares = context.shares
        self._seconds = context.settings.body_seconds
        self._table = {}
        for route in routes:
            assert isinstance(route, KeyedRoute)
            _request, fields, _answer = get_type_hints(route.endpoint).values()
            for method in route.methods or ():
                self._table[method, route.path] = _Direct(route, fields)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        direct = self._table.get((scope.get("method", ""), scope.get("path", "")))
        length = declared_length(scope) if direct else None
        if direct is None or length is None or length > SMALL_BODY_BYTES:
            await self._app(scope, receive, send)
            return
        scope["route"], request = direct.route, Request(scope, receive)
        try:
            await direct.route.access.admit(request)
            message: Message = _NO_BODY
            if length:
                message = await next_part(self._shares, scope["key"], receive, self._seconds)
            fields = _parsed(direct.fields, scope, message)
            response = await direct.route.endpoint(request, fields) if fields else None
        except PalateError as error:
            response = expected_problem(error)
        if response:
            await response(scope, receive, send)
        else:
            await self._app(scope, _replaying(message, receive), send)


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
