"""Both services' memory over many model swaps, on generated data of a tenth of London's size."""

import statistics

import psutil

from benchmarks.measuring import QUICK, show
from benchmarks.sites import site
from benchmarks.traffic import Traffic
from harness.data import republish
from harness.installation import bearer
from palate.limits import MIB
from palate.registry.releases import Releases

SWAPS = 6 if QUICK else 20
DASHBOARDS = 5


def ask(criteria, photos, owner, item_ids):
    """An unknown user's photo of every item, and a few owners' pages."""
    criteria.recommended("stranger")
    photos.ask("POST", "/v1/explanations", user_id="stranger", item_ids=item_ids)
    for item_id in item_ids[:DASHBOARDS]:
        for part in ("photos", "expectations"):
            photos.get(f"/v1/dashboard/{part}?item_id={item_id}", headers=owner).raise_for_status()


def main():
    with site("tenth") as installation:
        item_ids = Traffic(installation).albums
        servers = dict(
            zip(("criteria", "photos"), installation.serve_both(processes=True), strict=True)
        )
        owner = bearer(installation.key("owner", *item_ids[:DASHBOARDS]))
        resident = {service: [] for service in servers}
        for _ in range(SWAPS):
            for service, server in servers.items():
                server.await_version(republish(installation, service))
                Releases(installation.home.store, service).prune(keep=1)
            ask(*servers.values(), owner, item_ids)
            for service, server in servers.items():
                resident[service].append(psutil.Process(server.process.pid).memory_info().rss / MIB)
    rows = []
    for service, sizes in resident.items():
        first, last = statistics.mean(sizes[:3]), statistics.mean(sizes[-3:])
        each = " ".join(f"{size:.0f}" for size in sizes)
        rows.append([service, f"{first:.0f}", f"{last:.0f}", f"{last / first:.3f}", each])
    header = ["Service", "First three", "Last three", "Ratio", "After each swap"]
    show(f"Resident MiB over {SWAPS} swaps", header, *rows)


if __name__ == "__main__":
    main()
