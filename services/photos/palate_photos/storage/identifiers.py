"""The names that a photo goes by. Only those keyed by the installation's secret may leave it."""

import hashlib
from typing import Self

import orjson
from sqlalchemy import Connection

from palate.database.journal import read_metadata


def fingerprint(user_id: str, item_id: str, digest: str) -> str:
    """A hash of a photo's user, item and digest.

    It is unkeyed, so anyone with the digest could test a guess at the user. Receipts and tombstones
    name a photo by it, and revision 0001 stored it as the default id.
    """
    return hashlib.sha256(orjson.dumps([user_id, item_id, digest])).hexdigest()[:20]


class KeyedHash:
    """A BLAKE2s hash keyed by the installation's secret, and different for each purpose."""

    def __init__(self, secret: bytes, purpose: bytes, size: int) -> None:
        self._start = hashlib.blake2s(key=secret, person=purpose, digest_size=size)

    @classmethod
    def read(cls, connection: Connection, purpose: bytes, size: int = 10) -> Self:
        return cls(bytes.fromhex(read_metadata(connection, "photos", "link_secret")), purpose, size)

    def __call__(self, text: str) -> str:
        digest = self._start.copy()
        digest.update(text.encode())
        return digest.hexdigest()


def default_ids(connection: Connection) -> KeyedHash:
    """The hash that turns a fingerprint into the id of a photo that was given none."""
    return KeyedHash.read(connection, b"photo id")
