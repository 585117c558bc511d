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

from palate.arrays import Bools, Ints
from palate.database.bulk import batched, delete_in, select_in, upsert
from palate.database.connection import Service, Write
from palate.database.journal import read_metadata
from palate.database.tables import deletions, receipts

# A kind and its ids, such as ("rating", user_id, item_id).
Subject = tuple[str, ...]


def short_hash(value: Any) -> int:
    return int.from_bytes(_digest(value), "big", signed=True)


def short_hashes(values: Iterable[Any]) -> Ints:
    digests = (b"".join(map(_digest, batch)) for batch in batched(values))
    return np.frombuffer(b"".join(digests), ">i8").astype(np.int64)


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(orjson.dumps(value), digest_size=8).digest()


def slow_hash(value: int, salt: str) -> int:
    digest = hashlib.scrypt(str(value).encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=8)
    return int.from_bytes(digest, "big", signed=True)


class ImportLedger:
    """The receipts of one file's rows, from the `short_hashes` of their subjects and contents.

    A full export `is_current`: it may well be the same as an earlier one, and is then no less true.
    """

    def __init__(
        self,
        connection: Connection,
        service: Service,
        subjects: Ints,
        contents: Ints,
        is_current: bool = False,
    ) -> None:
        self._is_current = is_current
        self.was_seen = False
        self.service = service
        self.subjects, self._contents = subjects, contents
        self._order = np.argsort(subjects)
        hashes = np.column_stack([subjects, contents])[self._order]
        whole_file = short_hash(hashlib.sha256(hashes.tobytes()).hexdigest())
        self._file = slow_hash(whole_file, read_metadata(connection, service, "ledger_salt"))

    def __len__(self) -> int:
        return len(self._order)

    def receipts_of(self, rows: Bools) -> dict[str, Any]:
        """As columns, in the order of the table's key."""
        order = self._order[rows[self._order]]
        hashes = {"subject_hash": self.subjects[order], "content_hash": self._contents[order]}
        return {"service": self.service, **hashes}

    def record_file(self, write: Write) -> None:
        row = {"service": self.service, "subject_hash": self._file, "content_hash": 0}
        upsert(write.connection, receipts, [row])

    def unseen(self, connection: Connection, rows: Bools | None = None) -> Bools:
        """Of all rows or of these, which say something other than the last import did."""
        query = select(receipts.c.subject_hash, receipts.c.content_hash).where(
            receipts.c.service == self.service
        )
        unseen = np.zeros(len(self), bool)
        own_receipt = query.where(receipts.c.subject_hash == self._file)
        self.was_seen = connection.execute(own_receipt).first() is not None
        if self.was_seen and not self._is_current:
            return unseen
        order = self._order if rows is None else self._order[rows[self._order]]
        unseen[order] = True
        if connection.execute(query.limit(1)).first():
            subjects = self.subjects[order]
            found = select_in(connection, query, receipts.c.subject_hash, subjects.tolist())
            known = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 2)
            at = order[np.searchsorted(subjects, known[:, 0])]
            unseen[at] = self._contents[at] != known[:, 1]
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
