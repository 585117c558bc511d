"""`criteria import` against `csv` and `executemany`, and how writes fare while one runs."""

import csv
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import polars as pl

from benchmarks.measuring import QUICK, show, timed
from benchmarks.sites import LARGE, built, site
from harness.backends import Postgres
from harness.installation import COMMAND, Installation
from harness.public_data import DATA, write_movietweetings

_SECONDS_BETWEEN_WRITES = 0.02
_WIDEST_SCALE = "0:10"


def plain_import(path, database_path):
    """Into a table with the same key and index, as durably. It checks and records nothing."""
    with path.open(newline="") as file, closing(sqlite3.connect(database_path)) as database:
        rows = csv.reader(file)
        names = next(rows)
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            f"CREATE TABLE ratings ({', '.join(names)}, PRIMARY KEY (user_id, item_id))"
        )
        database.execute("CREATE INDEX by_item ON ratings (item_id)")
        with database:
            places = ", ".join("?" * len(names))
            database.executemany(f"INSERT OR REPLACE INTO ratings VALUES ({places})", rows)


def plainly(path):
    with tempfile.TemporaryDirectory() as folder:
        return timed(lambda: plain_import(path, Path(folder, "plain.db")))[1]


def by_command(path, **settings):
    """The whole command, on an empty database that has been migrated."""
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder), **settings)
        installation.run("migrate")
        arguments = "criteria", "import", path, "--scale", _WIDEST_SCALE
        return timed(lambda: installation.run(*arguments, command=COMMAND, threads=None))[1]


def against_plain(files):
    postgres, rows = Postgres(), []
    try:
        for name, path in files.items():
            rounds = [(plainly(path), by_command(path)) for _ in range(1 if QUICK else 3)]
            plain, ours = map(min, zip(*rounds, strict=True))
            copied = by_command(path, database_url=postgres.new_database())
            figures = plain, ours, ours / plain, copied
            rows.append([name, f"{len(pl.read_csv(path)):,}", *(f"{f:.2f}" for f in figures)])
    finally:
        postgres.close()
    header = ["File", "Ratings", "executemany, s", "Palate, s", "Ratio", "On PostgreSQL, s"]
    show("Importing ratings", header, *rows)


def beside_writes():
    """A second city's worth of users comes to a running service."""
    with site(LARGE) as installation:
        server, path = installation.spawn("criteria"), installation.folder / "more.csv"
        ratings = pl.read_csv(installation.folder / "ratings.csv")
        ratings.with_columns(user_id="new-" + pl.col("user_id")).write_csv(path)
        waits, refused = [], 0
        started, process = time.perf_counter(), installation.start("criteria", "import", path)
        is_last = False
        while not is_last:
            is_last = process.poll() is not None
            body = {"ratings": [{"user_id": f"u{len(waits)}", "item_id": "i0", "overall": 4}]}
            answer, seconds = timed(lambda body=body: server.put("/v1/ratings", json=body))
            waits.append(seconds)
            refused += answer.is_error
            is_last &= answer.is_success
            time.sleep(_SECONDS_BETWEEN_WRITES)
        whole = time.perf_counter() - started
        assert process.returncode == 0
    show(
        f"Single writes beside an import of {len(ratings):,} ratings",
        ["Until it is served, s", "Writes", "Refused", "Longest wait, s"],
        [f"{whole:.1f}", len(waits), refused, f"{max(waits):.1f}"],
    )


def main(folder):
    files = {
        "Hotels": DATA / "tripadvisor-hotels/ratings.csv",
        "MovieTweetings": write_movietweetings(folder),
        LARGE: built(LARGE) / "ratings.csv",
    }
    against_plain(files)
    beside_writes()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
