"""The `palate` command. Commands import what they need when run, so serving loads no trainer."""

import os
import signal
import sys
import time
from pathlib import Path

import typer
from pydantic import ValidationError

from palate.errors import PalateError
from palate.progress import say
from palate_cli import criteria, experiments, keys, photos, upkeep
from palate_cli.demo.command import demo, generate
from palate_cli.status import status

# In proc(5), field 22; those after the process's name start at 3.
_START_FIELD = 22 - 3
_TRAINING_LIBRARIES = {
    "matplotlib",
    "ndonnx",
    "onnx",
    "onnxscript",
    "open_clip",
    "tokenizers",
    "sklearn",
    "timm",
    "torch",
}

app = typer.Typer(
    help="Tell a diner where to go, and show why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo,
    generate,
    status,
    upkeep.migrate,
    upkeep.prune,
    upkeep.backup,
    upkeep.restore,
    upkeep.export_user,
):
    app.command()(command)
app.add_typer(criteria.app, name="criteria")
app.add_typer(photos.app, name="photos")
app.add_typer(experiments.app, name="experiments")
app.add_typer(keys.app, name="keys")


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # On a GPU, torch would otherwise compile one of ELVis's products, and need a C compiler.
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # As an exception, so that drafts and temporary files are removed on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    run_command(sys.argv[1:], _process_start())


def _process_start() -> float:
    """When this process began, which is seconds before a command has loaded its libraries."""
    if sys.platform != "linux":
        return time.time() - time.process_time()
    after_name = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
    # The end of its clock tick, so that a write just before the command counts as earlier.
    since_boot = (int(after_name[_START_FIELD]) + 1) / os.sysconf("SC_CLK_TCK")
    return time.time() - (time.clock_gettime(time.CLOCK_BOOTTIME) - since_boot)


def run_command(arguments: list[str], started_at: float | None = None) -> None:
    try:
        app(arguments, prog_name="palate", obj=started_at)
    except (PalateError, OSError) as error:
        _fail(str(error))
    except ValidationError as error:
        _fail(
            "; ".join(
                f"{_spelt(error.title, str(e['loc'][0]))}: {e['msg']}" for e in error.errors()
            )
        )
    except ModuleNotFoundError as error:
        if (error.name or "").split(".")[0] not in _TRAINING_LIBRARIES:
            raise
        extra = "train-criteria" if error.name in ("matplotlib", "sklearn") else "train"
        _fail(f"this command needs {error.name}: install Palate with the `{extra}` extra")


def _spelt(model: str, field: str) -> str:
    return f"PALATE_{field.upper()}" if model == "Settings" else f"--{field.replace('_', '-')}"


def _fail(message: str) -> None:
    say(f"Error: {message}")
    sys.exit(1)
