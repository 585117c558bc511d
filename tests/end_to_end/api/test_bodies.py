"""Stalled, slow and large bodies hold only their key's share, and only for a while."""

import select
import socket
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from harness.data import drawing
from harness.installation import bearer, eventually
from harness.load import score
from palate import limits

JSON, FORM = "application/json", "multipart/form-data; boundary=b"


@pytest.fixture(scope="module")
def installation(install_for_module):
    return install_for_module(with_town=True)


@pytest.fixture(scope="module")
def patient(installation):
    return installation.serve("photos", body_seconds=600)


@pytest.fixture(scope="module")
def hasty(installation):
    return installation.serve("criteria", body_seconds=0.5)


@pytest.fixture
def start():
    """Sends a request's head and the start of its body, and leaves the connection open."""
    with ExitStack() as stack:

        def send(server, key, path, kind, length, content=b""):
            connection = socket.create_connection(("127.0.0.1", server.port), 30)
            stack.enter_context(connection)
            head = f"POST {path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {key}\r\n"
            head += f"Content-Type: {kind}\r\nContent-Length: {length}\r\n\r\n"
            connection.sendall(head.encode() + content)
            return connection

        yield send


def statuses(connections):
    """Of the connections that have been answered so far."""
    answered = select.select(connections, [], [], 0)[0]
    return Counter(int(connection.recv(12, socket.MSG_PEEK)[9:]) for connection in answered)


@pytest.mark.parametrize(
    ("role", "path", "kind", "keys", "admitted"),
    [
        ("owner", "/v1/dashboard/trials", FORM, 1, 16),
        ("owner", "/v1/dashboard/trials", FORM, 20, 64),
        ("read", "/v1/explanations", JSON, 1, 128),
    ],
)
def test_stalled_bodies_leave_room_for_others(
    installation, patient, start, role, path, kind, keys, admitted
):
    made = [installation.key(role, *["place-1"] * (role == "owner")) for _ in range(keys)]
    for key in made:
        eventually(lambda key=key: patient.get("/v1/items", headers=bearer(key)).is_success)
    stalled = [start(patient, made[number % keys], path, kind, 999) for number in range(300)]
    eventually(lambda: statuses(stalled).total() == 300 - admitted, 20)
    assert score(patient, "photos").status_code == 200


@pytest.mark.parametrize("trickle", [b"", b" "])
@pytest.mark.parametrize("path", ["/v1/recommendations", "/v1/predictions"])
def test_a_body_that_stops_or_trickles_gets_408(installation, hasty, start, path, trickle):
    connection = start(hasty, installation.write_key, path, JSON, 9_999)
    for _ in range(200):
        if statuses([connection]):
            break
        connection.sendall(trickle)
        time.sleep(0.05)
    assert statuses([connection]) == {408: 1}


def test_large_bodies_share_a_budget_and_give_it_back(installation, patient, start):
    most = b" " * (limits.BODY_BYTES - 1)

    def flood(key):
        return [start(patient, key, "/v1/scores", JSON, len(most) + 1, most) for _ in range(4)]

    floods = [flood(installation.key("read")) for _ in range(3)]
    everything = [connection for connections in floods for connection in connections]
    # Which are refused depends on how their last parts interleave, but not how many can stay.
    eventually(lambda: statuses(everything).total() >= 8)
    assert statuses(floods[0])[429] >= 2
    assert statuses(everything).keys() == {429, 503}
    assert score(patient, "photos").status_code == 200
    for connection in everything:
        connection.close()
    eventually(lambda: patient.upload("guest", "place-1", drawing(0) + most).status_code == 201)


@pytest.mark.thorough
def test_a_client_that_never_reads_holds_no_place_and_shedding_shows(installation, start):
    server = installation.spawn("criteria", concurrent_requests=1, body_seconds=600)
    with socket.create_connection(("127.0.0.1", server.port)) as deaf:
        deaf.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: a\r\n\r\n" * 1_500)
        answered = None
        while answered != (answered := server.log.read_text().count("\n")):
            time.sleep(1)
        assert score(server, "criteria").status_code == 200

    def is_shedding():
        """Stalls anew each time, since a request that meets another for the one place is shed."""
        start(server, installation.write_key, "/v1/predictions", JSON, 99)
        time.sleep(0.2)
        return score(server, "criteria").status_code == 503

    eventually(is_shedding)
    ready = server.get("/readyz").json()
    assert (ready["status"], ready["unavailable"]) == ("degraded", ["capacity"])
