"""What both services say of themselves."""

from typing import Literal

from typing_extensions import TypedDict


class Health(TypedDict):
    status: Literal["ok"]


class Readiness(TypedDict):
    status: Literal["ready", "degraded", "untrained"]
    model_version: str
    unavailable: list[str]
    refused: str | None
    lag_seconds: float
    provider: str
