"""What requests may hold at once, so that no key, and no number of owners, shuts others out."""

import math
from collections import Counter

from palate.database.keys import Key
from palate.errors import RateLimited, Unavailable
from palate.limits import MIB

_BODY_MEMORY = 256 * MIB
_OWNERS_BODY_MEMORY = 128 * MIB
_REQUESTS_AN_OWNER = 16


class Pool:
    """A budget of `total`, of which one key may hold `share`. Use it only on the event loop."""

    def __init__(self, name: str, total: float, share: int) -> None:
        self.share = share
        self._name = name
        self._free = total
        self._held: Counter[str] = Counter()

    def take(self, key: Key, amount: int) -> None:
        if self._held[key.key_id] + amount > self.share:
            raise RateLimited(f"this key has too many {self._name} under way; try again shortly")
        if amount > self._free:
            raise Unavailable(f"too many {self._name} are under way; try again shortly")
        self._held[key.key_id] += amount
        self._free -= amount

    def give(self, key: Key, amount: int) -> None:
        self._held[key.key_id] -= amount
        self._free += amount


class Shares:
    """The pools of requests and memory. Owners are outsiders, so they get small, separate ones."""

    def __init__(self, concurrent_requests: int) -> None:
        half, quarter = math.ceil(concurrent_requests / 2), math.ceil(concurrent_requests / 4)
        self.awaited_bodies = Pool("unfinished requests", math.inf, half)
        self.owners_requests = Pool("requests", quarter, min(quarter, _REQUESTS_AN_OWNER))
        self._memory = Pool("large requests", _BODY_MEMORY, _BODY_MEMORY // 2)
        self._owners_memory = Pool("large requests", _OWNERS_BODY_MEMORY, _OWNERS_BODY_MEMORY // 3)

    def memory(self, key: Key) -> Pool:
        return self._owners_memory if key.is_owner else self._memory
