"""Timing, and printing what was found."""

import os
import re
import time
from pathlib import Path

from palate.reports import Section
from palate.reports.render import print_sections

# Smaller data and fewer rounds, for `make bench QUICK=1`.
QUICK = bool(os.environ.get("QUICK"))


def best_seconds(*works, rounds=3):
    """Each work's best time. They take turns, so that a noisy moment cannot favour one."""
    times = [[] for _ in works]
    for _ in range(rounds):
        for work, own in zip(works, times, strict=True):
            started = time.perf_counter()
            work()
            own.append(time.perf_counter() - started)
    return [min(own) for own in times]


def timed(work):
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def gib(server, field):
    """RssAnon is private memory. VmHWM is the peak of that plus the pages mapped from files."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 2**20


def show(title, *rows, note=""):
    print_sections([Section(title, note, [[str(cell) for cell in row] for row in rows])])
