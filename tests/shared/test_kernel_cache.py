"""A compiled kernel is kept between runs, until any source that went into it changes."""

import os
import subprocess
import sys

import pytest

from palate.kernel_cache import cpu_family

SOURCES = {
    "constants": "WEIGHT = 2\n",
    "inner": (
        "from palate.kernels import kernel\n"
        "from probe.constants import WEIGHT\n"
        "@kernel\n"
        "def weighted(value): return WEIGHT * value\n"
    ),
    "outer": (
        "from palate.kernels import kernel\n"
        "from probe import inner\n"
        "@kernel\n"
        "def score(value): return inner.weighted(value) + 1\n"
    ),
    "unrelated": "",
}
RUN = "from probe.outer import score; print(score(10), len(score.stats.cache_hits))"
OTHER_CPU = "import llvmlite.binding as llvm; llvm.get_host_cpu_name = lambda: 'skylake'\n"
OLD_CPU = (
    "import llvmlite.binding as llvm; features = llvm.get_host_cpu_features()\n"
    "features['avx2'] = False; llvm.get_host_cpu_features = lambda: features\n"
)
# Modes would not stop root.
READ_ONLY = """
import errno, os, sys
def refuse(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write and str(arguments[0]).startswith(os.environ["PALATE_KERNELS_FOLDER"]):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
"""


def write_probe(folder):
    (folder / "probe").mkdir()
    for name, source in SOURCES.items():
        (folder / f"probe/{name}.py").write_text(source)


def score_and_hits(folder, first="", **environment):
    command = [sys.executable, "-B", "-c", first + RUN]
    printed = subprocess.check_output(command, cwd=folder, env=os.environ | environment)
    return list(map(int, printed.split()))


def test_a_change_two_files_away_is_compiled_in(tmp_path):
    write_probe(tmp_path)
    assert score_and_hits(tmp_path) == [21, 0]
    (tmp_path / "probe/unrelated.py").write_text("WEIGHT = 9\n")
    assert score_and_hits(tmp_path) == [21, 1]
    (tmp_path / "probe/constants.py").write_text("WEIGHT = 3\n")
    assert score_and_hits(tmp_path) == [31, 0]


def test_a_folder_of_kernels_serves_on_another_cpu_and_need_not_be_writable(tmp_path):
    write_probe(tmp_path)
    folder = {"PALATE_KERNELS_FOLDER": str(tmp_path / "kernels")}
    assert score_and_hits(tmp_path, **folder) == [21, 0]
    assert score_and_hits(tmp_path, OTHER_CPU + READ_ONLY, **folder) == [21, 1]
    (tmp_path / "probe/constants.py").write_text("WEIGHT = 3\n")
    for _ in range(2):
        assert score_and_hits(tmp_path, READ_ONLY, **folder) == [31, 0]


@pytest.mark.skipif(cpu_family() == "generic", reason="there is no older family than this CPU's")
def test_a_cpu_never_loads_kernels_that_it_cannot_run(tmp_path):
    write_probe(tmp_path)
    folder = {"PALATE_KERNELS_FOLDER": str(tmp_path / "kernels")}
    score_and_hits(tmp_path, **folder)
    assert score_and_hits(tmp_path, OLD_CPU, **folder) == [21, 0]
