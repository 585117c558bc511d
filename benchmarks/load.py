"""Steady load from wrk, and the servers of peers."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import httpx

from benchmarks.measuring import QUICK
from harness.installation import eventually, free_port

ROUNDS, SECONDS = (2, 1) if QUICK else (3, 2)
_DISTINCT_REQUESTS = 30_000


class Run(NamedTuple):
    """Times are in ms."""

    count: int
    rate: float
    p99: float
    slowest: float
    refused: int
    broken: int


def request_bytes(key, method, path, fields):
    """Fields go in the query of a GET, and otherwise in the body."""
    target, body = (
        (f"{path}?{urlencode(fields)}", "") if method == "GET" else (path, json.dumps(fields))
    )
    return (
        f"{method} {target} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


class Load:
    """`draw` gives a method, a path and fields. Each run goes on where the last one stopped."""

    def __init__(self, url, key, draw, distinct=_DISTINCT_REQUESTS):
        self._url, self._sent = url, 0
        self._requests = b"\0".join(request_bytes(key, *draw()) for _ in range(distinct))

    def run(self, seconds=SECONDS, connections=16, may_refuse=False):
        script = Path(__file__).with_name("load.lua")
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(self._requests)
            options = ["-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "30", "-s", script]
            command = ["wrk", *options, self._url, "--", file.name, str(self._sent)]
            run = Run(**json.loads(subprocess.check_output(command).splitlines()[-1]))
        assert may_refuse or not (run.refused or run.broken), run
        self._sent += run.count
        return run


def medians(loads):
    """Each load's median run. They take turns, after one run that is not counted."""
    for load in loads.values():
        load.run(1)
    rounds = [[load.run() for load in loads.values()] for _ in range(ROUNDS)]
    return dict(zip(loads, map(median_run, zip(*rounds, strict=True)), strict=True))


def median_run(runs):
    return Run._make(map(statistics.median, zip(*runs, strict=True)))


@contextmanager
def peer(module, **environment):
    """The address of a module's `app`, under uvicorn with no access log."""
    port = free_port()
    options = ["--port", str(port), "--no-access-log", "--log-level", "error"]
    command = [sys.executable, "-m", "uvicorn", f"{module}:app", *options]
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            eventually(lambda: httpx.get(f"http://127.0.0.1:{port}"), 600)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
