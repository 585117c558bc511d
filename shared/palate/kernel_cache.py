"""Where compiled kernels are kept between runs.

By default that is numba's own cache, which must be writable and suits one model of CPU. An image
sets `PALATE_KERNELS_FOLDER` instead. Kernels there are compiled for a whole family of CPUs, and
the folder may be read-only, so one that was filled on one machine serves on another.
"""

import os
import platform
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

from llvmlite.binding import get_host_cpu_features  # type: ignore[import-untyped]
from numba.core import caching, config

from palate.sources import sources_hash

FOLDER_VARIABLE = "PALATE_KERNELS_FOLDER"

# What x86-64-v3 adds to the level before it. Servers have had all of it since 2015.
_X86_64_V3 = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")


def cpu_family() -> str:
    """LLVM's name for a widely shared instruction set that this CPU can run."""
    if platform.machine() == "x86_64" and all(map(get_host_cpu_features().get, _X86_64_V3)):
        return "x86-64-v3"
    return "generic"


@cache
def choose_target() -> None:
    """Set the CPU to compile for. numba reads it once, when the first kernel is defined."""
    if os.environ.get(FOLDER_VARIABLE) and "NUMBA_CPU_NAME" not in os.environ:
        os.environ.update(NUMBA_CPU_NAME=cpu_family(), NUMBA_CPU_FEATURES="")
        config.reload_config()


class _FolderLocator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Finds a kernel in the named folder. numba's own locators pass over one that is read-only."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_path: str) -> Any:
        if not (folder := os.environ.get(FOLDER_VARIABLE)):
            return None
        locator = cls(function, source_path)
        locator._cache_path = f"{folder}/{function.__module__}"
        return locator


class _Locating(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes: ClassVar = [_FolderLocator, *caching.CacheImpl._locator_classes]


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """One kernel's cache on disk, made void by a change to any source that it could use.

    numba itself watches only the kernel's own file, yet compiles in others' constants and kernels.
    """

    _impl_class = _Locating

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = sources_hash(function.__module__)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, stamp
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # on a read-only or full disk, the kernel lives in memory
            super().save_overload(signature, compiled)
