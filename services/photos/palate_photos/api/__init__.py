"""The photos service's HTTP API."""

from fastapi import FastAPI

from palate.home import Home
from palate.web.app import add_probes, create_app
from palate.web.routes import Routes
from palate_photos.api.context import PhotosContext
from palate_photos.api.dashboard import add_dashboard
from palate_photos.api.images import add_image_route
from palate_photos.api.scoring import add_scoring_routes
from palate_photos.api.writing import add_writing_routes


def create_photos_app(home: Home, auth: bool = True) -> FastAPI:
    context = PhotosContext(home, auth)
    app = create_app(context, "The customer photo that best explains a restaurant.")
    routes = Routes(app, context)
    add_scoring_routes(routes, context)
    add_image_route(app, context)
    add_writing_routes(routes, context)
    add_dashboard(app, routes, context)
    add_probes(app, context)
    return app
