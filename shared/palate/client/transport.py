"""One call, its answer, and when to try it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import httpx
from tenacity import RetryCallState, retry_if_exception, stop_after_attempt, wait_random_exponential

from palate.errors import ServiceError

Service = Literal["criteria", "photos"]

CRITERIA_URL = "http://127.0.0.1:8002"
PHOTOS_URL = "http://127.0.0.1:8001"

_PASSING = {0, 429, 502, 503, 504}
_backoff = wait_random_exponential(multiplier=0.2, max=5)


@dataclass(frozen=True)
class Call:
    service: Service
    method: str
    path: str
    options: Mapping[str, Any] = field(default_factory=dict)
    gives_bytes: bool = False

    @classmethod
    def of(cls, service: Service, method: str, path: str, /, **fields: Any) -> "Call":
        """The fields that are not None go in the query of a GET, and otherwise in the body."""
        return cls(
            service, method, path, {"params" if method == "GET" else "json": given(**fields)}
        )

    def read(self, response: httpx.Response) -> Any:
        if self.gives_bytes and response.is_success:
            return response.content
        try:
            content = response.json() if response.content else None
        except ValueError:  # a proxy's page, not the service's answer
            status = 502 if response.is_success else response.status_code
            raise ServiceError(f"the {self.service} service sent no JSON", status) from None
        if not response.is_success:
            detail = content.get("detail") if isinstance(content, dict) else None
            raise ServiceError(detail or response.reason_phrase, response.status_code)
        return content

    def unreachable(self, error: httpx.RequestError) -> ServiceError:
        return ServiceError(f"the {self.service} service did not answer: {error!r}", 0)


def given(**fields: Any) -> dict[str, Any]:
    return {name: _plain(value) for name, value in fields.items() if value is not None}


def _plain(value: Any) -> Any:
    """JSON takes a list, but not every sequence."""
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else value


def connection_options(url: str, key: str | None, timeout: float) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
    return {"base_url": url, "headers": headers, "timeout": timeout}


def retry_options(retries: int) -> dict[str, Any]:
    """Every route is safe to repeat. The services' Retry-After is one second."""

    def wait(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        return _backoff(state) + (getattr(error, "status", 0) in (429, 503))

    return {
        "retry": retry_if_exception(lambda e: isinstance(e, ServiceError) and e.status in _PASSING),
        "stop": stop_after_attempt(1 + retries),
        "wait": wait,
        "reraise": True,
    }
