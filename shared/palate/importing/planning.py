"""Which of a file's rows say something new. The plan is made while other writes go on."""

import numpy as np
import polars as pl
from sqlalchemy import Connection

from palate.arrays import Bools
from palate.database.connection import Write
from palate.database.tables import receipts
from palate.files.report import Deleted
from palate.importing.conflicts import DatedRows, Deletions
from palate.importing.ledger import ImportLedger
from palate.importing.staging import Staging


class ImportPlan:
    """Which of a file's rows to store.

    `wanted` marks the new or changed rows. Those marked `deleted` are wanted only when restoring.
    """

    def __init__(
        self, connection: Connection, ledger: ImportLedger, rows: DatedRows, restore_deleted: bool
    ) -> None:
        self._ledger, self._restoring = ledger, restore_deleted
        self._deletions = Deletions(ledger.service, len(ledger), restore_deleted)
        self._staging: Staging | None = None
        self.deleted = self._deletions.rows
        self.wanted = np.zeros(len(ledger), bool)
        self.revise(connection, np.ones(len(ledger), bool), rows)

    def revise(self, connection: Connection, which: Bools, rows: DatedRows) -> None:
        """Judge again the rows that `which` marks."""
        self._deletions.check(connection, which, rows)
        unseen = self._ledger.unseen(connection, which)
        self.wanted[which] = np.where(self.deleted, self._restoring, unseen)[which]
        if self._staging:
            self._staging.drop("subject_hash", self._ledger.subjects[which].tolist())
            self._staging.add(pl.DataFrame(self._ledger.receipts_of(self.wanted & which)))

    def stage(self, connection: Connection) -> Staging:
        """Put the wanted rows' receipts in a temporary table, so that `record` only merges them."""
        self._staging = Staging(connection, receipts, receipts.c.keys())
        self._staging.add(pl.DataFrame(self._ledger.receipts_of(self.wanted)))
        return self._staging

    def record(self, write: Write) -> Deleted:
        """Store the receipts, and count what was deleted. Call once the rows are stored."""
        staging = self._staging or self.stage(write.connection)
        write.connection.execute(staging.merging())
        return self._deletions.settle(write.connection)
