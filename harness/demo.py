"""Running `palate demo` until it has printed its links."""

import re
import subprocess
from contextlib import contextmanager
from typing import NamedTuple

import httpx

from harness.installation import COMMAND, eventually, free_port
from palate import Client


class Demo(NamedTuple):
    output: str
    frontend: str
    dashboard: str
    request: str
    home: str

    def client(self):
        """With the write key."""
        criteria, photos = re.findall(r"(http\S+)/docs", self.output)
        key = re.search(r"Write key +(\S+)", self.output)[1]
        return Client(key, criteria_url=criteria, photos_url=photos, timeout=60)


@contextmanager
def running_demo(installation, *options, command=COMMAND):
    ports = {name: free_port() for name in ("frontend", "photos", "criteria")}
    arguments = [f"--{name}-port={port}" for name, port in ports.items()]
    with subprocess.Popen(
        [*command, "demo", *map(str, options), *arguments],
        cwd=installation.folder,
        env=installation.environment(),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            lines = []
            while not lines or "curl" not in lines[-1]:
                lines.append(process.stdout.readline())
                assert lines[-1], "the demo stopped"
            frontend, dashboard, *_ = re.findall(r"http://\S+", "".join(lines))
            home = str(installation.folder / re.search(r"PALATE_HOME=(.*)", "".join(lines))[1])
            eventually(lambda: httpx.get(frontend))
            yield Demo("".join(lines), frontend, dashboard, lines[-1], home)
        finally:
            process.terminate()
