"""Prometheus metrics. They belong to one process, so scrape each replica."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from palate.replica.replica import Replica

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics(Collector):
    def __init__(self, replica: Replica[Any], unavailable: Callable[[], list[str]]) -> None:
        self._replica = replica
        self._unavailable = unavailable
        self.failed_imports: set[str] = set()
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._seconds = Histogram(
            "palate_request_seconds",
            "Time to answer, by route and status",
            ["route", "status"],
            registry=self.registry,
            buckets=_BUCKETS,
        )
        self._timers: dict[tuple[str, int], Histogram] = {}
        answers = Counter(
            "palate_answers", "Answers for a user, by basis", ["basis"], registry=self.registry
        )
        self.answers = {basis: answers.labels(basis) for basis in ("personal", "fallback")}

    def observe(self, route: str, status: int, seconds: float) -> None:
        timer = self._timers.get((route, status))
        if timer is None:
            timer = self._timers[route, status] = self._seconds.labels(route, status)
        timer.observe(seconds)

    def collect(self) -> Iterator[Metric]:
        replica = self._replica
        yield GaugeMetricFamily(
            "palate_database_lag_seconds",
            "Time since memory was last known to match the database",
            time.monotonic() - replica.synced_at,
        )
        yield GaugeMetricFamily(
            "palate_release_refused", "1 if the newest release was refused", bool(replica.refusal)
        )
        failing = GaugeMetricFamily("palate_unavailable", "1 for a failing part", labels=["part"])
        for part in self._unavailable():
            failing.add_metric([part], 1)
        yield failing
        failed = GaugeMetricFamily(
            "palate_import_failed", "1 for a table whose last import failed", labels=["table"]
        )
        for table in sorted(self.failed_imports):
            failed.add_metric([table], 1)
        yield failed
        if index := replica.index:
            served = GaugeMetricFamily("palate_model_info", "The version", labels=["version"])
            served.add_metric([index.manifest.version], 1)
            yield served
            age = time.time() - index.manifest.created_at.timestamp()
            yield GaugeMetricFamily("palate_model_age_seconds", "Time since it was published", age)
