"""`import-items`, through either service."""

from itertools import compress, islice
from pathlib import Path

import polars as pl

from palate.database.conflicts import DatedRow
from palate.database.connection import Database, Service
from palate.database.items import put_items, read_items
from palate.database.ledger import ImportLedger, short_hashes
from palate.database.planning import ImportPlan
from palate.files.columns import ReadOptions
from palate.files.items import read_item_file
from palate.files.report import SAMPLE_ROWS, ImportReport


def import_items(
    database: Database,
    service: Service,
    path: Path,
    options: ReadOptions,
    restore_deleted: bool = False,
) -> ImportReport:
    table, fields = read_item_file(path, options)
    understood = pl.DataFrame(
        [{"item_id": key, **own} for key, own in islice(fields.items(), SAMPLE_ROWS)]
    )
    with database.read() as connection:
        hashes = short_hashes(("item", key) for key in fields), short_hashes(fields.values())
        ledger = ImportLedger(connection, service, *hashes)
        other: Service = "photos" if service == "criteria" else "criteria"
        seen = compress(fields, ~ImportLedger(connection, other, *hashes).unseen(connection))
        # Details are shared, so a row that came through the other service only lists its item.
        fields |= {item_id: {} for item_id in read_items(connection, other, seen)}
    with database.write(service, dry_run=options.dry_run) as write:
        # An item that has started again takes details. Its tombstone still keeps old ratings out.
        listed = read_items(write.connection, service, fields)
        rows = (DatedRow(None, False, [] if key in listed else [("item", key)]) for key in fields)
        plan = ImportPlan(write.connection, ledger, rows, restore_deleted)
        fresh = {item_id: fields[item_id] for item_id in compress(fields, plan.wanted)}
        added = put_items(write, fresh)
        return ImportReport.of(table, understood, added, len(fresh) - added, plan.record(write))
