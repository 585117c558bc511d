"""The whole application around a service's routers."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import structlog
from fastapi import APIRouter, FastAPI
from threadpoolctl import threadpool_limits

from palate.replica.memory import fix_allocator_thresholds
from palate.web import probes
from palate.web.context import Context
from palate.web.documentation import add_documentation
from palate.web.fast_path import FastPath
from palate.web.middleware import RequestMiddleware
from palate.web.problems import add_problem_handlers
from palate.web.server.logs import log_as_json


def assemble_app(
    context: Context[Any],
    description: str,
    busiest: Sequence[APIRouter],
    others: Sequence[APIRouter],
) -> FastAPI:
    """Build a service's FastAPI application, with a fast path to the `busiest` routers.

    Middleware that is added later goes around Palate's own, and so sees every request.
    """

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        fix_allocator_thresholds()
        # Requests are the unit of parallel work; BLAS threads would only spin against them.
        with threadpool_limits(1):
            await asyncio.to_thread(context.start)
            yield
            await context.stop()

    if not structlog.is_configured():
        log_as_json()
    app = FastAPI(
        title=f"Palate {context.replica.service}",
        description=f"{description} The examples suit the town of `palate demo`.",
        version=version("palate"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # Its spans would hold queries, and so user ids; looking for a collector slows each request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.context = context
    add_problem_handlers(app)
    add_documentation(app)
    for router in (*busiest, *others, probes.router):
        app.include_router(router)
    routes = [route for router in busiest for route in router.routes]
    app.add_middleware(FastPath, context=context, routes=routes)
    app.add_middleware(RequestMiddleware, context=context)
    return app
