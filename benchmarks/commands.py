"""The time and peak memory of every command: on real files, at a tenth of London, and the whole."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import polars as pl
import typer

from benchmarks import cities
from benchmarks.measuring import QUICK, gib, show, timed
from benchmarks.sites import fresh
from harness.demo import running_demo
from harness.installation import COMMAND
from harness.public_data import DATA, FLICKR, WORK, flickr_home
from palate_cli.main import app

_DIVISORS = {"Fortieth": 40} if QUICK else {"Tenth": 10, "London": 1}
_REAL_PHOTOS = 100 if QUICK else 300
# A child's peak memory starts from its parent's, so its parent is this small program.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)
"""
# ELVis takes the same time for each pass.
_BRIEFLY = "--epochs 2 --learning-rate 0.001"
_EVALUATING = ["criteria evaluate --methods blend", "photos evaluate --splits 1 --methods taste"]
_IMPORTING = [
    "migrate",
    "criteria import ratings.csv",
    "criteria import-items items.csv",
    "criteria import-events events.csv",
    "photos import photos.parquet",
    "photos import-items items.csv",
    "criteria train --retune",
    "criteria train",
    f"photos train --retune {_BRIEFLY}",
    f"photos train {_BRIEFLY}",
]
_USING = [
    "criteria export lists.parquet",
    "photos export explained.parquet --pairs lists.parquet",
    "export-user u1",
    "status",
    "keys create --role read",
    "keys create-owners owners.csv",
    "keys list",
    "experiments start trial --service criteria --methods blend,most-liked",
    "experiments list",
    "experiments report trial",
    "experiments stop trial",
    *(
        f"{service} {verb}"
        for service in ("criteria", "photos")
        for verb in ("versions", "pin", "unpin", "rollback")
    ),
    "criteria drop-criterion value",
    "prune",
    "backup saved",
]


def write_real(installation):
    """OpenTable's ratings, Kuala Lumpur's places and check-ins, and some of Flickr's photos."""
    folder = installation.folder
    shutil.copy(DATA / "opentable/opentable_cleaned.csv", folder / "ratings.csv")
    for name in ("items.csv", "events.csv"):
        shutil.copy(DATA / "kuala-lumpur" / name, folder)
    photos = pl.read_csv(FLICKR).sample(_REAL_PHOTOS, seed=0)
    paths = f"{FLICKR.parent}/" + pl.col("path")
    photos.with_columns(path=paths).write_parquet(folder / "photos.parquet")
    key = cities.SPACE.graph_key
    installation.home.store.put(key, flickr_home().store.get(key))


def write_generated(installation, city):
    for write in (
        cities.write_ratings,
        cities.write_items,
        cities.write_events,
        cities.write_photos,
    ):
        cities.apart(write, installation.folder, city)


def measure(installation, command, **settings):
    """Seconds and peak GiB."""
    output = subprocess.check_output(
        [sys.executable, "-c", _LAUNCHER, *COMMAND, *command.split()],
        env=installation.environment(**settings),
        cwd=installation.folder,
    )
    return tuple(map(float, output.split()))


def run_all(write, evaluates):
    installation = fresh(WORK / "commands")
    write(installation)
    owners = pl.read_csv(installation.folder / "items.csv").select("item_id", owner="item_id")
    owners.write_csv(installation.folder / "owners.csv")
    commands = [*_IMPORTING, *_EVALUATING * evaluates, *_USING]
    found = {command: measure(installation, command) for command in commands}
    found["keys revoke"] = measure(
        installation, f"keys revoke {installation.write_key.split('_')[1]}"
    )
    found["restore saved"] = measure(
        installation, "restore saved", home=installation.folder / "new"
    )
    for service in ("criteria", "photos"):
        server, seconds = timed(lambda service=service: installation.spawn(service))
        found[f"{service} serve, until ready"] = seconds, gib(server, "VmHWM")
    installation.close()
    shutil.rmtree(installation.folder)
    return found


def first_steps():
    installation = fresh(WORK / "commands")
    found = {"generate": measure(installation, "generate town")[0]}
    ratings = DATA / "opentable/opentable_cleaned.csv"
    with ExitStack() as stack:
        running = running_demo(installation, "--ratings", ratings)
        found["demo, on OpenTable's ratings"] = timed(lambda: stack.enter_context(running))[1]
    return found


def names_of(group):
    for name, command in group.commands.items():
        inner = names_of(command) if hasattr(command, "commands") else [""]
        yield from (f"{name} {own}".strip() for own in inner)


def main():
    sizes = {"Real": run_all(write_real, evaluates=True)}
    for name, divisor in _DIVISORS.items():
        city = cities.LONDON.divided_by(divisor)
        sizes[name] = run_all(partial(write_generated, city=city), not QUICK and divisor > 1)
    rows = []
    for command in sizes["Real"]:
        found = [own.get(command) for own in sizes.values()]
        cells = ["{:.1f} s, {:.2f} GiB".format(*own) if own else "" for own in found]
        growth = ["", ""]
        if whole := sizes.get("London", {}).get(command):
            growth = [f"{b / a:.1f}" for a, b in zip(sizes["Tenth"][command], whole, strict=True)]
        rows.append([command, *cells, *growth])
    show("Commands", ["Command", *sizes, "Growth in time", "in memory"], *rows)
    others = first_steps()
    show("First steps", ["Command", "Seconds"], *([n, f"{s:.1f}"] for n, s in others.items()))
    timed_ones = [f"{command.replace(',', ' ')} " for command in [*sizes["Real"], *others]]
    for name in names_of(typer.main.get_command(app)):
        assert any(command.startswith(f"{name} ") for command in timed_ones), name


if __name__ == "__main__":
    main()
