"""Running one worker over many batches: on threads here, or on a Ray cluster."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from palate.errors import Unavailable
from palate.settings import Settings

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def map_batches(
    make_worker: Callable[[], Callable[[Batch], Result]],
    batches: Sequence[Batch],
    settings: Settings,
) -> Iterator[Result]:
    """Run a worker on each batch, and yield the results in the batches' order.

    A batch may be run twice, so the worker must have no side effects.
    """
    if not batches:
        return
    if settings.ray_address:
        yield from _on_ray(make_worker, batches, settings)
        return
    worker = make_worker()
    with ThreadPoolExecutor(settings.threads) as pool:
        running: deque[Future[Result]] = deque()
        for batch in batches:
            running.append(pool.submit(worker, batch))
            if len(running) > settings.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class _Actor:
    def __init__(self, make_worker: Callable[[], Callable[[Any], Any]]) -> None:
        self._worker = make_worker()

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"result": pickle.dumps(self._worker(pickle.loads(row["batch"])))}


def _on_ray(
    make_worker: Callable[[], Callable[[Batch], Result]],
    batches: Sequence[Batch],
    settings: Settings,
) -> Iterator[Result]:
    address = settings.ray_address
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise Unavailable("PALATE_RAY_ADDRESS is set, so install the `ray` extra") from error
    try:
        ray.init(address=address, log_to_driver=False, logging_level="warning")
    except ConnectionError as error:
        raise Unavailable(f"the Ray cluster at {address} is unavailable: {error}") from error
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        rows = [{"batch": pickle.dumps(batch)} for batch in batches]
        resources = ray.cluster_resources()
        # An actor sees no GPU unless it asks for one.
        on_gpus = settings.device != "cpu" and resources.get("GPU", 0) >= 1
        actors = max(1, int(resources.get("GPU" if on_gpus else "CPU", 1)))
        results = ray.data.from_items(rows, override_num_blocks=min(len(rows), 10_000)).map(
            _Actor,
            fn_constructor_args=(make_worker,),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=actors, initial_size=actors),
            num_cpus=1,
            num_gpus=int(on_gpus),
        )
        for block in results.iter_batches(batch_size=1, batch_format="pyarrow"):
            yield pickle.loads(block["result"][0].as_py())
    finally:
        ray.shutdown()
