"""The dashboard's calls to the criteria service."""

from typing import Any

import httpx
from fastapi import Request

from palate.errors import Unavailable


class CriteriaRelay:
    def __init__(self, url: str) -> None:
        self._http = httpx.AsyncClient(base_url=url, timeout=10, trust_env=False)

    async def get(self, request: Request, path: str, **query: str) -> Any:
        """The criteria service's JSON answer, or None for a 404.

        The caller's own key is passed on, so that the service applies its own rules.
        """
        passed = {b"x-request-id": request.scope["request_id"].encode()}
        if authorization := request.scope["fields"].get(b"authorization"):
            passed[b"authorization"] = authorization
        try:
            answer = await self._http.get(path, params=query, headers=passed)
            return None if answer.status_code == 404 else answer.raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            raise Unavailable("the criteria service is unavailable") from error

    async def close(self) -> None:
        await self._http.aclose()
