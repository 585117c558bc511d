"""The `palate` command. Commands import what they need when run, so serving loads no trainer."""

import os
import signal
import sys

import typer
from pydantic import ValidationError

from palate.errors import PalateError
from palate.progress import say
from palate_cli import criteria, experiments, keys, photos, upkeep
from palate_cli.demo.command import demo, generate
from palate_cli.status import status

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
    run_command(sys.argv[1:])


def run_command(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="palate")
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
        _fail(f"this command needs {error.name}: install Palate with the `train` extra")


def _spelt(model: str, field: str) -> str:
    return f"PALATE_{field.upper()}" if model == "Settings" else f"--{field.replace('_', '-')}"


def _fail(message: str) -> None:
    say(f"Error: {message}")
    sys.exit(1)
