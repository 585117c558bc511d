"""The Compose file on a real Docker engine, as a project of its own."""

import json
import os
import shutil
import subprocess
import time
from functools import cached_property

import pytest

from harness.installation import ROOT, Server, eventually, free_port

PROJECT = "palate-test"
# A first training downloads its models, and the machine may be busy.
PATIENCE_SECONDS = 1800

_COPIED = ("pyproject.toml", "README.md", "LICENSE", ".dockerignore", "docker-compose.yml")
# Other ports, so that a running demo is left alone; and a web server for photos at addresses.
_OVERRIDE = """
services:
  criteria:
    ports: !override ["127.0.0.1:{criteria}:8002"]
  photos:
    ports: !override ["127.0.0.1:{photos}:8001"]
  album:
    image: python:3.11-slim-bookworm
    command: [python, -m, http.server, --directory, /files]
    volumes: ["${{PALATE_FILES:-./deploy/data}}:/files:ro"]
    init: true
    profiles: [album]
"""


def at_length(check):
    """Waits for what takes minutes. Each look starts a process, so it looks seldom."""
    return eventually(lambda: check() or time.sleep(2), PATIENCE_SECONDS)


def _succeeds(*command):
    found = shutil.which(command[0])
    return found and subprocess.run(command, capture_output=True).returncode == 0


def _compose_command():
    if not _succeeds("docker", "info"):
        pytest.skip("there is no Docker engine")
    for command in (["docker", "compose"], ["docker-compose"]):
        if _succeeds(*command, "version"):
            return command
    pytest.skip("Docker Compose is not installed")


def _awkward_checkout(folder):
    """As on Windows with no .gitattributes, and under umask 027."""
    for name in ("shared", "services", "deploy"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _COPIED:
        shutil.copy(ROOT / name, folder)
    for path in (folder / "deploy/scripts").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    closed = ["shared", "services", "deploy/scripts"]
    subprocess.run(["chmod", "-R", "o=", *closed], cwd=folder, check=True)


class Compose:
    """`settings` are the variables that every command gets, as if they were in `.env`."""

    def __init__(self, folder, **settings):
        self._command = [*_compose_command(), f"--project-name={PROJECT}"]
        self.folder, self.settings, self.servers = folder, settings, []
        self._ports = {"criteria": free_port(), "photos": free_port()}
        _awkward_checkout(folder)
        (folder / "docker-compose.override.yml").write_text(_OVERRIDE.format(**self._ports))

    def __call__(self, *arguments, **settings):
        """What `docker compose` prints. It must succeed."""
        own = ("AWS_", "COMPOSE_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        result = subprocess.run(
            [*self._command, *arguments],
            cwd=self.folder,
            env=inherited | self.settings | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stdout

    def build(self):
        """One at a time, so that even the classic builder makes a shared layer only once."""
        for name, service in json.loads(self("config", "--format=json"))["services"].items():
            if "build" in service:
                self("build", name)

    def inspect(self, service):
        container = self("ps", "--all", "--quiet", service).strip()
        return json.loads(subprocess.check_output(["docker", "inspect", container]))[0]

    def exit_code(self, service):
        """Waits for it."""
        container = self.inspect(service)["Id"]
        return int(subprocess.check_output(["docker", "wait", container], timeout=PATIENCE_SECONDS))

    def logs(self, service):
        return self("logs", "--no-log-prefix", service)

    def status(self):
        return json.loads(self("exec", "criteria", "palate", "status", "--json"))

    @cached_property
    def write_key(self):
        return self("run", "--rm", "criteria", "palate", "keys", "create", "--role=write").strip()

    def ready(self, service):
        """A client for the service, once it has a model and all its parts."""
        server = Server(self, self._ports[service])
        eventually(lambda: server.get("/readyz").json().get("status") == "ready", 300)
        return server

    def remove(self):
        """The containers and the volumes. The images stay, for the next run."""
        for server in self.servers:
            server.close()
        self("--profile=album", "down", "--volumes", "--remove-orphans")
