"""Every kind of list over HTTP, with keys, logs and reasons, against ALS behind a plain route."""

import sys

from benchmarks.load import Load, medians, peer
from benchmarks.measuring import show
from benchmarks.sites import REAL_AND_LARGE, site
from benchmarks.traffic import Traffic


def measure(name):
    with site(name) as installation:
        server, traffic = installation.spawn("criteria"), Traffic(installation)
        key, home = installation.key("read"), str(installation.settings["home"])
        draws = {
            "Top 10": traffic.top_ten,
            "Filtered": traffic.filtered,
            "Similar places": traffic.similar,
            "A history of five": traffic.history,
            "A party of four": traffic.party,
        }

        def threaded():
            method, path, fields = traffic.top_ten()
            return method, f"/threaded{path}", fields

        with peer("benchmarks.als_route", PALATE_HOME=home) as url:
            loads = {label: Load(server.url, key, draw) for label, draw in draws.items()}
            loads["ALS, async def"] = Load(url, key, traffic.top_ten)
            loads["ALS, def"] = Load(url, key, threaded)
            runs = medians(loads)
    als, plain = runs["ALS, async def"].rate, runs["Top 10"].rate
    show(
        f"Lists on {name}: {len(traffic.items):,} items",
        ["List", "Requests/s", "Times ALS", "Share of the top 10", "p99, ms"],
        *(
            [label, f"{rate:.0f}", f"{rate / als:.2f}", f"{rate / plain:.2f}", f"{p99:.1f}"]
            for label, (_, rate, p99, *_) in runs.items()
        ),
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["small", *REAL_AND_LARGE]:
        measure(name)
