"""Bad reviews and new restaurants, over HTTP on OpenTable."""

import numpy as np

from benchmarks.measuring import show
from benchmarks.sites import fresh
from harness.bad_reviews import everything, lifts, rank_of, rate_in_numbers
from harness.data import train_criteria
from harness.public_data import IMPORTS, WORK
from palate.reports import interval
from palate.statistics import estimate


def main():
    installation = fresh(WORK / "bad-reviews")
    IMPORTS["OpenTable"](installation.home.database, installation.folder)
    train_criteria(installation)
    server = installation.serve("criteria")
    listed = everything(server)

    one, five = lifts(installation, server, listed).T
    each = np.arange(len(listed))
    show(
        "Ranks by which a newcomer's rating lifts an item's five nearest places, over all items",
        ["One star", "Five stars", "Ratio", "Half of five's minus one's"],
        [
            *(interval(estimate(own, each), ".1f") for own in (one, five)),
            f"{one.mean() / five.mean():.2f}",
            interval(estimate(five / 2 - one, each), ".1f"),
        ],
    )

    rows = [["Item", "Ratings", "Rank before", "At once", "After training"]]
    tries = [(item_id, 1, 150) for item_id in listed[:3]] + [("new", 5, 30), ("new", 1, 30)]
    for item_id, stars, count in tries:
        before = rank_of(server, item_id) if item_id in listed else "–"
        user_ids = rate_in_numbers(server, item_id, stars, count)
        at_once = rank_of(server, item_id)
        server.await_version(train_criteria(installation))
        rows.append([item_id, f"{count} of {stars}", before, at_once, rank_of(server, item_id)])
        server.ask("DELETE", "/v1/users", user_ids=user_ids)
        server.ask("DELETE", "/v1/items", item_id="new")
        server.await_version(train_criteria(installation))
    show(f"Ranks in a stranger's list of {len(listed)} restaurants", *rows)
    installation.close()


if __name__ == "__main__":
    main()
