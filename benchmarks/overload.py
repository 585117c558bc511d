"""More than the photos service can answer: it must refuse the excess quickly."""

import asyncio
import time

from benchmarks.load import Load, request_bytes
from benchmarks.measuring import QUICK, show
from benchmarks.sites import LARGE, site
from benchmarks.traffic import Traffic

CONNECTIONS, RANKINGS = 900, 200


async def flood(photos, key, item_ids):
    """Raw sockets, so that the client's own work does not count as the server's."""

    async def ask(item_id):
        fields = {"item_id": item_id, "group": "everyone"}
        reader, writer = await asyncio.open_connection("127.0.0.1", photos.port)
        started = time.perf_counter()
        writer.write(request_bytes(key, "POST", "/v1/group-rankings", fields))
        head = await reader.readuntil(b"\r\n\r\n")
        writer.close()
        return b" 503 " in head and b"retry-after" in head, time.perf_counter() - started

    return await asyncio.gather(*map(ask, item_ids))


def main():
    with site(LARGE) as installation:
        photos, key = installation.spawn("photos"), installation.key("read")
        traffic = Traffic(installation)
        load = Load(photos.url, key, traffic.explanations)
        run = load.run(3 if QUICK else 12, CONNECTIONS, may_refuse=True)
        answers = asyncio.run(flood(photos, key, traffic.albums[:RANKINGS]))
    refusals = [seconds for is_shed, seconds in answers if is_shed]
    show(
        "Overload",
        ["Load", "Refused with 503", "p99, ms"],
        [f"{CONNECTIONS} connections", f"{run.refused / run.count:.0%}", f"{run.p99:.0f}"],
        [
            f"{RANKINGS} whole-city rankings at once (the refusals)",
            f"{len(refusals) / RANKINGS:.0%}",
            f"{max(refusals, default=0) * 1e3:.0f}",
        ],
    )


if __name__ == "__main__":
    main()
