"""Every route in both OpenAPI documents, with each kind of key."""

from collections import Counter

import httpx
import pytest

from harness.data import drawing, stored_photos
from harness.installation import bearer, eventually

OPEN = {"/healthz", "/readyz", "/images"}
WRITES = {"PUT", "PATCH", "DELETE"}
OWNERS_WRITES = {"/v1/dashboard/reports", "/v1/dashboard/cover"}
LISTS_OWN_ITEMS = {"/v1/items", "/v1/dashboard/restaurants"}


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    counts = Counter(photo.item_id for photo in stored_photos(installation).values())
    (mine, _), (theirs, _) = counts.most_common(2)
    return installation, *installation.serve_both(), mine, theirs


def routes(world):
    for server in world[1:3]:
        for path, operations in httpx.get(f"{server.url}/openapi.json").json()["paths"].items():
            for verb in operations if path not in OPEN else ():
                yield server, verb.upper(), path


def call(server, verb, path, item_id, headers):
    """A request about `item_id` that is valid wherever an owner may call."""
    if path.endswith("/trials"):
        options = {"data": {"item_id": item_id}, "files": {"file": drawing(0)}}
    elif path in OWNERS_WRITES:
        link = httpx.URL(server.album(item_id, skip_low_rated=True, skip_unfit=True)[0]["url"])
        options = {"json": {"item_id": item_id, "photo_id": link.params["photo_id"]}}
    elif path.endswith("/links"):
        options = {"json": {"item_id": item_id, "photo_ids": []}}
    elif verb == "GET":
        options = {"params": {"item_id": item_id}}
    else:
        options = {"json": {"item_id": item_id, "group": "everyone"}}
    return httpx.request(verb, server.url + path, headers=headers, timeout=60, **options)


def test_no_key_a_wrong_key_and_a_revoked_key_get_401_everywhere(world):
    installation, criteria, photos, mine, _ = world
    revoked = installation.run("keys", "create", "--role", "write").stdout.strip()
    assert criteria.get("/v1/items", headers=bearer(revoked)).status_code == 200
    installation.run("keys", "revoke", revoked.split("_")[1])
    assert "revoked" in installation.run("keys", "list").stdout
    for server in (criteria, photos):
        eventually(lambda s=server: s.get("/v1/items", headers=bearer(revoked)).status_code == 401)
    walked = list(routes(world))
    assert len(walked) >= 27
    for route in walked:
        for headers in ({}, bearer("palate_wrong"), bearer(revoked)):
            assert call(*route, mine, headers).status_code == 401, route


def test_a_read_key_cannot_write_or_read_a_user_back(world):
    headers = bearer(world[0].key("read"))
    for server, verb, path in routes(world):
        writes = verb in WRITES or (verb, path) == ("POST", "/v1/photos")
        writes |= path in {"/v1/events", "/v1/users", "/v1/reports"} | OWNERS_WRITES
        writes |= path.startswith("/v1/photos/")
        assert (call(server, verb, path, world[3], headers).status_code == 403) == writes, path


def test_an_owner_reaches_only_their_own_items_and_no_user(world):
    installation, *_, mine, theirs = world
    headers, reached = bearer(installation.key("owner", mine)), set()
    for server, verb, path in routes(world):
        own, other = (call(server, verb, path, item_id, headers) for item_id in (mine, theirs))
        assert own.status_code in (200, 204, 403), own.text
        assert "diner-" not in own.text + other.text
        if own.is_success:
            reached.add(path)
        if verb == "GET" and path in LISTS_OWN_ITEMS:
            assert [item["item_id"] for item in other.json()["items"]] == [mine]
        else:
            assert other.status_code == 403, path
    dashboard = {f"/v1/dashboard/{name}" for name in ("photos", "expectations", "trials", "export")}
    dashboard |= OWNERS_WRITES | {"/v1/dashboard/album", "/v1/dashboard/links"}
    assert reached == {"/v1/group-rankings", "/v1/item-expectations"} | dashboard | LISTS_OWN_ITEMS


def test_an_owner_sees_no_hand_picked_group_and_none_under_five(world):
    installation, criteria, photos, *_ = world
    headers = bearer(installation.key("owner", "small"))

    def ask(**fields):
        return photos.post(
            "/v1/group-rankings", json={"item_id": "small"} | fields, headers=headers
        )

    for count in range(1, 6):
        photos.upload(f"guest-{count}", "small", drawing(count), rating=5).raise_for_status()
        criteria.rate(f"guest-{count}", "small", 5, food=5)
        page, gaps = (
            photos.get(f"/v1/dashboard/{part}?item_id=small", headers=headers).json()
            for part in ("photos", "expectations")
        )
        likers = page["overview"]["groups"][2]
        shown = (
            ask(group="likers").is_success,
            likers["size"],
            likers["photos"],
            gaps["expectations"]["criteria"],
        )
        assert [bool(part) for part in shown] == [count == 5] * 4
    assert ask(user_ids=[f"guest-{count}" for count in range(1, 6)]).status_code == 403


def test_no_auth_is_for_loopback_alone(world):
    installation = world[0]
    refused = installation.run("photos", "serve", "--no-auth", "--host", "0.0.0.0", fails=True)
    assert "only on loopback" in refused.stderr
    url = installation.serve("criteria", auth=False).url + "/v1/items"
    assert httpx.get(url).status_code == 200
    for headers in ({"Host": "elsewhere.test"}, {"Sec-Fetch-Site": "cross-site"}):
        assert httpx.get(url, headers=headers).status_code == 403
