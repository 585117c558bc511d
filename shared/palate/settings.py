"""Settings, read from `PALATE_*` environment variables."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from palate.limits import USUAL_REACH_KM

Device = Literal["auto", "cpu", "cuda"]


def usable_cores() -> int:
    """The cores that this process may use: a container's quota counts, not only the host."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PALATE_", env_ignore_empty=True, frozen=True)

    home: Path = Path(".palate")
    database_url: str | None = Field(default=None, repr=False)
    database_connections: Annotated[int, Field(ge=4)] = 10
    store_url: str | None = None
    device: Device = "auto"
    threads: PositiveInt = Field(default_factory=usable_cores)
    ray_address: str | None = None
    teacher_photos: NonNegativeInt | None = None
    teacher_folder: Path | None = None

    criteria_url: str = "http://127.0.0.1:8002"
    public_url: Annotated[str, AfterValidator(lambda url: url.rstrip("/"))] | None = None
    link_seconds: PositiveInt = 3600
    image_cache_seconds: NonNegativeInt = 0
    download_seconds: PositiveFloat = 60
    download_s3_region: str | None = None
    download_s3_endpoint: str | None = None
    download_s3_key_id: str = ""
    download_s3_secret: str = Field(default="", repr=False)
    download_s3_token: str | None = Field(default=None, repr=False)
    view_days: PositiveFloat = 90
    reach_km: Annotated[float, Field(ge=0, allow_inf_nan=False)] = USUAL_REACH_KM
    poll_seconds: PositiveFloat = 0.5
    stale_seconds: PositiveFloat = 900
    requests_per_second: PositiveInt = 20_000
    concurrent_requests: PositiveInt = 256
    body_seconds: PositiveFloat = 10
    access_log: bool = True

    def without_cluster(self) -> Self:
        """These settings without Ray, for small work or for files that only this machine has."""
        return self.model_copy(update={"ray_address": None})

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        """Make the path absolute, since cluster workers and child processes start elsewhere."""
        return home.expanduser().absolute()
