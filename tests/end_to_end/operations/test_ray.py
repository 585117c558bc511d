import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from harness.backends import program
from harness.installation import ROOT
from palate_photos.storage.dataset import Dataset


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_in_process_result(install, town):
    pytest.importorskip("ray")
    local, remote = install(with_town=True), install()
    shutil.copytree(town / "backup/store/backbones", remote.folder / "home/store/backbones")

    def on_cluster(installation, *commands):
        isolated = [program("unshare"), "--net", "--map-root-user", "sh", "-c"]
        isolated += [f'{program("ip")} link set lo up && exec "$@"', "sh"]
        environment = installation.environment() | {
            "PYTHONPATH": str(ROOT),
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        command = [*isolated, sys.executable, "-m", "harness.cluster", *commands]
        return subprocess.check_output(command, env=environment, cwd=installation.folder, text=True)

    assert "killed a worker" in on_cluster(remote, f"photos import {town}/files/photos.csv")
    here, there = (Dataset.read(each.home.database) for each in (local, remote))
    features = [
        data.photos.features[np.argsort([p.digest for p in data.rows])] for data in (here, there)
    ]
    assert np.array_equal(*features)
    assert local.home.store.keys("images").keys() == remote.home.store.keys("images").keys()

    exports = (
        "criteria export {0}-lists.parquet",
        "photos export {0}-photos.parquet --pairs {0}-lists.parquet",
    )
    for line in exports:
        local.run(*line.format("here").split())
    on_cluster(local, *(line.format("there") for line in exports))
    for name in ("lists", "photos"):
        first, second = (
            pl.read_parquet(local.folder / f"{side}-{name}.parquet") for side in ("here", "there")
        )
        assert first.equals(second)
