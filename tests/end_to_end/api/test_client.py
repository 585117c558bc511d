import asyncio
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from inspect import Parameter, signature

import httpx
import pytest

import palate
from harness import blocking_client
from harness.data import drawing, stored_photos
from harness.installation import free_port
from palate import AsyncClient, Client, ServiceError
from palate.client.transport import Call


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    criteria, photos = installation.serve_both()
    return installation, {
        "key": installation.write_key,
        "criteria_url": criteria.url,
        "photos_url": photos.url,
    }


def test_the_public_names():
    assert palate.__all__ == [
        "AsyncClient",
        "Client",
        "Page",
        "PageItem",
        "PalateError",
        "ServiceError",
    ]
    sync, waiting = (
        {name for name in vars(kind) if name[0] != "_"} for kind in (Client, AsyncClient)
    )
    assert sync ^ waiting == {"close", "aclose"}


def test_the_blocking_client_is_current_and_every_method_is_documented():
    assert blocking_client.TARGET.read_text() == blocking_client.generate()
    for name, method in vars(Client).items():
        if not name.startswith("_"):
            kinds = {parameter.kind for parameter in signature(method).parameters.values()}
            assert method.__doc__, name
            assert not kinds & {Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD}, name


def test_a_page_has_criteria_and_well_rated_photos_from_either_client(world):
    installation, options = world

    async def awaited():
        async with AsyncClient(**options) as client:
            return await client.page("diner-1", limit=8)

    with Client(**options) as client:
        page = client.page("diner-1", limit=8)
    shown = [item["photo"]["photo_id"] for item in page["items"] if item["photo"]]
    assert (page["photos_available"], len(page["items"]), len(shown) > 4) == (True, 8, True)
    assert all(stored_photos(installation)[photo_id].rating >= 4 for photo_id in shown)
    assert [i["criteria"] for i in asyncio.run(awaited())["items"]] == [
        i["criteria"] for i in page["items"]
    ]


def test_every_route_has_a_method_and_deletions_reach_both_services(world, monkeypatch):
    called, read = set(), Call.read
    monkeypatch.setattr(
        Call, "read", lambda c, r: called.add((c.service, c.method, c.path)) or read(c, r)
    )
    with Client(**world[1]) as client:
        client.put_items([{"item_id": 7, "name": "Seven"}])
        assert (
            client.put_ratings(
                [{"user_id": 1, "item_id": i, "overall": 4} for i in (7, "place-1")]
            )["added"]
            == 2
        )
        first, second = (
            client.upload_photo(1, 7, drawing(n), rating=5)["photo_id"] for n in (1, 2)
        )
        client.delete_photo(second)
        client.delete_rating(1, "place-1")
        assert client.recommendations(2, item_ids=[7])["items"][0]["name"] == "Seven"
        assert (
            client.predictions(1, [7])["items"][0]["criteria"]
            == client.utilities(1, [7])["items"][0]["criteria"]
        )
        assert client.item_expectations(7)["name"] == "Seven"
        (photo,) = client.ranking(1, 7, skip_duplicates=True)["photos"]
        assert client.scores([(1, first)])["probabilities"] == [photo["probability"]]
        assert client.group_ranking(7, group="likers")["group_size"] == 1
        assert client.image(photo["url"]).startswith(b"\xff\xd8")
        assert client.photo_image(first) == client.image(photo["url"])
        assert client.update_photo(first, credit="Me") == client.photo(first)
        assert client.hidden_photos() == {"photos": []}
        client.dashboard_pin(7, first)
        assert client.dashboard_album(7, limit=1)["total"] == 1
        assert list(client.dashboard_links(7, [first])["urls"]) == [first]
        client.dashboard_report(7, first)
        client.dismiss_report(first)
        assert client.reports() == {"reports": []}
        assert client.dashboard_photos(7)["overview"]["photo_count"] == 1
        assert client.dashboard_expectations(7)["expectations"]["name"] == "Seven"
        assert client.dashboard_trial(7, drawing(3))["out_of"] == 2
        assert b"Seven" in client.dashboard_export(7)
        for service in ("criteria", "photos"):
            assert client.items(service)["items"][0] in client.dashboard_restaurants()["items"]
            assert (client.health(service)["status"], client.readiness(service)["status"]) == (
                "ok",
                "ready",
            )
        booking = {
            "user_id": 1,
            "item_id": 7,
            "type": "book",
            "date": datetime(2025, 1, 1, tzinfo=UTC),
        }
        assert client.post_events([booking, booking]) == {"added": 1, "skipped": 1}
        assert client.user_feedback(1)["events"][0]["date"] == "2025-01-01T00:00:00Z"
        assert client.user_photos(1)["photos"][0]["photo_id"] == first
        assert client.similar(7, limit=2)["method"] == "similar"
        client.delete_user(1)
        assert client.expectations(1)["basis"] == client.explanations(1, [7])["basis"] == "fallback"
        client.delete_item(7)
        assert client.predictions(1, range(7, 8))["unknown_items"] == ["7"]
        with pytest.raises(ServiceError, match="there is no item '7'") as caught:
            client.ranking(1, 7)
        assert caught.value.status == 404
    routes = {
        (service, verb.upper(), path)
        for service in ("criteria", "photos")
        for path, verbs in httpx.get(f"{world[1][f'{service}_url']}/openapi.json")
        .json()["paths"]
        .items()
        for verb in verbs
    }
    # The POST takes all that the GET does.
    assert routes - called == {
        ("criteria", "GET", f"/v1/{n}") for n in ("recommendations", "similar")
    }


def test_with_the_photos_service_down_the_list_still_comes_and_says_so(world):
    with Client(
        **world[1] | {"photos_url": f"http://127.0.0.1:{free_port()}"}, retries=0
    ) as client:
        page = client.page("diner-2", limit=3)
        assert [item["photo"] for item in page["items"]] == [None] * 3
        assert not page["photos_available"]
        assert "photos service did not answer" in page["photos_error"]
        with pytest.raises(ServiceError):
            client.delete_user("diner-2")
        assert client.expectations("diner-2")["basis"] == "fallback"


def test_only_passing_faults_are_retried():
    statuses = [502, 503, 204, 422, 204]

    class Scripted(BaseHTTPRequestHandler):
        def do_DELETE(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(statuses.pop(0))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with Client(photos_url=f"http://127.0.0.1:{server.server_port}") as client:
            client.delete_photo("a")
            with pytest.raises(ServiceError):
                client.delete_photo("a")
        server.shutdown()
    assert statuses == [204]
