"""What keeps a file's rows from undoing a later write or deletion.

A receipt is the hash of the row last imported for a rating or a photo. A tombstone is the hash of
a deleted subject, with the time. Hashed ratings are easily guessed, so a receipt is deleted with
its row.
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


class ImportLedger:
    """The receipts of one file's rows, from the `short_hashes` of their subjects and contents."""

    def __init__(self, service: Service, subjects: Ints, contents: Ints) -> None:
        self.service = service
        self.subjects, self._contents = subjects, contents
        self._order = np.argsort(subjects)

    def __len__(self) -> int:
        return len(self._order)

    def receipts_of(self, rows: Bools) -> dict[str, Any]:
        """The receipts of the marked rows, as columns sorted by the table's key."""
        order = self._order[rows[self._order]]
        hashes = {"subject_hash": self.subjects[order], "content_hash": self._contents[order]}
        return {"service": self.service, **hashes}

    def unseen(self, connection: Connection, rows: Bools | None = None) -> Bools:
        """A mask of the rows that differ from their last import, among `rows` or else all."""
        query = select(receipts.c.subject_hash, receipts.c.content_hash).where(
            receipts.c.service == self.service
        )
        unseen = np.zeros(len(self), bool)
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
    """The subjects whose last imported row equals one of their `contents`."""
    subjects = {short_hash(subject): subject for subject in contents}
    query = select(receipts).where(receipts.c.service == service)
    return {
        subjects[row.subject_hash]
        for row in select_in(connection, query, receipts.c.subject_hash, subjects)
        if row.content_hash in map(short_hash, contents[subjects[row.subject_hash]])
    }


def forget_receipts(
    write: Write, subjects: Iterable[Subject], service: Service | None = None
) -> None:
    """Delete the subjects' receipts, in the write's own service unless another is named."""
    statement = delete(receipts).where(receipts.c.service == (service or write.service))
    delete_in(write.connection, statement, receipts.c.subject_hash, map(short_hash, subjects))


def record_deletions(write: Write, subjects: Iterable[Subject]) -> None:
    now, distinct = time.time(), set(subjects)
    rows = (
        {"service": write.service, "subject_hash": short_hash(subject), "deleted_at": now}
        for subject in distinct
    )
    upsert(write.connection, deletions, rows)
    forget_receipts(write, distinct)


def forget_deletions(connection: Connection, service: Service, subjects: Iterable[Subject]) -> None:
    statement = delete(deletions).where(deletions.c.service == service)
    delete_in(connection, statement, deletions.c.subject_hash, map(short_hash, subjects))
