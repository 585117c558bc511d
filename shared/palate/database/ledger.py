"""What keeps an old file from undoing a later write or deletion.

A receipt is the hash of a file, or of the row last imported for a subject. A tombstone is the
hash of a deleted subject, with the time. Hashed ratings are easily guessed, so a row's receipt
is deleted with the row, and a file's is slow to compute.
"""

import hashlib
import time
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection, delete, select

from palate.arrays import Bools
from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Service, Write
from palate.database.journal import read_metadata
from palate.database.tables import deletions, receipts

# A kind and its ids, such as ("rating", user_id, item_id).
Subject = tuple[str, ...]


def short_hash(value: Any) -> int:
    digest = hashlib.blake2b(orjson.dumps(value), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def slow_hash(value: int, salt: str) -> int:
    digest = hashlib.scrypt(str(value).encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=8)
    return int.from_bytes(digest, "big", signed=True)


class ImportLedger:
    """The receipts of one file's rows, each given as its subject and its content.

    A full export `is_current`: it may well be the same as an earlier one, and is then no less true.
    """

    def __init__(
        self,
        connection: Connection,
        service: Service,
        rows: Iterable[tuple[Subject, Any]],
        is_current: bool = False,
    ) -> None:
        self._is_current = is_current
        self.was_seen = False
        hashes = np.fromiter(
            ((short_hash(subject), short_hash(content)) for subject, content in rows), (np.int64, 2)
        )
        self.service = service
        self._order = np.argsort(hashes[:, 0])
        self._hashes = hashes[self._order]
        whole_file = short_hash(hashlib.sha256(self._hashes.tobytes()).hexdigest())
        self._file = slow_hash(whole_file, read_metadata(connection, service, "ledger_salt"))

    def __len__(self) -> int:
        return len(self._order)

    def record(self, write: Write, rows: Bools) -> None:
        hashes = self._hashes[rows[self._order]]
        pairs = chain((pair.tolist() for pair in hashes), [(self._file, 0)])
        named = (
            {"service": write.service, "subject_hash": subject, "content_hash": content}
            for subject, content in pairs
        )
        upsert(write.connection, receipts, named)

    def unseen(self, connection: Connection) -> Bools:
        """The rows that say something other than the last import said of their subject."""
        query = select(receipts.c.subject_hash, receipts.c.content_hash).where(
            receipts.c.service == self.service
        )
        unseen = np.zeros(len(self._order), bool)
        own_receipt = query.where(receipts.c.subject_hash == self._file)
        self.was_seen = connection.execute(own_receipt).first() is not None
        if self.was_seen and not self._is_current:
            return unseen
        unseen[:] = True
        if connection.execute(query.limit(1)).first():
            subjects = self._hashes[:, 0].copy()
            found = select_in(connection, query, receipts.c.subject_hash, map(int, subjects))
            known = np.fromiter(map(tuple, found), (np.int64, 2))
            at = np.searchsorted(subjects, known[:, 0])
            unseen[self._order[at]] = self._hashes[at, 1] != known[:, 1]
        return unseen


def last_imported(
    connection: Connection, service: Service, contents: Mapping[Subject, list[Any]]
) -> set[Subject]:
    """The subjects of which the last import said one of these contents."""
    subjects = {short_hash(subject): subject for subject in contents}
    query = select(receipts).where(receipts.c.service == service)
    return {
        subjects[row.subject_hash]
        for row in select_in(connection, query, receipts.c.subject_hash, subjects)
        if row.content_hash in map(short_hash, contents[subjects[row.subject_hash]])
    }


def forget_receipts(write: Write, subjects: Iterable[Subject]) -> None:
    statement = delete(receipts).where(receipts.c.service == write.service)
    delete_in(write.connection, statement, receipts.c.subject_hash, map(short_hash, subjects))


def record_deletions(write: Write, subjects: Iterable[Subject]) -> None:
    now, distinct = time.time(), set(subjects)
    rows = (
        {"service": write.service, "subject_hash": short_hash(subject), "deleted_at": now}
        for subject in distinct
    )
    upsert(write.connection, deletions, rows)
    forget_receipts(write, distinct)
