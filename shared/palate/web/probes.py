"""Routes that need no key: whether the service is alive and ready, and its metrics."""

import time

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from palate.answers.probes import Health, Readiness
from palate.web.context import context_of
from palate.web.problems import PROBLEMS

router = APIRouter()


@router.get("/healthz")
async def health() -> Health:
    """The process is alive."""
    return Health(status="ok")


@router.get("/readyz", responses={status: PROBLEMS[status] for status in (422, 503)})
async def readiness(request: Request, or_untrained: bool = False) -> Readiness:
    """The service can score. `degraded` means that a part is failing, or an older version.

    With `or_untrained`, one that has never had a model passes too, since it can take writes.
    """
    context = context_of(request)
    replica = context.replica
    unavailable = context.unavailable()
    is_waiting = or_untrained and not (replica.index or replica.refusal or "store" in unavailable)
    version = "" if is_waiting else replica.current.manifest.version
    context.check_fresh()
    is_degraded = unavailable or replica.refusal
    return Readiness(
        status="degraded" if is_degraded else "untrained" if is_waiting else "ready",
        model_version=version,
        unavailable=unavailable,
        refused=replica.refusal,
        lag_seconds=round(time.monotonic() - replica.synced_at, 3),
        provider=context.provider,
    )


@router.get("/metrics", include_in_schema=False)
async def metrics(request: Request) -> Response:
    registry = context_of(request).metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
