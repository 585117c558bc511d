"""The one way that kernels are compiled."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

from palate.kernel_cache import KernelCache, choose_target

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would make `isnan` false, and a blank rating is NaN.
_NAN_SAFE = {"reassoc", "contract", "arcp", "nsz"}


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    choose_target()
    compiled: Any = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy")(function)
    with suppress(RuntimeError):  # a read-only file system has no place for the cache
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile to serial code that releases the GIL; numba's own threads abort in a server."""
    return _compile(function, _NAN_SAFE)


def finite_kernel(function: Function) -> Function:
    """Compile a kernel whose input holds no NaN or infinity, so that `max` is one instruction."""
    return _compile(function, True)


def inner_kernel(function: Function) -> Function:
    """Compile a closure as a finite kernel. It has no cache, so call it from a cached kernel."""
    return cast(
        Function, numba.njit(fastmath=True, forceinline=True, error_model="numpy")(function)
    )


@finite_kernel
def quick_log(value: float) -> float:
    """The natural logarithm, in single precision for speed."""
    return math.log(np.float32(value))
