"""The command skips the collection at exit only where that is harmless."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

RUN = """
import atexit, gc, sys, {library}
from palate_cli.__main__ import start
atexit.register(lambda: print("frozen" if gc.get_freeze_count() > 10_000 else "collected"))
sys.argv = ["palate", "--help"]
start()
"""


def exit_with(library):
    command = [sys.executable, "-c", RUN.format(library=library)]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_the_collection_is_skipped_unless_nanobind_is_loaded():
    assert exit_with("json").stdout.endswith("frozen\n")
    assert exit_with("onnx").stdout.endswith("collected\n")


@pytest.mark.thorough
@pytest.mark.skipif(not find_spec("triton"), reason="this build of torch has no triton")
def test_triton_which_reports_leaks_from_3_9_on_finds_none():
    assert exit_with("triton").stderr == ""
