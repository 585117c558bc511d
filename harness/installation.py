"""A real installation: its state, the `palate` command, and servers."""

import io
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import httpx
import uvicorn

from palate.database.keys import Role, create_key
from palate.home import REQUEST_LOCK_SECONDS, Home
from palate.settings import Settings
from palate_cli.main import run_command

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "palate_cli"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60):
    """The first true result. The deadline only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Server(httpx.Client):
    """A running service, and a client for it that holds a write key."""

    def __init__(self, installation, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        headers = bearer(installation.write_key)
        # Plain HTTP needs no certificates, and loading them is slow.
        super().__init__(
            base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False
        )
        installation.servers.append(self)

    def ask(self, method, path, /, **fields):
        """A call that must succeed. Fields go in the query of a GET, and otherwise in the body."""
        response = self.request(method, path, **{"params" if method == "GET" else "json": fields})
        assert response.is_success, response.text
        return response.json() if response.content else None

    def recommended(self, user_id, **fields):
        answer = self.ask("POST", "/v1/recommendations", user_id=user_id, **{"limit": 99} | fields)
        return [item["item_id"] for item in answer["items"]]

    def rate(self, user_id, item_id, overall, **criteria):
        rating = {"user_id": user_id, "item_id": item_id, "overall": overall, "criteria": criteria}
        return self.ask("PUT", "/v1/ratings", ratings=[rating])

    def upload(self, user_id, item_id, content, **fields):
        data = {"user_id": user_id, "item_id": item_id} | fields
        return self.post("/v1/photos", data=data, files={"file": content})

    def album(self, item_id, user_id="diner-1", **fields):
        fields = {"user_id": user_id, "item_id": item_id, "limit": 1000} | fields
        return self.ask("GET", "/v1/rankings", **fields)["photos"]

    def version(self):
        return self.get("/readyz").json().get("model_version")

    def await_version(self, version):
        eventually(lambda: self.version() == version)


class ThreadServer(Server):
    """Served by uvicorn on a thread of this process."""

    def __init__(self, installation, service, auth=True, **settings):
        self.home = Home.open(Settings(**installation.settings | settings), REQUEST_LOCK_SECONDS)
        self.app = import_module(f"palate_{service}.api").create_app(self.home, auth)
        listener = socket.create_server(("127.0.0.1", 0))
        super().__init__(installation, listener.getsockname()[1])
        config = uvicorn.Config(self.app, log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started or not self._thread.is_alive(), 240)
        assert self._server.started

    def stop(self):
        self.close()
        self._server.should_exit = True
        self._thread.join(60)
        self.home.database.engine.dispose()


class ProcessServer(Server):
    """Served by `palate SERVICE serve`, with its stderr in `log`."""

    def __init__(self, installation, service, *options, command=COMMAND, **settings):
        super().__init__(installation, free_port())
        self.log = installation.folder / f"{service}-{self.port}.log"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, service, "serve", "--port", str(self.port), *options],
                env=installation.environment(**settings),
                stderr=log,
            )
        eventually(lambda: self.process.poll() is not None or self.get("/healthz"), 240)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.close()
        self.process.terminate()
        return self.process.wait(60)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def _run_here(arguments, environment, folder):
    stdout, stderr, status = io.StringIO(), io.StringIO(), 0
    with (
        patch.dict(os.environ, environment),
        chdir(folder),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            run_command(arguments)
        except SystemExit as stop:
            status = stop.code
    return subprocess.CompletedProcess(arguments, status, stdout.getvalue(), stderr.getvalue())


class Installation:
    def __init__(self, folder, **settings):
        self.folder = folder
        usual = {
            "home": folder / "home",
            "poll_seconds": 0.05,
            "device": "cpu",
            "teacher_photos": 0,
        }
        self.settings = usual | settings
        self.servers = []
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def home(self):
        return Home.open(Settings(**self.settings))

    @cached_property
    def write_key(self):
        return self.key("write")

    def key(self, role, *item_ids):
        return create_key(self.home.database, Role(role), item_ids)

    def environment(self, **settings):
        chosen = (self.settings | settings).items()
        return os.environ | {
            f"PALATE_{name.upper()}": str(value) for name, value in chosen if value is not None
        }

    def run(self, *arguments, fails=False, command=None, **settings):
        """The `palate` command: in this process, unless another `command` is given."""
        arguments = [*map(str, arguments)]
        # torch keeps its thread count, and beside other work a second thread only spins.
        environment = self.environment(**{"threads": 1} | settings)
        if command:
            result = subprocess.run(
                [*command, *arguments],
                env=environment,
                cwd=self.folder,
                capture_output=True,
                text=True,
            )
        else:
            result = _run_here(arguments, environment, self.folder)
        assert bool(result.returncode) == fails, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def start(self, *arguments):
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=self.environment(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def serve(self, service, **settings):
        return ThreadServer(self, service, **settings)

    def spawn(self, service, *options, **settings):
        return ProcessServer(self, service, *options, **settings)

    def serve_both(self, processes=False, **settings):
        start = self.spawn if processes else self.serve
        criteria = start("criteria", **settings)
        return criteria, start("photos", criteria_url=criteria.url, **settings)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def close(self):
        for server in self.servers:
            server.stop()
        if "home" in vars(self):
            self.home.database.engine.dispose()
