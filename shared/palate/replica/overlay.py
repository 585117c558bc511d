"""A mapping that is never edited, and is copied with changes for the cost of the changes."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from rpds import HashTrieMap

Value = TypeVar("Value")

_UNCHANGED: Any = object()


class Overlay(Generic[Value]):
    """A large `base` under a persistent map of changes, in which None marks a removal."""

    __slots__ = ("_base", "_changes", "get")

    def __init__(
        self, base: Mapping[str, Value], changes: "HashTrieMap[str, Value | None] | None" = None
    ) -> None:
        self._base = base
        self._changes: HashTrieMap[str, Value | None] = changes or HashTrieMap()
        # Requests call this dozens of times, and often nothing has changed.
        self.get: Callable[[str], Value | None] = base.get
        if changes:
            self.get = partial(_get, base, changes)

    def __getitem__(self, key: str) -> Value:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def items(self) -> Iterator[tuple[str, Value]]:
        """The keys and values with the changes applied, in no particular order."""
        changes = dict(self._changes.items())
        yield from ((key, value) for key, value in self._base.items() if key not in changes)
        yield from ((key, value) for key, value in changes.items() if value is not None)

    def values(self) -> Iterator[Value]:
        return (value for _, value in self.items())

    def updated(self, changes: Mapping[str, Value | None]) -> "Overlay[Value]":
        if len(changes) > len(self._base) + len(self._changes):  # a dict is smaller and quicker
            merged = {**dict(self.items()), **changes}
            return Overlay({key: value for key, value in merged.items() if value is not None})
        return Overlay(self._base, self._changes.update(changes)) if changes else self


def _get(
    base: Mapping[str, Value], changes: "HashTrieMap[str, Value | None]", key: str
) -> Value | None:
    changed = changes.get(key, _UNCHANGED)
    return base.get(key) if changed is _UNCHANGED else changed
