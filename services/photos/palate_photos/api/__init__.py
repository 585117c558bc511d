"""The photos service's HTTP API."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from palate.home import REQUEST_LOCK_SECONDS, Home
from palate.web import catalogue
from palate.web.app import assemble_app
from palate_photos.api import dashboard, images, moderation, scoring, writing
from palate_photos.api.context import PhotosContext


def create_app(home: Home | None = None, auth: bool = True) -> FastAPI:
    """Build the photos service on `home`, or on the one that the `PALATE_*` variables name."""
    context = PhotosContext(home or Home.open(lock_seconds=REQUEST_LOCK_SECONDS), auth)
    routers = [
        scoring.readers,
        scoring.everyone,
        images.router,
        writing.writers,
        moderation.readers,
        moderation.writers,
        dashboard.everyone,
        dashboard.editors,
        dashboard.pages,
        catalogue.everyone,
        catalogue.writers,
    ]
    description = "The customer photo that best explains a restaurant."
    app = assemble_app(context, description, [scoring.busiest], routers)
    app.mount("/dashboard/static", StaticFiles(directory=dashboard.STATIC))
    return app
