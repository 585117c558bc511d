"""Array types, and the one way that kernels are compiled."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]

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


def offsets(labels: Ints, count: int) -> Ints:
    """Where each of `count` labels starts among rows sorted by label: (count + 1,)."""
    return np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=count))])


def grouped(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """`offsets`, and the order that sorts the rows by label and otherwise leaves them."""
    return offsets(labels, count), np.argsort(labels, kind="stable")


def even_sample(count: int, most: int) -> slice:
    """At most `most` of the first `count` rows, evenly spread."""
    return slice(0, count, 1 + count // most)


@finite_kernel
def quick_log(value: float) -> float:
    """In single precision, which is the quicker."""
    return math.log(np.float32(value))
