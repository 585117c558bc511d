"""A new criteria container on the demo's town, with the image's kernels and without them."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.measuring import show, timed
from harness.compose import Compose

_PEAK = "grep VmHWM /proc/$(cat /proc/1/task/1/children | tr -d ' ')/status"
_WITHOUT_KERNELS = "\n  criteria:\n    environment: {PALATE_KERNELS_FOLDER: /tmp/kernels}\n"


def start_anew(compose):
    compose("rm", "--stop", "--force", "criteria")
    _, seconds = timed(
        lambda: (compose("up", "--detach", "--no-deps", "criteria"), compose.ready("criteria"))
    )
    compose.ready("criteria").recommended("diner-1")
    _, peak_kib, _ = compose("exec", "criteria", "sh", "-c", _PEAK).split()
    return f"{seconds:.1f}", f"{int(peak_kib) / 1024:.0f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compose = Compose(Path(folder))
        try:
            for service in ("secrets", "migrate", "criteria", "criteria-trainer"):
                compose("build", service)
            compose("up", "--detach", "criteria-trainer")
            if compose.exit_code("criteria-trainer"):
                raise subprocess.SubprocessError(compose.logs("criteria-trainer"))
            rows = [["As built", *start_anew(compose)]]
            override = Path(folder, "docker-compose.override.yml")
            override.write_text(override.read_text().replace("\n  criteria:\n", _WITHOUT_KERNELS))
            rows.append(["Compiling its kernels", *start_anew(compose)])
        finally:
            compose.remove()
    show("A new criteria container", ["Image", "Seconds until ready", "Peak MiB"], *rows)
