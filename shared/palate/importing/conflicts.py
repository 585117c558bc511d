"""Which of a file's rows an import takes, for ratings, photos and items alike."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np
from sqlalchemy import Connection, select

from palate.arrays import Bools
from palate.database.bulk import select_in
from palate.database.connection import Service
from palate.database.tables import deletions
from palate.files.dates import latest_plausible
from palate.files.report import Deleted
from palate.importing.ledger import Subject, forget_deletions, short_hash
from palate.limits import DAY_SECONDS

# A local time read as UTC runs up to 14 hours ahead.
_CLOCK_DOUBT_SECONDS = DAY_SECONDS
_HASHES_KEPT = 2**16
_DELETED = {service: select(deletions).filter_by(service=service) for service in get_args(Service)}


class DatedRow(NamedTuple):
    """A file's row: its date, and the subjects whose deletion would take it too."""

    date: float | None
    has_zone: bool
    subjects: list[Subject]


DatedRows = Iterable[DatedRow]


class Tombstones:
    """When each of these subjects was last deleted; with none named, each of the service's."""

    def __init__(
        self, connection: Connection, service: Service, subjects: Iterable[Subject] | None = None
    ) -> None:
        self._hash = lru_cache(_HASHES_KEPT)(short_hash)  # users and items repeat
        hashes = None if subjects is None else set(map(self._hash, subjects))
        rows = select_in(connection, _DELETED[service], deletions.c.subject_hash, hashes)
        self._times = {row.subject_hash: row.deleted_at for row in rows}
        self._latest = latest_plausible(has_zone=True)

    def __bool__(self) -> bool:
        return bool(self._times)

    def deleted_at(self, subject: Subject) -> float:
        """When the subject was last deleted, or minus infinity if it never was."""
        return float(self._times.get(self._hash(subject), -math.inf))

    def deleted_after(self, row: DatedRow) -> list[Subject]:
        """The row's subjects that may have been deleted after the row's date."""
        return [own for own in row.subjects if self.deleted_at(own) > self._earliest(row, own)]

    def _earliest(self, row: DatedRow, subject: Subject) -> float:
        if row.date is None or row.date > self._latest:  # it could be of any age
            return -math.inf
        # An erased user must stay out even where a site calls its local times UTC.
        is_sure = row.has_zone and subject[0] != "user"
        return row.date if is_sure else row.date - _CLOCK_DOUBT_SECONDS


class Deletions:
    """Tracks which of a file's rows belong to something deleted; `rows` is their mask."""

    def __init__(self, service: Service, count: int, restoring: bool) -> None:
        self._service = service
        self._restoring = restoring
        self._met: set[Subject] = set()
        self.rows = np.zeros(count, bool)

    def check(self, connection: Connection, which: Bools, rows: DatedRows) -> None:
        """Check, or check again, the file's `rows` that the mask `which` selects."""
        self.rows[which] = False
        if tombstones := Tombstones(connection, self._service):
            for at, row in zip(np.flatnonzero(which).tolist(), rows, strict=True):
                if met := tombstones.deleted_after(row):
                    self.rows[at] = True
                    self._met.update(met)

    def settle(self, connection: Connection) -> Deleted:
        """Count what was deleted, and clear restored tombstones. Call once the rows are stored."""
        if self._restoring:
            forget_deletions(connection, self._service, self._met)
        kinds = Counter(kind for kind, *_ in self._met)
        return Deleted(int(self.rows.sum()), kinds["user"], kinds["item"], self._restoring)


def is_outdated(date: float | None, stored_date: float | None, restored: bool) -> bool:
    """Whether a file's row loses to the stored one. A restored row does; an undated one wins.

    A stored date that is still to come was a mistake, which must not block its correction.
    """
    if date is None or restored:
        return restored
    return stored_date is not None and date < stored_date <= time.time() + _CLOCK_DOUBT_SECONDS
