"""Starting and stopping the demo's servers."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import httpx
import orjson
import uvicorn

from palate import AsyncClient
from palate.database.keys import Role, create_key
from palate.errors import BadInput, Unavailable
from palate.home import Home
from palate.progress import say
from palate_cli.demo.frontend import create_frontend
from palate_cli.demo.preparing import showcase

_HOST = "127.0.0.1"
_USES = {
    Role.READ: "(lists and scores)",
    Role.WRITE: "(every example; the API links use it)",
    Role.OWNER: "(only what the dashboard does)",
}


class Ports(NamedTuple):
    frontend: int
    photos: int
    criteria: int

    def check_free(self) -> None:
        for name, port in self._asdict().items():
            try:
                socket.create_server((_HOST, port)).close()
            except OSError as error:
                raise BadInput(
                    f"port {port} is in use; choose another with --{name}-port"
                ) from error


def run(home: Home, ports: Ports, generated: bool) -> None:
    frontend, photos, criteria = (f"http://{_HOST}:{port}" for port in ports)
    shown = showcase(home)
    keys = {role: create_key(home.database, role) for role in (Role.READ, Role.WRITE)}
    keys[Role.OWNER] = create_key(home.database, Role.OWNER, shown.item_ids)
    client = AsyncClient(keys[Role.WRITE], criteria_url=criteria, photos_url=photos)
    user_id, item_id = shown.user_ids[0], shown.item_ids[0]
    if shown.schema:
        request = [
            str(
                httpx.URL(f"{criteria}/v1/recommendations", params={"user_id": user_id, "limit": 3})
            )
        ]
    else:
        body = orjson.dumps({"user_id": user_id, "item_ids": [item_id]}).decode()
        request = ["-H", "Content-Type: application/json", "-d", body, f"{photos}/v1/explanations"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        started = {
            url: stack.enter_context(_service(home, name, port, criteria))
            for name, port, url in (
                ("criteria", ports.criteria, criteria),
                ("photos", ports.photos, photos),
            )
        }
        for url, process in started.items():
            _wait_until_up(url, process, home)
        lines = [
            "Palate is running on a generated town." if generated else "Palate is running.",
            f"  Diner's view       {frontend}/",
            f"  Owner's dashboard  {photos}/dashboard#key={keys[Role.OWNER]}",
            f"  Criteria API       {criteria}/docs#key={keys[Role.WRITE]}",
            f"  Photos API         {photos}/docs#key={keys[Role.WRITE]}",
            *(
                f"  {role.capitalize() + ' key':<19}{key}  {_USES[role]}"
                for role, key in keys.items()
            ),
            "To compare two methods on the clicks that you make in the diner's view:",
            f"  export PALATE_HOME={shlex.quote(str(home.settings.home))}",
            "  palate experiments start first --service criteria --methods blend,most-liked",
            "  palate experiments report first",
            "Try:",
            "  " + shlex.join(["curl", "-H", f"Authorization: Bearer {keys[Role.READ]}", *request]),
        ]
        listener = stack.enter_context(socket.create_server((_HOST, ports.frontend)))
        print("\n".join(lines), flush=True)
        say("Press Ctrl+C to stop.")
        config = uvicorn.Config(create_frontend(client, shown, generated), log_level="warning")
        uvicorn.Server(config).run([listener])


@contextmanager
def _service(
    home: Home, name: str, port: int, criteria_url: str
) -> Iterator["subprocess.Popen[bytes]"]:
    environment = {
        key: value for key, value in os.environ.items() if not key.upper().startswith("PALATE_")
    }
    environment |= {
        "PALATE_HOME": str(home.settings.home),
        "PALATE_DEVICE": home.settings.device,
        "PALATE_CRITERIA_URL": criteria_url,
    }
    command = [sys.executable, "-m", "palate_cli", name, "serve", "--port", str(port)]
    with (
        (home.settings.home / f"{name}.log").open("wb") as log,
        subprocess.Popen(command, env=environment, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def _wait_until_up(url: str, process: "subprocess.Popen[bytes]", home: Home) -> None:
    while process.poll() is None:
        with suppress(httpx.TransportError):
            httpx.get(f"{url}/healthz", trust_env=False)
            return
        time.sleep(0.1)
    raise Unavailable(f"the service for {url} stopped; its log is in {home.settings.home}")
