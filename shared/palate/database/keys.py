"""API keys. Only a hash is stored; a key has 256 random bits, so a plain hash is enough."""

import hashlib
import math
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import insert, select, update

from palate.database.connection import Database
from palate.database.tables import api_keys
from palate.errors import BadInput, Forbidden

# Enough that an id is unlikely to repeat among a million keys.
_ID_BYTES = 6


class Role(StrEnum):
    READ = "read"
    WRITE = "write"
    OWNER = "owner"


@dataclass(frozen=True)
class Key:
    key_id: str
    role: Role
    item_ids: frozenset[str] = frozenset()
    created_at: float = 0.0
    revoked: bool = False
    label: str | None = None
    expires_at: float = math.inf

    @property
    def state(self) -> str:
        return (
            "revoked" if self.revoked else "active" if time.time() < self.expires_at else "expired"
        )

    @property
    def is_owner(self) -> bool:
        return self.role is Role.OWNER

    def check_item(self, item_id: str) -> None:
        if self.is_owner and item_id not in self.item_ids:
            raise Forbidden("this key does not own that item")


def hash_key(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class NewKey(NamedTuple):
    role: Role
    item_ids: Collection[str] = ()
    label: str | None = None
    expires_at: float | None = None


def create_key(database: Database, role: Role, item_ids: Collection[str] = ()) -> str:
    return create_keys(database, [NewKey(role, item_ids)])[0]


def create_keys(database: Database, keys: Sequence[NewKey]) -> list[str]:
    """Create all of the keys or none, and return their secrets."""
    made, now = {}, time.time()
    for role, item_ids, label, expires_at in keys:
        if role is Role.OWNER and not item_ids:
            raise BadInput("an owner key needs at least one --item")
        if role is not Role.OWNER and item_ids:
            raise BadInput(f"--item limits only owner keys; a {role} key reaches every item")
        if expires_at is not None and expires_at <= now:
            raise BadInput("--expires is in the past")
        key_id = secrets.token_hex(_ID_BYTES)
        secret = f"palate_{key_id}_{secrets.token_urlsafe(32)}"
        made[secret] = {
            "key_id": key_id,
            "key_hash": hash_key(secret),
            "role": role.value,
            "item_ids": sorted(set(item_ids)),
            "created_at": now,
            "revoked": False,
            "label": label,
            "expires_at": expires_at,
        }
    with database.write("keys") as write:
        write.connection.execute(insert(api_keys), list(made.values()))
    return list(made)


def read_keys(database: Database, key_hash: str | None = None) -> dict[str, Key]:
    """Keys by their hash: all of them, or the one asked for."""
    query = select(api_keys).order_by(api_keys.c.created_at, api_keys.c.key_id)
    if key_hash:
        query = query.where(api_keys.c.key_hash == key_hash)
    with database.read() as connection:
        return {
            row.key_hash: Key(
                key_id=row.key_id,
                role=Role(row.role),
                item_ids=frozenset(row.item_ids),
                created_at=row.created_at,
                revoked=row.revoked,
                label=row.label,
                expires_at=row.expires_at or math.inf,
            )
            for row in connection.execute(query)
        }


def revoke_key(database: Database, key_id: str) -> None:
    statement = update(api_keys).where(api_keys.c.key_id == key_id).values(revoked=True)
    with database.write("keys") as write:
        if not write.connection.execute(statement).rowcount:
            raise BadInput("no key has that id; `palate keys list` shows the ids")
