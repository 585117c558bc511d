"""The criteria service's HTTP API."""

from fastapi import FastAPI

from palate.home import REQUEST_LOCK_SECONDS, Home
from palate.web import catalogue
from palate.web.app import assemble_app
from palate_criteria.api import lists, scoring, writing
from palate_criteria.api.context import CriteriaContext


def create_app(home: Home | None = None, auth: bool = True) -> FastAPI:
    """Build the service's app. With no `home`, open the one that `PALATE_*` variables name."""
    context = CriteriaContext(home or Home.open(lock_seconds=REQUEST_LOCK_SECONDS), auth)
    routers = [
        scoring.readers,
        scoring.everyone,
        writing.writers,
        catalogue.everyone,
        catalogue.writers,
    ]
    description = "Restaurants ranked from ratings and events."
    return assemble_app(context, description, [lists.busiest, writing.busiest], routers)
