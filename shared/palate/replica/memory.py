"""Keeping a long-running service's memory level."""

import ctypes
import gc

from palate.limits import MIB

_C_LIBRARY = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_C_LIBRARY, "gnu_get_libc_version")
# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def fix_allocator_thresholds() -> None:
    """Fix glibc's mmap and trim thresholds, so that freed memory goes back to the system.

    Left alone, glibc raises them whenever a large array is freed, and then holds on to more.
    """
    if _IS_GLIBC:
        _C_LIBRARY.mallopt(_M_MMAP_THRESHOLD, MIB)
        _C_LIBRARY.mallopt(_M_TRIM_THRESHOLD, 2 * MIB)


def settle_memory() -> None:
    """Free the earlier model's memory. Call after a swap, once that model is out of use."""
    # Later collections skip what is frozen, so they do not stall requests. Thawing first lets
    # this one take whatever is left of the earlier model.
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    if _IS_GLIBC:
        _C_LIBRARY.malloc_trim(0)
