"""Who is calling. Keys are held in memory, so scoring outlives a database outage."""

import time

from palate.database.connection import Database
from palate.database.keys import Key, Role, hash_key, read_keys
from palate.errors import RateLimited, Unauthorized
from palate.web.limits.executor import BoundedExecutor

ANYONE = Key("no-auth", Role.WRITE)


class Keyring:
    def __init__(self, database: Database, requests_per_second: int) -> None:
        self._database = database
        self._rate = requests_per_second
        self._keys: dict[str, Key] = {}
        self._second = 0
        self._used: dict[str, int] = {}
        self._lookups = BoundedExecutor("key", threads=1, waiting=64)

    def refresh(self) -> None:
        self._keys = read_keys(self._database)

    async def identify(self, authorization: str) -> Key:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("send the header `Authorization: Bearer KEY`")
        key_hash = hash_key(secret.strip())
        key = self._keys.get(key_hash)
        if key is None and secret.startswith("palate_"):  # perhaps made since the last refresh
            key = (await self._lookups.run(read_keys, self._database, key_hash)).get(key_hash)
        if key is None or key.state != "active":
            raise Unauthorized("the key is unknown, revoked or expired")
        self._count(key)
        return key

    def _count(self, key: Key) -> None:
        second = int(time.monotonic())
        if second != self._second:
            self._second, self._used = second, {}
        used = self._used[key.key_id] = self._used.get(key.key_id, 0) + 1
        if used > self._rate:
            raise RateLimited(f"a key may make {self._rate:,} requests a second")
