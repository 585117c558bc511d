"""Routers for /v1, whose routes check the key before the body, and the body against its limits."""

from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response, params
from fastapi.routing import APIRoute

from palate import limits
from palate.web.auth.access import Access, caller
from palate.web.context import context_of
from palate.web.limits.bodies import Body
from palate.web.problems import PROBLEMS

Endpoint = Callable[..., Awaitable[Any]]

_UPLOAD_BYTES = limits.IMAGE_BYTES + limits.MIB


def v1_router(access: params.Depends) -> APIRouter:
    """A router under /v1 that is guarded by `access`. Each of its endpoints must take `request`."""
    return APIRouter(
        prefix="/v1", dependencies=[access], responses=PROBLEMS, route_class=KeyedRoute
    )


class KeyedRoute(APIRoute):
    def __init__(self, path: str, endpoint: Endpoint, **options: Any) -> None:
        access = options["dependencies"][0].dependency
        assert isinstance(access, Access)
        self.access = access
        options["openapi_extra"] = {"x-roles": [role.value for role in access.roles]}
        super().__init__(path, _encoding(endpoint, options["status_code"] or 200), **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        is_upload = self.body_field and isinstance(self.body_field.field_info, params.Form)
        body_bytes = _UPLOAD_BYTES if is_upload else limits.BODY_BYTES

        async def guarded(request: Request) -> Response:
            await self.access.admit(request)
            with _within_shares(request, body_bytes) as body:
                return await handler(Request(request.scope, body))

        return guarded


def _encoding(endpoint: Endpoint, status: int) -> Endpoint:
    """Wrap an endpoint to encode its answer as JSON without validation; mypy checks its type."""

    @wraps(endpoint)
    async def encoded(request: Request, *given: Any, **named: Any) -> Response:
        answer = await endpoint(request, *given, **named)
        if answer is None or isinstance(answer, Response):
            return answer or Response(status_code=status)
        if "basis" in answer:
            context_of(request).metrics.answers[answer["basis"]].inc()
        return Response(orjson.dumps(answer), status, media_type="application/json")

    return encoded


@contextmanager
def _within_shares(request: Request, body_bytes: int) -> Iterator[Body]:
    key, context = caller(request), context_of(request)
    shares = context.shares
    body = Body(request.scope, request.receive, shares, body_bytes, context.settings.body_seconds)
    if key.is_owner:
        shares.owners_requests.take(key, 1)
    try:
        yield body
    finally:
        body.release()
        if key.is_owner:
            shares.owners_requests.give(key, 1)
