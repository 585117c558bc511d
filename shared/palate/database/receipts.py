"""What keeps an old file from undoing a later write or deletion.

A receipt is the hash of a file, or of the row last imported for a subject. A deletion record
is the hash of what was deleted, with the time. Neither holds an id or a rating in the clear.
"""

import hashlib
import time
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import orjson
from sqlalchemy import Connection, select

from palate.arrays import Bools
from palate.database.bulk import select_in, upsert
from palate.database.connection import Service, Write
from palate.database.tables import deletions, receipts


def _hash(value: Any) -> int:
    digest = hashlib.blake2b(orjson.dumps(value), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class Receipts:
    """For one file's rows, each given as its subject and its content."""

    def __init__(self, rows: Iterable[tuple[Any, Any]]) -> None:
        hashes = np.fromiter(
            ((_hash(subject), _hash(content)) for subject, content in rows), (np.int64, 2)
        )
        self._order = np.argsort(hashes[:, 0])
        self._hashes = hashes[self._order]
        self._file = _hash(hashlib.sha256(self._hashes.tobytes()).hexdigest())

    def unseen(self, connection: Connection, service: Service) -> Bools:
        """The rows that say something other than the last import said of their subject."""
        query = select(receipts.c.subject_hash, receipts.c.content_hash).where(
            receipts.c.service == service
        )
        unseen = np.zeros(len(self._order), bool)
        if connection.execute(query.where(receipts.c.subject_hash == self._file)).first():
            return unseen
        unseen[:] = True
        if connection.execute(query.limit(1)).first():
            subjects = self._hashes[:, 0].copy()
            found = select_in(connection, query, receipts.c.subject_hash, map(int, subjects))
            known = np.fromiter(map(tuple, found), (np.int64, 2))
            at = np.searchsorted(subjects, known[:, 0])
            unseen[self._order[at]] = self._hashes[at, 1] != known[:, 1]
        return unseen

    def record(self, write: Write, rows: Bools) -> None:
        hashes = self._hashes[rows[self._order]]
        upsert(write.connection, receipts, ((write.service, *pair.tolist()) for pair in hashes))
        upsert(write.connection, receipts, [(write.service, self._file, 0)])


def record_deletions(write: Write, subjects: Iterable[tuple[str, ...]]) -> None:
    now = time.time()
    upsert(write.connection, deletions, ((write.service, _hash(s), now) for s in set(subjects)))


class Deletions:
    def __init__(self, times: dict[int, float]) -> None:
        self._times = times

    @classmethod
    def read(cls, connection: Connection, service: Service) -> Self:
        query = select(deletions.c.subject_hash, deletions.c.deleted_at)
        rows = connection.execute(query.where(deletions.c.service == service))
        return cls({row.subject_hash: row.deleted_at for row in rows})

    def follow(self, date: float | None, *subjects: tuple[str, ...]) -> bool:
        """Whether any of the subjects was deleted after `date`."""
        if date is None or not self._times:
            return False
        return any(self._times.get(_hash(subject), -np.inf) >= date for subject in subjects)
