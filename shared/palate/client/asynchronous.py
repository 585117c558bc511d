"""The asyncio client."""

from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, Unpack

import httpx
from tenacity import AsyncRetrying

from palate.client import calls
from palate.client.page import Page, join, photos_call
from palate.client.transport import (
    CRITERIA_URL,
    PHOTOS_URL,
    Call,
    Result,
    connection_options,
    retry_options,
)
from palate.errors import ServiceError

Arguments = ParamSpec("Arguments")


def _method(
    build: Callable[Arguments, Call[Result]],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, Result]]:
    async def method(
        self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await self._persist(build(*args, **kwargs))

    method.__doc__ = build.__doc__
    return method


def _on_both(
    build: Callable[Arguments, list[Call[Any]]],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, None]]:
    async def method(
        self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> None:
        """Tries both services even if one fails, and then raises: call it again."""
        failures = []
        for call in build(*args, **kwargs):
            try:
                await self._persist(call)
            except ServiceError as error:
                failures.append(error)
        if failures:
            raise failures[0]

    return method


class AsyncClient:
    """Holds a read or write key, so it belongs on a server. Failures raise `ServiceError`."""

    def __init__(
        self,
        key: str | None = None,
        *,
        criteria_url: str = CRITERIA_URL,
        photos_url: str = PHOTOS_URL,
        timeout: float = 10,
        retries: int = 2,
    ) -> None:
        self._retries = retries
        self._http = {
            service: httpx.AsyncClient(**connection_options(url, key, timeout))
            for service, url in (("criteria", criteria_url), ("photos", photos_url))
        }

    predictions = _method(calls.predictions)
    utilities = _method(calls.utilities)
    recommendations = _method(calls.recommendations)
    expectations = _method(calls.expectations)
    item_expectations = _method(calls.item_expectations)
    put_ratings = _method(calls.put_ratings)
    delete_rating = _method(calls.delete_rating)
    scores = _method(calls.scores)
    ranking = _method(calls.ranking)
    explanations = _method(calls.explanations)
    group_ranking = _method(calls.group_ranking)
    upload_photo = _method(calls.upload_photo)
    delete_photo = _method(calls.delete_photo)
    put_items = _on_both(calls.put_items)
    delete_user = _on_both(calls.delete_user)
    delete_item = _on_both(calls.delete_item)

    async def page(
        self,
        user_id: calls.Id,
        *,
        skip_low_rated: bool = True,
        photos_timeout: float = 2,
        **choice: Unpack[calls.Choice],
    ) -> Page:
        """Recommendations with their photos. Those get one short try; the list always comes."""
        listed = await self.recommendations(user_id, **choice)
        try:
            call = photos_call(user_id, listed, skip_low_rated, photos_timeout)
            return join(listed, await self._attempt(call))
        except ServiceError as error:
            return join(listed, error)

    async def aclose(self) -> None:
        for http in self._http.values():
            await http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _persist(self, call: Call[Result]) -> Result:
        result: Result = await AsyncRetrying(**retry_options(self._retries))(self._attempt, call)
        return result

    async def _attempt(self, call: Call[Result]) -> Result:
        http = self._http[call.service]
        try:
            return call.read(await http.request(call.method, call.path, **call.options))
        except httpx.RequestError as error:
            raise call.unreachable(error) from error
