"""A nightly `criteria train` against one ALS fit."""

import sys

from benchmarks.als import fit_als, matrix_of
from benchmarks.measuring import show, timed
from benchmarks.sites import REAL_AND_LARGE, site
from harness.installation import COMMAND
from palate_criteria.storage.dataset import Dataset


def measure(name):
    with site(name) as installation:
        matrix, rows = matrix_of(Dataset.read(installation.home.database).feedback), []

        def train(*options, threads):
            arguments = "criteria", "train", *options
            return timed(lambda: installation.run(*arguments, command=COMMAND, threads=threads))

        # A site that was built long ago has settings too old to keep.
        _, tuning = train("--retune", threads=2)
        for threads in (1, 2):
            _, als = timed(lambda threads=threads: fit_als(matrix, threads))
            result, nightly = train(threads=threads)
            assert "Keeping the settings" in result.stderr
            figures = als, nightly, nightly / als, tuning
            rows.append([name, threads, *(f"{figure:.1f}" for figure in figures)])
        return rows


if __name__ == "__main__":
    header = ["Site", "Threads", "ALS fit, s", "Nightly command, s", "Ratio", "--retune, s"]
    names = sys.argv[1:] or REAL_AND_LARGE
    show("Training", header, *(row for name in names for row in measure(name)))
