"""The one way that kernels are compiled."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would make `isnan` false, and a blank rating is NaN.
_NAN_SAFE = {"reassoc", "contract", "arcp", "nsz"}


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    options = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only file system has no place for the cache
        return cast(Function, numba.njit(**options)(function))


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
