"""Both services as real processes: by `palate serve`, and by `uvicorn --factory`."""

import inspect
import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from harness.backends import program
from harness.data import drawing
from harness.installation import ROOT, bearer, eventually, free_port
from harness.load import SCORING
from palate.web.server.protocol import DecliningUpgrades


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    return installation, *installation.serve_both(processes=True)


def test_metrics_and_logs_name_routes_and_never_keys_or_users(world):
    installation, criteria, _ = world
    traced = {"X-Request-ID": "trace-1"}
    response = criteria.get("/v1/expectations?user_id=private-person", headers=traced)
    assert response.headers["x-request-id"] == "trace-1"
    metrics = criteria.get("/metrics").text
    for part in (
        'palate_request_seconds_count{route="GET /v1/expectations",status="200"}',
        'palate_answers_total{basis="fallback"}',
        f'palate_model_info{{version="{criteria.version()}"}} 1.0',
        "palate_model_age_seconds",
        "palate_database_lag_seconds",
    ):
        assert part in metrics
    log = criteria.log.read_text()
    assert '"request_id":"trace-1"' in log
    assert all(line.startswith("{") for line in log.splitlines())
    assert "private-person" not in log + metrics
    assert installation.write_key[-20:] not in log


def test_serving_loads_no_torch_even_after_uploads(world):
    *_, photos = world
    photos.upload("guest", "place-1", drawing(0)).raise_for_status()
    maps = Path(f"/proc/{photos.process.pid}/maps")
    if not maps.exists():
        pytest.skip("needs /proc")
    assert "onnxruntime" in maps.read_text()
    assert "libtorch" not in maps.read_text()
    assert photos.get("/readyz").json()["provider"] == "CPUExecutionProvider"


@pytest.mark.thorough
@pytest.mark.parametrize("service", SCORING)
def test_uvicorn_runs_the_factory(install, service):
    installation, port = install(with_town=True), free_port()
    command = [sys.executable, "-m", "uvicorn", "--factory", f"palate_{service}.api:create_app"]
    path, body = SCORING[service]
    url = f"http://127.0.0.1:{port}{path}"
    with subprocess.Popen(
        [*command, "--port", str(port)], env=installation.environment(), stdout=subprocess.PIPE
    ) as process:
        try:
            assert eventually(lambda: httpx.post(url, json=body), 240).status_code == 401
            answer = httpx.post(url, json=body, headers=bearer(installation.write_key))
            assert answer.json()["basis"] == "personal"
        finally:
            process.terminate()
        assert path not in process.communicate()[0].decode()  # uvicorn's own log of URLs


def test_javas_own_client_keeps_its_body(world):
    installation, criteria, photos = world
    rating = {"user_id": "java", "item_id": "place-1", "overall": 5}
    for method, url, body in (
        ("PUT", f"{criteria.url}/v1/ratings", {"ratings": [rating]}),
        ("POST", f"{photos.url}/v1/explanations", {"user_id": "java", "item_ids": ["place-1"]}),
    ):
        send = [program("java"), ROOT / "tests/fixtures/Send.java", installation.write_key]
        assert subprocess.check_output([*send, method, url, json.dumps(body)]) == b"200\n200\n"


def offering(server, protocol, connection="Upgrade"):
    body = '{"user_id": "diner-1"}'
    lines = [
        "POST /v1/recommendations HTTP/1.1",
        "Host: a",
        f"Authorization: {server.headers['authorization']}",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        f"Connection: {connection}",
        f"Upgrade: {protocol}",
    ]
    return "\r\n".join([*lines, "", body]).encode()


@pytest.mark.parametrize("protocol", ["h2c", "websocket"])
def test_bodies_that_arrive_with_offers_to_upgrade_are_kept(world, protocol):
    _, criteria, _ = world
    with socket.create_connection(("127.0.0.1", criteria.port), 60) as connection:
        last = offering(criteria, protocol, "Upgrade\r\nConnection: close")
        connection.sendall(2 * offering(criteria, protocol) + last)
        answers = connection.makefile("rb").read()
    assert answers.count(b"HTTP/1.1 ") == answers.count(b'"basis":"personal"') == 3


def test_the_protocol_uses_no_private_name_of_uvicorns():
    private = {name for name in dir(HttpToolsProtocol) if re.fullmatch("_[a-z].*", name)}
    assert private
    assert not private & set(re.findall(r"\w+", inspect.getsource(DecliningUpgrades)))


def test_a_head_is_sent_though_no_body_follows(world):
    for headers in ({}, {"Connection": "close"}):
        answer = world[2].head("/dashboard/static/index.html", headers=headers, timeout=10)
        assert (answer.status_code, answer.content) == (200, b"")


def test_links_follow_a_proxys_scheme(world):
    query = "/v1/rankings?user_id=diner-1&item_id=place-1"
    answer = world[2].get(query, headers={"X-Forwarded-Proto": "https"}).json()
    assert answer["photos"][0]["url"].startswith("https://")
