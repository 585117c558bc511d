"""Timing, and printing what was found."""

import time

from palate.reports import Section
from palate.reports.render import print_sections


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


def show(title, *rows, note=""):
    print_sections([Section(title, note, [[str(cell) for cell in row] for row in rows])])
