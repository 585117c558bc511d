"""The one way that kernels are compiled."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile

from palate.sources import sources_hash

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would make `isnan` false, and a blank rating is NaN.
_NAN_SAFE = {"reassoc", "contract", "arcp", "nsz"}


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    compiled: Any = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy")(function)
    with suppress(RuntimeError):  # a read-only file system has no place for the cache
        compiled._cache = _cache_of(function)
    return cast(Function, compiled)


def _cache_of(function: Callable[..., Any]) -> Any:
    """numba's cache on disk, made void by a change to any source that the kernel could use.

    numba itself watches only the kernel's own file, yet compiles in others' constants and kernels.
    """
    cache = FunctionCache(function)
    stamp = sources_hash(function.__module__)
    cache._cache_file = IndexDataCacheFile(cache.cache_path, cache._impl.filename_base, stamp)
    return cache


def kernel(function: Function) -> Function:
    """Compile to serial code that releases the GIL; numba's own threads abort in a server."""
    return _compile(function, _NAN_SAFE)


def finite_kernel(function: Function) -> Function:
    """A kernel whose input holds no NaN or infinity, so that `max` is one instruction."""
    return _compile(function, True)


@finite_kernel
def quick_log(value: float) -> float:
    """In single precision, which is the quicker."""
    return math.log(np.float32(value))
