"""A compiled kernel is kept between runs, until any source that went into it changes."""

import subprocess
import sys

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


def test_a_change_two_files_away_is_compiled_in(tmp_path):
    (tmp_path / "probe").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / f"probe/{name}.py").write_text(source)

    def score_and_hits():
        printed = subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path)
        return list(map(int, printed.split()))

    assert score_and_hits() == [21, 0]
    (tmp_path / "probe/unrelated.py").write_text("WEIGHT = 9\n")
    assert score_and_hits() == [21, 1]
    (tmp_path / "probe/constants.py").write_text("WEIGHT = 3\n")
    assert score_and_hits() == [31, 0]
