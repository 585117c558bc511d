"""No input gives a 500, an answer off the schema, or unbounded work."""

import asyncio
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from PIL import Image

from harness.data import drawing, encoded, stored_photos
from harness.installation import bearer
from palate import limits
from tests.photos.test_images import png_claiming

pytestmark = pytest.mark.thorough
JSON = {"Content-Type": "application/json"}
CHECKS = (
    "not_a_server_error,status_code_conformance,"
    "content_type_conformance,response_schema_conformance"
)


@pytest.fixture(scope="module")
def capped(install_for_module):
    """Both services, each allowed 512 MiB more than it holds once warm."""
    installation = install_for_module(with_town=True)
    criteria, photos = installation.serve_both(processes=True)
    photos.upload("warm", "place-1", drawing(0)).raise_for_status()
    criteria.rate("warm", "place-1", 5)
    for server in (criteria, photos) if sys.platform == "linux" else ():
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 512 * limits.MIB,) * 2)
    return installation, criteria, photos


@pytest.mark.parametrize("service", ["criteria", "photos"])
def test_schemathesis(install, backend, service):
    installation = install(backend, with_town=True)
    criteria = installation.spawn("criteria")
    server = (
        criteria
        if service == "criteria"
        else installation.spawn(service, criteria_url=criteria.url)
    )
    # Real ids some of the time, so that full answers are checked and not only refusals.
    known = {
        "user_id": "diner-1",
        "item_id": "place-2",
        "photo_id": min(stored_photos(installation)),
    }
    config = "".join(
        f'[dictionaries.{name}]\nvalues = ["{value}"]\n' for name, value in known.items()
    )
    config += "[parameters]\n" + "".join(
        f'"{place}.{name}" = {{ dictionary = "{name}", probability = 0.6 }}\n'
        for name in known
        for place in ("query", "body")
    )
    installation.write("schemathesis.toml", config)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["-H", f"Authorization: Bearer {installation.write_key}", "--checks", CHECKS]
    command += ["--seed", "1", "--max-examples", "20", "--suppress-health-check", "all"]
    for selection in (["--exclude-method", "DELETE"], ["--include-method", "DELETE"]):
        result = subprocess.run(
            [*command, "--phases", "fuzzing", *selection],
            cwd=installation.folder,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
    assert '"status":500' not in server.log.read_text()


@pytest.mark.parametrize(
    "body",
    [
        b'{"user_id": "a", "expectations": {"food": NaN}}',
        b'{"user_id": "a", "limit": 1e999}',
        b'{"user_id": "\\ud800"}',
        b'{"user_id": "a", "\\ud800": 1}',
        b'{"user_id": ' + b"9" * 5000 + b"}",
        b"\xff\xfe\x00",
        b"[" * 200_000,
        b"",
        b"{" + b",".join(b'"%d":1' % number for number in range(900_000)) + b"}",
    ],
    ids=lambda body: repr(body[:30]),
)
def test_odd_bodies_get_a_problem_document(capped, body):
    response = capped[1].post("/v1/recommendations", content=body, headers=JSON)
    assert (response.status_code, response.json()["status"]) == (422, 422)


def test_input_past_each_limit_is_refused_under_a_memory_cap(capped):
    _, criteria, photos = capped
    endless = (b" " * limits.MIB for _ in range(limits.BODY_BYTES // limits.MIB + 1))
    rating = {"user_id": "a", "item_id": "b", "overall": 1}
    crowded = b'{"user_id": "a", "item_ids": [' + b"{}," * (limits.BODY_BYTES // 3 - 20) + b"{}]}"
    refusals = [
        (
            413,
            criteria.post("/v1/predictions", content=b" " * (limits.BODY_BYTES + 1), headers=JSON),
        ),
        (413, criteria.post("/v1/predictions", content=endless, headers=JSON)),
        (413, criteria.post("/v1/predictions", content=crowded, headers=JSON)),
        (
            422,
            criteria.post(
                "/v1/predictions", json={"user_id": 1, "item_ids": [1] * (limits.SCORED_IDS + 1)}
            ),
        ),
        (422, criteria.put("/v1/ratings", json={"ratings": [rating] * (limits.WRITTEN_ROWS + 1)})),
        (
            422,
            criteria.get("/v1/recommendations", params={"user_id": "a" * (limits.ID_LENGTH + 1)}),
        ),
        (
            422,
            criteria.get(
                "/v1/recommendations", params={"user_id": "a", "limit": limits.RESULTS + 1}
            ),
        ),
        (
            422,
            photos.post(
                "/v1/group-rankings", json={"item_id": 1, "user_ids": [1] * (limits.LISTED_IDS + 1)}
            ),
        ),
        (413, photos.upload("a", "b", bytes(limits.IMAGE_BYTES + 1))),
        (413, photos.upload("a", "b", bytes(2 * limits.IMAGE_BYTES))),
        (413, photos.upload("a", "b", png_claiming(9_000, 9_000))),
        (413, photos.upload("a", "b", png_claiming(90_000, 90_000))),
    ]
    for status, response in refusals:
        assert (response.status_code, response.json()["status"]) == (status, status), response.text
    assert photos.upload("a", "b", encoded(Image.new("L", (12_000, 9_000)))).status_code == 201
    assert criteria.recommended("diner-1")


def test_a_key_past_its_rate_gets_429_and_others_do_not(capped):
    installation = capped[0]
    server, other = installation.spawn("criteria", requests_per_second=1), installation.key("read")
    refused = next(r for r in (server.get("/v1/items") for _ in range(50)) if r.status_code != 200)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert server.get("/v1/items", headers=bearer(other)).status_code == 200


def test_overload_is_shed_and_a_stop_lets_running_requests_finish(capped):
    server = capped[0].spawn("criteria", concurrent_requests=1)

    async def scenario():
        release = asyncio.Event()

        async def slow_body():
            yield b'{"user_id":'
            await release.wait()
            yield b'"a"}'

        async with httpx.AsyncClient(
            base_url=server.url, headers=server.headers, timeout=60
        ) as client:
            while True:  # until the slow request is the one that got in
                slow = asyncio.create_task(
                    client.post("/v1/recommendations", content=slow_body(), headers=JSON)
                )
                await asyncio.sleep(0.3)
                if (shed := await client.get("/v1/items")).status_code == 503:
                    break
                slow.cancel()
            assert shed.headers["retry-after"] == "1"
            assert (await client.get("/healthz")).status_code == 200
            server.process.terminate()
            await asyncio.sleep(0.3)
            release.set()
            assert (await slow).status_code == 200

    asyncio.run(asyncio.wait_for(scenario(), 60))
    server.process.wait(60)
    assert "Application shutdown complete" in server.log.read_text()
