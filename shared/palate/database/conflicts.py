"""Which of a file's rows an import takes, for ratings, photos and items alike."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection, delete, select

from palate.arrays import Bools
from palate.database.bulk import delete_in
from palate.database.connection import Service
from palate.database.ledger import Subject, short_hash
from palate.database.tables import deletions
from palate.files.report import Deleted
from palate.limits import DAY_SECONDS

# A local time read as UTC runs up to 14 hours ahead.
_CLOCK_DOUBT_SECONDS = DAY_SECONDS
_HASHES_KEPT = 2**16


class Tombstones:
    """When each subject was last deleted."""

    def __init__(self, connection: Connection, service: Service) -> None:
        rows = connection.execute(select(deletions).where(deletions.c.service == service))
        self._times = {row.subject_hash: row.deleted_at for row in rows}
        self._now = time.time()
        self._hash = lru_cache(_HASHES_KEPT)(short_hash)  # users and items repeat

    def __bool__(self) -> bool:
        return bool(self._times)

    def deleted_after(self, date: float | None, subjects: Iterable[Subject]) -> list[Subject]:
        """Those of a row's subjects whose deletion may be later than the row."""
        # A row with no date, or one still to come, could be of any age.
        earliest = -math.inf if date is None or date > self._now else date - _CLOCK_DOUBT_SECONDS
        return [s for s in subjects if self._times.get(self._hash(s), -math.inf) > earliest]


# Each of a file's rows: its date, and the subjects whose deletion would take it too.
DatedRows = Iterable[tuple[float | None, Iterable[Subject]]]


class Deletions:
    """`rows` marks those of a file's rows that belong to what was deleted."""

    def __init__(self, service: Service, count: int, restoring: bool) -> None:
        self._service = service
        self._restoring = restoring
        self._met: set[Subject] = set()
        self.rows = np.zeros(count, bool)

    def check(self, connection: Connection, which: Bools, rows: DatedRows) -> None:
        """`rows` are the file's that `which` marks. They may have been checked before."""
        self.rows[which] = False
        if tombstones := Tombstones(connection, self._service):
            for row, (date, subjects) in zip(np.flatnonzero(which).tolist(), rows, strict=True):
                if met := tombstones.deleted_after(date, subjects):
                    self.rows[row] = True
                    self._met.update(met)

    def settle(self, connection: Connection) -> Deleted:
        """Call once the rows are stored. Restored subjects lose their tombstones."""
        if self._restoring:
            own = delete(deletions).where(deletions.c.service == self._service)
            delete_in(connection, own, deletions.c.subject_hash, map(short_hash, self._met))
        kinds = Counter(kind for kind, *_ in self._met)
        return Deleted(int(self.rows.sum()), kinds["user"], kinds["item"], self._restoring)


def is_outdated(date: float | None, stored_date: float | None, restored: bool) -> bool:
    """Whether a file's row loses to the stored one. Undated, it arrives now, unless restored.

    A stored date that is still to come was a mistake, which must not block its correction.
    """
    if date is None or restored:
        return restored
    return stored_date is not None and date < stored_date <= time.time() + _CLOCK_DOUBT_SECONDS
