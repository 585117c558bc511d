"""`palate criteria import-events`: check the whole file, then store it in one transaction."""

from itertools import compress
from pathlib import Path
from typing import get_args

import polars as pl

from palate.answers.criteria import EventType
from palate.database.conflicts import Deletions
from palate.database.connection import Database
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.files.report import ImportReport
from palate.files.table import Table
from palate.progress import progress, say
from palate_criteria.storage.events import PASSING, NewEvent, append_events, expired_until

_TYPES = get_args(EventType)
_DEFAULT_TYPE: EventType = "visit"


def read_event_file(path: Path, options: ReadOptions) -> tuple[Table, pl.DataFrame]:
    """The rows have the first fields of `NewEvent`."""
    table = Table(path, ["user_id", "item_id", "date"], ["type", "event_id", "answer_id"], options)
    columns = {
        "user_id": table.ids("user_id"),
        "item_id": table.ids("item_id"),
        "type": _types(table),
        "date": table.dates(strict_future=True),
        "event_id": table.ids("event_id", required=False),
        "answer_id": table.ids("answer_id", required=False),
    }
    table.reject("date", table.given("date").is_null(), "is blank")
    table.faults.check()
    return table, pl.DataFrame(columns).filter(~table.faults.bad)


def import_events(
    database: Database, path: Path, options: ReadOptions, restore_deleted: bool = False
) -> ImportReport:
    table, understood = read_event_file(path, options)
    rows = understood.sort("user_id", maintain_order=True)  # the order that writes fastest
    with database.write("events", dry_run=options.dry_run) as write:
        subjects = (
            (date, [("user", user_id), ("item", item_id)])
            for user_id, item_id, date in rows.select("user_id", "item_id", "date").iter_rows()
        )
        deletions = Deletions(write.connection, "criteria", subjects, len(rows), restore_deleted)
        events = (NewEvent(*row) for row in progress(rows.iter_rows(), "Storing events", len(rows)))
        # Or a log that is imported each night would bring its views back for ever.
        is_old = rows["date"] <= expired_until(write.connection)
        expired = (is_old & rows["type"].is_in(PASSING)).to_numpy()
        if expired.any() and not restore_deleted:
            say(f"Skipping views and clicks as old as some that have expired: {expired.sum():,}")
        added = append_events(
            write, compress(events, ~(deletions.rows | expired) | restore_deleted)
        )
        return ImportReport.of(table, understood, added, 0, deletions.settle(write.connection))


def _types(table: Table) -> pl.Series:
    if "type" not in table.roles:
        for header, column in table.spare_columns():
            are_types = table.given(column).drop_nulls().str.to_lowercase().is_in(_TYPES)
            if 2 * are_types.sum() > len(are_types):  # or every view would count as a visit
                raise BadInput(
                    f"{table.path}: the column {header!r} seems to hold the events' types; "
                    f"name it with --column type={header}"
                )
    types = table.texts("type", exact=True).str.to_lowercase().fill_null(_DEFAULT_TYPE)
    table.reject("type", ~types.is_in(_TYPES), f"is none of {', '.join(_TYPES)}")
    return types
