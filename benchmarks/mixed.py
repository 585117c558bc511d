"""Each service under a site's whole traffic, against the same reads alone.

Half of the users are unknown. Each second brings 50 ratings, 1,000 events, an upload, and an owner
who opens the dashboard.
"""

import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

import psutil

from benchmarks.cities import SPACE
from benchmarks.load import Load
from benchmarks.measuring import QUICK, gib, show
from benchmarks.sites import LARGE, site
from benchmarks.traffic import Traffic
from harness.data import republish
from harness.installation import bearer, eventually
from harness.public_data import FLICKR
from palate_photos.vision.extractor import Extractor
from palate_photos.vision.images import decode

ROUNDS, SECONDS = (1, 5) if QUICK else (3, 10)
IMAGES = [path.read_bytes() for path in sorted(FLICKR.parent.glob("images/*/*"))[:200]]


def backbone_seconds(store):
    """Of one core, for one photo."""
    extractor = Extractor(SPACE, store.get(SPACE.graph_key), "cpu")
    images = [decode(content) for content in IMAGES[:10]]
    extractor.vectors(images[:1])
    started = time.process_time()
    extractor.vectors(images)
    return (time.process_time() - started) / len(images)


def site_work(installation, criteria, photos):
    """Each kind of work, with how often it comes in a second."""
    traffic, images = Traffic(installation, unknown=0.5, seed=1), cycle(IMAGES)
    owner = bearer(installation.key("owner", *traffic.albums))

    def send(draw):
        method, path, fields = draw()
        criteria.ask(method, path, **fields)

    def upload():
        photos.upload(traffic.author(), traffic.album(), next(images)).raise_for_status()

    def open_dashboard():
        query = {"item_id": traffic.album()}
        for part in ("photos", "expectations", "album"):
            photos.get(f"/v1/dashboard/{part}", params=query, headers=owner).raise_for_status()

    return [
        (lambda: send(traffic.rating), 50),
        (lambda: send(traffic.events), 10),
        (upload, 1),
        (open_dashboard, 1),
    ]


@contextmanager
def running(works):
    """On time, however slow the answers. It fails if any of them does."""
    stop, sent = threading.Event(), []

    def keep_sending(work, rate):
        due = time.monotonic()
        while not stop.wait(max(0, due - time.monotonic())):
            sent.append(pool.submit(work))
            due += 1 / rate

    with ThreadPoolExecutor(32) as pool:
        for work in works:
            pool.submit(keep_sending, *work)
        try:
            yield
        finally:
            stop.set()
    for future in sent:
        future.result()


def reading(load, server, spared_share=0.0):
    """Answers for each CPU second, and p99."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    run = load.run(SECONDS)
    used = sum(process.cpu_times()[:2]) - before - spared_share * SECONDS
    return run.count / used, run.p99


def private_through_a_swap(installation, service, server):
    version, sizes = republish(installation, service), []
    eventually(lambda: sizes.append(gib(server, "RssAnon")) or server.version() == version, 300)
    return max(sizes)


def measure(name):
    with site(name) as installation:
        criteria, photos = installation.serve_both(processes=True)
        traffic, key = Traffic(installation, unknown=0.5), installation.key("read")
        backbone = backbone_seconds(installation.home.store)
        services = {
            "criteria": (Load(criteria.url, key, traffic.top_ten), criteria, 0),
            "photos": (Load(photos.url, key, traffic.explanations), photos, backbone),
        }
        works = site_work(installation, criteria, photos)
        for work, _ in works:
            work()
        for load, *_ in services.values():  # until every item's cover has been asked for
            load.run(SECONDS)
        found = {service: [] for service in services}
        for _ in range(ROUNDS):
            for service, (load, server, spared) in services.items():
                quiet = reading(load, server)
                with running(works):
                    found[service].append((*quiet, *reading(load, server, spared)))
        rows, memory = [], []
        for service, (_, server, _) in services.items():
            quiet, calm, busy, loud = map(statistics.median, zip(*found[service], strict=True))
            rates = f"{quiet:.0f}", f"{busy / quiet:.2f}", f"{calm:.1f}", f"{loud / calm:.1f}"
            rows.append([service, *rates])
            sizes = gib(server, "RssAnon"), gib(server, "VmHWM")
            sizes += private_through_a_swap(installation, service, server), gib(server, "VmHWM")
            memory.append([service, *(f"{size:.2f}" for size in sizes)])
    header = ["Service", "Quiet answers a CPU second", "Share kept", "Quiet p99, ms", "Growth"]
    show(f"A mixed load on {name}", header, *rows)
    header = ["Service", "Private", "Peak resident", "Private through a swap", "Peak resident"]
    show("GiB after that load", header, *memory)


if __name__ == "__main__":
    measure(sys.argv[1] if sys.argv[1:] else LARGE)
