"""`import-items`, through either service."""

from dataclasses import replace
from itertools import compress, islice
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl

from palate.database.connection import Database, Service, Write
from palate.files.columns import ReadOptions
from palate.files.items import read_item_file
from palate.files.report import SAMPLE_ROWS, ImportReport, LookAlikes
from palate.importing.conflicts import DatedRow, Deletions
from palate.importing.edits import after_changes, after_import
from palate.importing.ledger import forget_receipts, last_imported
from palate.items.look_alikes import find_look_alikes
from palate.items.records import (
    ensure_items,
    has_details,
    read_details,
    read_edits,
    read_items,
    store_details,
    store_edits,
    unlisted,
)
from palate.items.unknown import record_items_table, say_unknown

# By item, the details that a file gives.
Rows = dict[str, dict[str, Any]]

# The details that a receipt from revision 0008 covers.
_RECEIPTED = {"name", "city", "tags", "price", "latitude", "longitude", "hidden"}


def import_items(
    database: Database,
    service: Service,
    path: Path,
    options: ReadOptions,
    restore_deleted: bool = False,
) -> ImportReport:
    started_at = options.start()
    table, rows = read_item_file(path, options)
    described = {item_id: given for item_id, given in rows.items() if given}
    understood = pl.DataFrame(
        [{"item_id": key, **own} for key, own in islice(described.items(), SAMPLE_ROWS)]
    )
    look_alikes = _look_alikes(database, service, described)
    with database.write(service, dry_run=options.dry_run) as write:
        is_first_table = not has_details(write.connection)
        record_items_table(write)
        # An item that has started again takes details. Its tombstone still keeps old ratings out.
        new = unlisted(write.connection, service, rows)
        rows = {key: given for key, given in rows.items() if given or key not in new}
        deletions = Deletions(service, len(rows), restore_deleted)
        dated = (DatedRow(None, False, [("item", key)] if key in new else []) for key in rows)
        deletions.check(write.connection, np.ones(len(rows), bool), dated)
        rows = dict(compress(rows.items(), ~deletions.rows | restore_deleted))
        added = ensure_items(write, rows, are_founding=is_first_table)
        changed = _apply(write.also("items"), rows, "hidden" in table.roles, started_at)
        say_unknown(write.connection)
        deleted = deletions.settle(write.connection)
    report = ImportReport.of(table, understood, len(added), len(changed - added), deleted)
    return replace(report, look_alikes=look_alikes)


def _look_alikes(database: Database, service: Service, rows: Rows) -> list[LookAlikes]:
    """The file's spellings that look like each other, or like those of other stored items."""
    with database.read() as connection:
        stored = read_items(connection, service)
    merged = {key: {**stored.get(key, {}), **given} for key, given in rows.items()}
    return find_look_alikes({**stored, **merged}.values(), rows.values())


def _apply(write: Write, rows: Rows, tells_hidden: bool, started_at: float) -> set[str]:
    """Store the rows' details, respecting people's edits, and return the items that changed.

    A blank `hidden` is false, so it can reopen an item.
    """
    stored, edits = read_details(write.connection, rows), read_edits(write.connection, rows)
    repeated, details = _as_last_imported(write, rows), {}
    for item_id, row in rows.items():
        given, own = ({"hidden": False} | row if tells_hidden else row), edits.get(item_id, {})
        if item_id in repeated:  # so people made whatever differs
            said = _receipted(given)
            others = {name: edit for name, edit in own.items() if name not in said}
            now = {name: stored[item_id][name] for name in said}
            own = edits[item_id] = after_changes(others, said, now, made_at=0)
            given = {name: value for name, value in given.items() if name not in said}
        details[item_id], standing = after_import(own, given, started_at)
        if own:
            edits[item_id] = standing
    store_edits(write, edits)
    return store_details(write, details, stored)


def _receipted(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name in _RECEIPTED}


def _as_last_imported(write: Write, rows: Rows) -> set[str]:
    """The rows that match a receipt from revision 0008, which kept no edits. Each is used once."""
    contents: dict[tuple[str, ...], list[Any]] = {
        ("item", key): [_receipted(row)] for key, row in rows.items()
    }
    matching = set()
    for service in get_args(Service):
        matching |= {item_id for _, item_id in last_imported(write.connection, service, contents)}
        forget_receipts(write, contents, service)
    return matching
