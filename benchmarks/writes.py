"""Durable writes from 16 connections, against reads, and as the catalogue grows."""

import sys

from benchmarks.load import ROUNDS, Load, median_run, medians
from benchmarks.measuring import show
from benchmarks.sites import LARGE, site
from benchmarks.traffic import Traffic

UNTRAINED_ITEMS = 100_000
EVENTS_A_BATCH = 100


def measure(name):
    with site(name) as installation:
        server, traffic = installation.spawn("criteria"), Traffic(installation)
        key = installation.write_key
        # Reads go first, while they are of users as trained, which is their quickest.
        (reads,) = medians({"reads": Load(server.url, key, traffic.top_ten)}).values()
        rating = Load(server.url, key, traffic.rating)
        (ratings,) = medians({"ratings": rating}).values()
        items = [{"item_id": f"new-{number}"} for number in range(UNTRAINED_ITEMS)]
        server.ask("PUT", "/v1/items", items=items)
        grown = median_run(rating.run() for _ in range(ROUNDS))
        (events,) = medians({"events": Load(server.url, key, traffic.events, 3_000)}).values()
    rows = {
        "Top 10": reads.rate,
        "Single ratings": ratings.rate,
        f"The same with {UNTRAINED_ITEMS:,} more items": grown.rate,
        f"Events, {EVENTS_A_BATCH} a batch": events.rate * EVENTS_A_BATCH,
    }
    show(
        f"Writes on {name}",
        ["Work", "Rows/s", "Times the reads", "Times single ratings"],
        *(
            [label, f"{rate:.0f}", f"{rate / reads.rate:.2f}", f"{rate / ratings.rate:.2f}"]
            for label, rate in rows.items()
        ),
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["small", LARGE]:
        measure(name)
