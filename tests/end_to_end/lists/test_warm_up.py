"""No request waits for numba: a service compiles all that it will need before it serves."""

import sys
from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np
import pytest

from harness.data import drawing, republish
from harness.installation import bearer

pytestmark = pytest.mark.thorough

# Each kernel that is compiled, or loaded from the cache, leaves a line in the log.
NOTING_KERNELS = """
import sys
from numba.core.dispatcher import Dispatcher
from palate_cli.main import main
add_overload = Dispatcher.add_overload
def noted(self, compiled):
    print("kernel", self.__name__, compiled.signature, file=sys.stderr, flush=True)
    add_overload(self, compiled)
Dispatcher.add_overload = noted
main()
"""
PLACES = [f"place-{number}" for number in range(1, 25)]


def serve(installation, service):
    return installation.spawn(service, command=[sys.executable, "-c", NOTING_KERNELS])


def kernels(server):
    return [line for line in server.log.read_text().splitlines() if line.startswith("kernel")]


def test_criteria_with_a_pull_that_needs_the_swarm(install):
    installation = install(with_town=True)
    republish(installation, "criteria", lambda _: {"pem.anchor_l2": np.array(0.3)})
    criteria = serve(installation, "criteria")
    warm = kernels(criteria)
    for item_id in [*PLACES[:7], "opening"]:
        criteria.rate("newcomer", item_id, len(item_id) % 5 + 1, food=2)
        for user_id in ("newcomer", "diner-1", "stranger"):
            for item_ids in ([], PLACES[-1:], PLACES):
                asked = {"user_id": user_id, "item_ids": item_ids, "expectations": {"food": 4}}
                criteria.ask("POST", "/v1/utilities", **asked, method="pem")
                for method in ("blend", "most-liked", "mf", "pem"):
                    criteria.ask("POST", "/v1/recommendations", **asked, method=method)
    criteria.ask("POST", "/v1/events", events=[{"user_id": "a", "item_id": "x", "type": "save"}])
    for limit in (1, 10):
        criteria.ask("GET", "/v1/similar", item_id="place-1", user_id="a", limit=limit)
        for who in ({"history": [{"item_id": "place-1"}]}, {"user_ids": ["a", "diner-1"]}):
            criteria.ask("POST", "/v1/recommendations", **who, weights={"food": 2}, limit=limit)
    far = {"item_id": "far", "latitude": 10, "longitude": 10, "chain": "Far", "hours": "24/7"}
    criteria.ask("PUT", "/v1/items", items=[far])
    days = (datetime.now(UTC) - timedelta(days=day) for day in range(5))
    views = [{"user_id": "a", "item_id": "far", "type": "view", "date": str(day)} for day in days]
    criteria.ask("POST", "/v1/events", events=views)
    now = {"at": "2026-01-01T19:00Z", "filter": {"near": {"latitude": 51.5, "longitude": 0}}}
    for fields in ({}, now, {"include_rated": True}, {"filter": {"open": True}}):
        for variety in (None, 0, 1):
            criteria.ask("POST", "/v1/similar", item_id="far", variety=variety, **fields)
            for who, method in product(
                ({"user_id": "a"}, {"user_id": "diner-2"}, {"user_ids": ["a", "diner-1"]}, {}),
                ("blend", "trending", "new", "ease", "pemc"),
            ):
                criteria.ask(
                    "POST", "/v1/recommendations", **who, **fields, variety=variety, method=method
                )
    for key in (installation.write_key, installation.key("owner", "place-1")):
        criteria.get(
            "/v1/item-expectations?item_id=place-1", headers=bearer(key)
        ).raise_for_status()
    assert kernels(criteria) == warm != []


def test_photos(install):
    photos = serve(install(with_town=True), "photos")
    warm = kernels(photos)
    photos.upload("newcomer", "place-1", drawing(0)).raise_for_status()
    for user_id in ("newcomer", "diner-1", "stranger"):
        for method in ("taste", "elvis"):
            photos.ask("POST", "/v1/explanations", user_id=user_id, item_ids=PLACES, method=method)
            photos.album("place-1", user_id, method=method)
    photos.ask("GET", "/v1/dashboard/photos", item_id="place-1")
    assert kernels(photos) == warm != []
