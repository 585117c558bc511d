"""`palate criteria import-events`: check and stage the file, then merge it in one transaction."""

import time
from itertools import starmap
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from palate.answers.criteria import EventType
from palate.arrays import Bools
from palate.database.connection import Database, Write
from palate.database.journal import changes_since, read_position, touch
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.files.report import ImportReport
from palate.files.table import Table
from palate.importing.conflicts import DatedRow, DatedRows, Deletions
from palate.importing.ledger import short_hashes
from palate.importing.staging import Staging
from palate.items.unknown import say_unknown
from palate.progress import say
from palate_criteria.ingest.meal_times import read_meal_times
from palate_criteria.storage.events import (
    PASSING,
    deleted_items,
    event_subjects,
    identity_of,
    note_events,
)
from palate_criteria.storage.expiry import expired_until
from palate_criteria.storage.tables import events

_TYPES = get_args(EventType)
_DEFAULT_TYPE: EventType = "visit"


def read_event_file(path: Path, options: ReadOptions) -> tuple[Table, pl.DataFrame]:
    optional = ["type", "event_id", "answer_id", "at"]
    table = Table(path, ["user_id", "item_id", "date"], optional, options)
    columns = {
        "user_id": table.ids("user_id"),
        "item_id": table.ids("item_id"),
        "type": _types(table),
        "date": table.dates(strict_future=True),
        "has_zone": table.has_zone,
        "event_id": table.ids("event_id", required=False),
        "answer_id": table.ids("answer_id", required=False),
    }
    columns["at"] = read_meal_times(table, columns["type"] == "book")
    table.reject("date", table.given("date").is_null(), "is blank")
    table.faults.check()
    return table, pl.DataFrame(columns).filter(~table.faults.bad)


def import_events(
    database: Database, path: Path, options: ReadOptions, restore_deleted: bool = False
) -> ImportReport:
    table, understood = read_event_file(path, options)
    identifying = understood.select("item_id", "type", "date", "event_id").iter_rows()
    now = time.time()
    given = understood.with_columns(identity=short_hashes(starmap(identity_of, identifying)))
    # In the order of the table's key. Of repeats, the first is kept.
    given = given.sort("user_id", "identity", maintain_order=True)
    rows = given.with_columns(pl.col("date").clip(None, now), arrived_at=pl.lit(now))
    deletions = Deletions("criteria", len(rows), restore_deleted)
    with database.read() as connection:
        position = read_position(connection, "criteria")
        deletions.check(connection, np.ones(len(rows), bool), _dated(given))
        is_old = given["date"] <= expired_until(connection)
        gone_items = deleted_items(connection, rows["item_id"].unique().to_list())
    is_passing = rows["type"].is_in(PASSING)
    # Or a log that is imported each night would bring its views back for ever.
    expired = (is_old & is_passing).to_numpy()
    if expired.any() and not restore_deleted:
        say(f"Skipping views and clicks as old as some that have expired: {expired.sum():,}")
    # As over HTTP, a page that was left open brings no deleted item back.
    is_stray = (is_passing & rows["item_id"].is_in(list(gone_items))).to_numpy()

    def wanted() -> Bools:
        """As of the latest check for deletions."""
        return np.asarray(~(deletions.rows | expired | is_stray) | restore_deleted)

    with database.draft("events", dry_run=options.dry_run) as draft:
        staging = Staging(draft.connection, events, rows.drop("event_id", "has_zone").columns)
        staging.add(rows.filter(wanted()))

        write = draft.begin()
        changes = changes_since(write.connection, "criteria", position)
        for column, gone in (
            ("user_id", changes.deleted_users),
            ("item_id", changes.deleted_items),
        ):
            stale = rows[column].is_in(list(gone)).to_numpy()
            if stale.any():
                deletions.check(write.connection, stale, _dated(given.filter(stale)))
                staging.drop(column, gone)
                staging.add(rows.filter(stale & wanted()))
        merging = staging.merging(overwrite=False).returning(events.c.user_id, events.c.item_id)
        added = write.connection.execute(merging).all()
        note_events(write, {user_id for user_id, _ in added}, {item_id for _, item_id in added})
        timed = _fill_meal_times(write, staging) if rows["at"].is_not_null().any() else 0
        say_unknown(write.connection)
        deleted = deletions.settle(write.connection)
        return ImportReport.of(table, understood, len(added), timed, deleted)


def _fill_meal_times(write: Write, staging: Staging) -> int:
    """Give `at` to the file's bookings that were stored without it, and count them."""
    filling = staging.filling("at").where(events.c.type == "book").returning(events.c.user_id)
    user_ids = write.connection.scalars(filling).all()
    touch(write, "user", user_ids)
    return len(user_ids)


def _dated(rows: pl.DataFrame) -> DatedRows:
    columns = "user_id", "item_id", "date", "has_zone"
    for user_id, item_id, date, has_zone in rows.select(columns).iter_rows():
        yield DatedRow(date, has_zone, event_subjects(user_id, item_id))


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
