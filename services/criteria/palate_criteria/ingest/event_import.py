"""`palate criteria import-events`: check the whole file, then store it in one transaction."""

from itertools import compress
from pathlib import Path
from typing import get_args

import polars as pl

from palate import limits
from palate.answers.criteria import EventType
from palate.database.conflicts import Deletions
from palate.database.connection import Database
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.files.report import ImportReport
from palate.files.table import Table, read_table
from palate.progress import progress
from palate_criteria.storage.events import NewEvent, append_events

_TYPES = get_args(EventType)
_DEFAULT_TYPE: EventType = "visit"


def read_event_file(path: Path, options: ReadOptions) -> tuple[Table, pl.DataFrame]:
    """The rows have the first fields of `NewEvent`."""
    table = read_table(path, ["user_id", "item_id", "date"], ["type", "event_id"], options)
    columns = {
        "user_id": table.ids("user_id"),
        "item_id": table.ids("item_id"),
        "type": _types(table),
        "date": table.past_dates(),
        "event_id": table.texts("event_id", limits.ID_LENGTH),
    }
    return table, pl.DataFrame(columns)


def import_events(
    database: Database, path: Path, options: ReadOptions, restore_deleted: bool = False
) -> ImportReport:
    table, rows = read_event_file(path, options)
    rows = rows.sort("user_id", maintain_order=True)  # the table's own order, which writes fastest
    with database.write("events") as write:
        subjects = (
            (date, [("user", user_id), ("item", item_id)])
            for user_id, item_id, date in rows.select("user_id", "item_id", "date").iter_rows()
        )
        deletions = Deletions(write.connection, "criteria", subjects, len(rows), restore_deleted)
        events = (NewEvent(*row) for row in progress(rows.iter_rows(), "Storing events", len(rows)))
        added = append_events(write, compress(events, ~deletions.rows | restore_deleted))
        return table.report(added, 0, deletions.settle(write.connection))


def _types(table: Table) -> pl.Series:
    if "type" not in table.roles:
        for header, column in table.spare_columns().items():
            if table.holds_words(column, _TYPES):  # or every view would count as a visit
                raise BadInput(
                    f"{table.path}: the column {header!r} seems to hold the events' types; "
                    f"name it with --column type={header}"
                )
    types = table.texts("type").str.to_lowercase().fill_null(_DEFAULT_TYPE)
    table.reject("type", ~types.is_in(_TYPES), f"is none of {', '.join(_TYPES)}")
    return types
