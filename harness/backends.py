"""Real PostgreSQL and SeaweedFS servers on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg
import pytest

from harness.installation import ROOT, eventually, free_port
from palate.errors import Unavailable
from palate.registry.store import Store


def program(name):
    """A missing program skips the test, except in CI."""
    folders = [
        ROOT / ".tools/bin",
        *Path("/usr/lib/postgresql").glob("*/bin"),
        os.environ["PATH"],
        "/usr/sbin",
    ]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return str(Path(found).resolve())


class Postgres:
    def __init__(self):
        self._programs = Path(program("pg_ctl")).parent
        self.folder = Path(tempfile.mkdtemp(prefix="palate-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self._control("initdb", "-o", "--username=palate --auth=trust --encoding=UTF8 --no-sync")
        self.start()

    def _control(self, *arguments):
        command = [self._programs / "pg_ctl", "-s", "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._control("start", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._control("stop", "-m", "immediate")

    def new_database(self):
        server, name = f"postgresql://palate@127.0.0.1:{self.port}", f"t{secrets.token_hex(6)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class PgBouncer:
    """In transaction mode, with so few sessions that each serves many clients."""

    def __init__(self, postgres):
        command, self._postgres, self._port = program("pgbouncer"), postgres, free_port()
        (postgres.folder / "users").write_text('"palate" ""\n')
        (postgres.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self._port}\n"
            "unix_socket_dir =\nauth_type = trust\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 5\nserver_round_robin = 1\n"
            "server_idle_timeout = 2\n"
        )
        self._process = subprocess.Popen(
            [command, "--quiet", "pgbouncer.ini"], cwd=postgres.folder, user=postgres.user
        )
        eventually(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def new_database(self):
        url = self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self._port}/")
        return f"{url}?pgbouncer=true"

    def close(self):
        self._process.kill()
        self._process.wait()


class Seaweed:
    def __init__(self, folder):
        self._folder = folder
        parts = [
            f"{part}.port{kind}"
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        ]
        self._ports = {part: free_port() for part in parts}
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "palate",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        }
        os.environ.update(self.environment)
        self.start()

    def start(self):
        options = [f"-{part}={port}" for part, port in self._ports.items()]
        options += ["-ip=127.0.0.1", "-s3", "-s3.port.iceberg=0", "-volume.max=100"]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [program("weed"), "server", f"-dir={self._folder}", *options],
                cwd=self._folder,
                stdout=log,
                stderr=log,
            )
        eventually(lambda: httpx.get(self.environment["AWS_ENDPOINT_URL"], trust_env=False), 120)
        eventually(self._writable, 120)

    def _writable(self):
        """In several parts at once, which a server that has just started can refuse."""
        with suppress(Unavailable):
            Store("s3://palate").put("probe", bytes(30 << 20))
            return True

    def stop(self):
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()

    def new_store(self):
        return f"s3://palate/{secrets.token_hex(6)}"
