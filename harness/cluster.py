"""Runs commands on a local two-node Ray cluster, killing a worker midway through an import.

Start it in a network namespace of its own: a Ray head probes cloud metadata addresses.
"""

import os
import subprocess
import sys
import time

import psutil
from ray.cluster_utils import Cluster


def busy_workers():
    return [
        process
        for process in psutil.Process().children(recursive=True)
        if "MapWorker" in " ".join(process.cmdline()) and "submit" in " ".join(process.cmdline())
    ]


def run(cluster, arguments, kill):
    environment = os.environ | {"PALATE_RAY_ADDRESS": cluster.address}
    command = [sys.executable, "-m", "palate_cli", *arguments]
    with subprocess.Popen(command, env=environment) as process:
        while kill and not (workers := busy_workers()):
            assert process.poll() is None, "the command ended before a worker could be killed"
            time.sleep(0.1)
        if kill:
            time.sleep(0.3)
            assert process.poll() is None
            workers[0].kill()
            print("killed a worker", flush=True)
    assert process.returncode == 0


if __name__ == "__main__":
    node = {"num_cpus": 1, "object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    cluster.add_node(**node)
    try:
        for line in sys.argv[1:]:
            run(cluster, line.split(), kill=" import " in line)
    finally:
        cluster.shutdown()
