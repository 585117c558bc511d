"""The factories' apps under `TestClient`, with a middleware of the user's own."""

import threading
from importlib import import_module

import pytest
from fastapi.testclient import TestClient

from harness.data import drawing
from harness.installation import bearer
from harness.load import without_links
from palate.web import fast_path
from palate_criteria.serving import lists

USER = {"user_id": "diner-1"}
FAST_ROUTES = [
    ("criteria", "GET", "/v1/recommendations", USER),
    ("criteria", "POST", "/v1/recommendations", USER),
    ("criteria", "GET", "/v1/similar", USER | {"item_id": "place-1"}),
    ("criteria", "POST", "/v1/similar", USER | {"item_id": "place-1"}),
    ("photos", "POST", "/v1/explanations", USER | {"item_ids": ["place-1", "nowhere"]}),
    ("photos", "GET", "/v1/rankings", USER | {"item_id": "place-1"}),
]


@pytest.fixture(scope="module")
def installation(install_for_module):
    return install_for_module(with_town=True)


@pytest.fixture(scope="module")
def clients(installation):
    def client(service):
        app = import_module(f"palate_{service}.api").create_app(installation.home)

        @app.middleware("http")
        async def mark(request, call_next):
            response = await call_next(request)
            response.headers["x-seen"] = "yes"
            return response

        return TestClient(app, headers=bearer(installation.write_key))

    with client("criteria") as criteria, client("photos") as photos:
        yield {"criteria": criteria, "photos": photos}


def send(client, verb, path, fields, **options):
    return client.request(verb, path, **{"params" if verb == "GET" else "json": fields}, **options)


def test_a_middleware_sees_every_request(clients):
    criteria, photos = clients.values()
    rating = USER | {"item_id": "place-1", "overall": 4}
    responses = [
        *(send(clients[service], *request) for service, *request in FAST_ROUTES),
        criteria.put("/v1/ratings", json={"ratings": [rating]}),
        photos.post("/v1/photos", data=USER | {"item_id": "x"}, files={"file": drawing(0)}),
        photos.get("/dashboard/static/dom.js"),
        criteria.get("/readyz"),
        criteria.get("/v1/recommendations", headers=bearer("palate_wrong")),
        criteria.get("/nowhere"),
    ]
    assert [response.status_code for response in responses] == [*[200] * 7, 201, 200, 200, 401, 404]
    assert all({"x-seen", "x-request-id"} <= set(response.headers) for response in responses)


def test_every_fast_route_is_listed_here():
    routers = {
        service: import_module(f"palate_{service}.api.{module}").busiest
        for service, module in (("criteria", "lists"), ("photos", "scoring"))
    }
    found = {
        (s, *route.methods, route.path) for s, router in routers.items() for route in router.routes
    }
    assert found == {route[:3] for route in FAST_ROUTES}


@pytest.mark.parametrize(("service", "verb", "path", "fields"), FAST_ROUTES)
def test_the_fast_path_answers_as_the_full_one_does(
    installation, monkeypatch, service, verb, path, fields
):
    server, owner = installation.serve(service), bearer(installation.key("owner", "place-1"))
    changes = [
        {},
        {"user_id": 7},
        {"user_id": ""},
        {"limit": 2},
        {"limit": 0},
        {"x": 1},
        {"item_id": "nowhere"},
        {"method": "elvis"},
        {"method": "pem+"},
    ]

    def answers_given():
        responses = [send(server, verb, path, fields | change) for change in changes]
        responses += [send(server, verb, path, fields, headers=h) for h in (owner, bearer("x"))]
        return [
            (r.status_code, r.headers["content-type"], without_links(r.json())) for r in responses
        ]

    parsed, parse = [], fast_path._parsed
    monkeypatch.setattr(
        fast_path, "_parsed", lambda *given: parsed.append(parse(*given)) or parsed[-1]
    )
    fast = answers_given()
    assert parsed[0] is not None
    monkeypatch.setattr(fast_path, "SMALL_BODY_BYTES", -1)
    assert answers_given() == fast
    assert {200, 401, 403, 422} <= {status for status, *_ in fast}


def test_a_fault_is_a_problem_document_that_names_the_request(installation, monkeypatch):
    monkeypatch.setattr(lists, "for_user", None)
    response = installation.serve("criteria").get("/v1/recommendations", params=USER)
    assert response.status_code == 500
    assert response.headers["x-request-id"] in response.json()["detail"]


def test_the_schema_says_which_routes_need_a_key(clients):
    for client in clients.values():
        schema = client.get("/openapi.json").json()
        assert schema["components"]["securitySchemes"] == {
            "key": {"type": "http", "scheme": "bearer"}
        }
        for path, operations in schema["paths"].items():
            for operation in operations.values():
                assert (operation.get("security") == [{"key": []}]) == path.startswith("/v1/")


def test_a_stopped_service_leaves_no_thread_polling(installation):
    before = set(threading.enumerate())
    server = installation.serve("criteria")
    polling = [
        thread for thread in set(threading.enumerate()) - before if thread.name == "database"
    ]
    server.stop()
    assert [thread.is_alive() for thread in polling] == [False]
