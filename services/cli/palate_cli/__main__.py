"""The command's entry point, which is installed even where only the client is."""

import gc
import io
import sys
from importlib.util import find_spec

# At Python's usual 700, the collector runs again and again while modules load and rows are read.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def start() -> None:
    if not all(map(find_spec, ("alembic", "numba", "obstore", "typer"))):
        sys.exit("Error: only the client is installed; the command needs Palate's `server` extra")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A report quotes the data, which the terminal's encoding may not be able to show.
        sys.stdout.reconfigure(errors="backslashreplace")
    from palate_cli.main import main

    try:
        main()
    finally:
        _prepare_exit()


def _prepare_exit() -> None:
    """Speed up exit by skipping the last garbage collection, unless nanobind is loaded.

    nanobind, which onnx and triton are built with, prints a warning at exit for each of its
    objects that was not collected. Only long commands load it, so they lose little.
    """
    if any(kind.__module__ == "nanobind" for kind in object.__subclasses__()):
        gc.unfreeze()  # a service freezes at each swap
    else:
        gc.freeze()


if __name__ == "__main__":
    start()
