"""How often an experiment that is looked at daily names a winner, rightly and wrongly."""

import sys

from benchmarks.measuring import show
from harness.experiments import identical, varied, winners

RUNS = 1000


def sizes():
    rows = []
    for users in (500, 2_000, 5_000, 10_000, 20_000):
        right = sum(side > 0 for _, side in winners(RUNS, users, lift=0.2))
        rows.append([users, f"{len(winners(RUNS, users, 0)) / RUNS:.1%}", f"{right / RUNS:.1%}"])
    show(f"{RUNS:,} simulated experiments", ["Users", "No difference", "A lift of a fifth"], *rows)


def ages():
    ends, rows = (30, 90, 365), []
    for crowd, users, window in (
        (identical, 2_000, 90),
        (identical, 2_000, 7),
        (varied, 2_000, 90),
    ):
        days = [day for day, _ in winners(RUNS, users, 0, crowd, ends[-1], window)]
        shares = [f"{sum(day <= end for day in days) / RUNS:.1%}" for end in ends]
        rows.append([f"{users:,} {crowd.__name__}", window, *shares])
    header = ["Users", "Window, days", *(f"By day {end}" for end in ends)]
    show(f"False winners in {RUNS:,} simulated experiments", header, *rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sizes, ages)}
    for name in sys.argv[1:] or parts:
        parts[name]()
