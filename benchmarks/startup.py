"""How soon the commands that load no model finish, against the first release's."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import best_seconds, show
from harness.installation import ROOT

RELEASE = "6a48b7b"
PACKAGES = ("shared", "services/criteria", "services/photos", "services/cli")
_ENTRY_POINTS = {
    True: "from palate_cli.__main__ import start; start()",
    False: "from palate_cli.main import main; main()",
}


def run(source, home, command):
    paths = os.pathsep.join(str(source / name) for name in PACKAGES)
    environment = os.environ | {"PYTHONPATH": paths, "PALATE_HOME": str(home)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    main = [sys.executable, "-c", _ENTRY_POINTS[source == ROOT]]
    subprocess.run([*main, *command.split()], env=environment, check=True, capture_output=True)


def main(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    rows = []
    for command in ("--help", "keys list", "criteria versions"):
        now, then = best_seconds(
            partial(run, ROOT, folder / "now", command),
            partial(run, folder, folder / "then", command),
            rounds=5,
        )
        rows.append([command, f"{now:.2f}", f"{then:.2f}", f"{now / then:.2f}"])
    show("Seconds", ["Command", "Now", "Released", "Share"], *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
