"""How often an experiment that is looked at daily names a winner, rightly and wrongly."""

from benchmarks.measuring import show
from harness.experiments import winners

RUNS = 1000


def main():
    rows = []
    for users in (500, 2_000, 5_000, 10_000, 20_000):
        right = sum(side > 0 for _, side in winners(RUNS, users, lift=0.2))
        rows.append([users, f"{len(winners(RUNS, users, 0)) / RUNS:.1%}", f"{right / RUNS:.1%}"])
    show(f"{RUNS:,} simulated experiments", ["Users", "No difference", "A lift of a fifth"], *rows)


if __name__ == "__main__":
    main()
