"""Slow work leaves the event loop for an executor: a few threads and a short queue."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import ParamSpec, TypeVar

from palate.errors import Unavailable

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def yield_to_requests() -> None:
    """Lower this thread's priority. Only Linux keeps one for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


class BoundedExecutor:
    def __init__(self, name: str, threads: int, waiting: int, background: bool = False) -> None:
        self._name = name
        self._free = threads + waiting
        self._pool = ThreadPoolExecutor(threads, name, yield_to_requests if background else None)

    async def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        if not self._free:
            raise Unavailable(f"too much {self._name} work is waiting; try again shortly")
        self._free -= 1
        try:
            return await asyncio.wrap_future(self._pool.submit(work, *args, **kwargs))
        finally:
            self._free += 1
