"""How long the largest requests hold up others: the slowest /healthz while each is answered."""

import threading

from benchmarks.measuring import show, timed
from benchmarks.sites import REAL_AND_LARGE, site
from benchmarks.traffic import Traffic
from palate import limits

ROUNDS = 3


def stall(server, label, method, path, **fields):
    """The best of a few rounds, since the machine's own pauses are not the service's."""
    request = server.build_request(
        method, path, **{"params" if method == "GET" else "json": fields}
    )
    found = []
    for _ in range(ROUNDS):
        took, waits = [], []
        thread = threading.Thread(
            target=lambda t=took: t.extend(timed(lambda: server.send(request)))
        )
        thread.start()
        while not waits or thread.is_alive():
            waits.append(timed(lambda: server.get("/healthz"))[1])
        took[0].raise_for_status()
        found.append((max(waits), took[1]))
    return [label, *(f"{1e3 * seconds:.0f}" for seconds in reversed(min(found)))]


def criteria_stalls():
    with site(REAL_AND_LARGE[0]) as installation:
        server, traffic = installation.spawn("criteria"), Traffic(installation)
        item_ids, path = traffic.items[: limits.SCORED_IDS], "/v1/recommendations"
        many, count = {"user_id": traffic.user(), "item_ids": item_ids}, f"{len(item_ids):,}"
        history = [{"item_id": item_id, "overall": 5} for item_id in item_ids[: limits.HISTORY]]
        party = traffic.diners[: limits.PARTY]
        events = [event for _ in range(100) for event in traffic.events()[2]["events"]]
        return [
            stall(server, f"A list from {count} candidates", "POST", path, **many),
            stall(server, f"{count} predictions", "POST", "/v1/predictions", **many),
            stall(server, "1,000 cards", "GET", path, user_id=traffic.user(), limit=1_000),
            stall(server, "A history of 1,000", "POST", path, history=history),
            stall(server, "A party of 20", "POST", path, user_ids=party),
            stall(server, "10,000 events", "POST", "/v1/events", events=events),
            stall(server, "Every item", "GET", "/v1/items"),
        ]


def photos_stalls():
    with site("crowded") as installation:
        server, album = installation.spawn("photos"), {"item_id": "i0"}
        own = {"user_id": "u0", "skip_unfit": True, "skip_duplicates": True} | album
        asks = {
            "An explanation": ("POST", "/v1/explanations", {"user_id": "u0", "item_ids": ["i0"]}),
            "A ranking": ("GET", "/v1/rankings", own),
            "A group's ranking": ("POST", "/v1/group-rankings", {"group": "everyone"} | album),
            "The dashboard": ("GET", "/v1/dashboard/photos", album),
            "Fresh links": ("POST", "/v1/dashboard/links", {"photo_ids": ["p0"]} | album),
            "The export": ("GET", "/v1/dashboard/export", album),
        }
        return [
            stall(server, f"{label}, in an album of 20,000", method, path, **fields)
            for label, (method, path, fields) in asks.items()
        ]


if __name__ == "__main__":
    header = ["Request", "Its time, ms", "Longest wait of another, ms"]
    show("The largest requests", header, *criteria_stalls(), *photos_stalls())
