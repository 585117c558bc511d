"""The one cache of a served version. A key names what never changes, so none is invalidated."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import is_dataclass
from threading import Condition, RLock
from typing import Any, Self, TypeVar

import numpy as np
from cachetools import LRUCache, cached

from palate.limits import MIB

Value = TypeVar("Value")

_MOST_BYTES = 256 * MIB
# Roughly, for a key and its slot, and for a small object in a long container.
_ENTRY_BYTES, _ELEMENT_BYTES = 200, 100
_LONGEST_WALKED = 16


class NotCached(Exception):
    pass


class Cache:
    """An LRU cache bounded by bytes. If threads miss on one key, one computes and the rest wait."""

    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self._entries: LRUCache[Hashable, Any] = LRUCache(most_bytes, getsizeof=_bytes_of)
        self._lock = RLock()

        @cached(self._entries, key=lambda key, _: key, condition=Condition(self._lock))
        def fetch(_: Hashable, compute: Callable[[], Any]) -> Any:
            return compute()

        self._fetch: Callable[[Hashable, Callable[[], Any]], Any] = fetch

    def __call__(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        value: Value = self._fetch(key, compute)
        return value

    def hits_only(self) -> Self:
        """A view for the event loop, which raises `NotCached` rather than compute or wait."""
        view = copy(self)
        view._fetch = self._hit
        return view

    def _hit(self, key: Hashable, _: Callable[[], Any]) -> Any:
        try:
            with self._lock:
                return self._entries[key]
        except KeyError:
            raise NotCached from None


def _bytes_of(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return _ENTRY_BYTES + value.nbytes
    parts = vars(value) if is_dataclass(value) else value
    if not isinstance(parts, dict | list | tuple):
        return _ENTRY_BYTES
    if len(parts) > _LONGEST_WALKED:
        return _ELEMENT_BYTES * len(parts)
    return _ENTRY_BYTES + sum(map(_bytes_of, parts.values() if isinstance(parts, dict) else parts))
