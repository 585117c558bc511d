"""`palate criteria import`: check and stage the whole file, then merge it in one transaction."""

from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection, Row

from palate.arrays import Bools
from palate.database.connection import Database, Write
from palate.database.journal import Position, changes_since, read_position
from palate.files.report import ImportReport
from palate.importing.conflicts import DatedRow, DatedRows
from palate.importing.ledger import ImportLedger, short_hashes
from palate.importing.planning import ImportPlan
from palate.importing.staging import Staging
from palate.importing.syncing import Key, Sync
from palate_criteria.ingest.conflict_resolution import winners
from palate_criteria.ingest.rating_file import RatingFile, RatingOptions, read_rating_file
from palate_criteria.storage.ratings import Rating, delete_ratings, note_ratings, rating_subjects
from palate_criteria.storage.schema import first_criteria_count, read_schema, record_schema
from palate_criteria.storage.tables import ratings
from palate_criteria.storage.withholding import Written, with_dates

_BLANK = np.array(np.nan, "<f4").tobytes()


def import_ratings(database: Database, path: Path, options: RatingOptions) -> ImportReport:
    """Import a ratings file. Users whose data changes meanwhile are planned again at commit."""
    started_at = options.read.start()
    with database.read() as connection:
        recorded = read_schema(connection)
        first_count = first_criteria_count(connection, recorded) if recorded else None
    file, sync = read_rating_file(path, options, recorded, first_count), options.sync
    packed = file.scores.view(f"V{file.scores.itemsize * file.schema.width}").ravel()
    given = file.rows.with_row_index("row").with_columns(
        scores=pl.Series(packed.tolist(), dtype=pl.Binary), has_zone=file.has_zone
    )
    # A few hours ahead is a time zone, and counts as the import's start.
    rows = given.with_columns(pl.col("date").clip(None, started_at))

    def judge(connection: Connection, which: Bools, held: set[Key]) -> pl.DataFrame:
        wanted = rows.with_columns(restored=plan.deleted).filter(plan.wanted & which)
        return winners(connection, file.schema, wanted, held, started_at)

    with database.read() as connection:
        position = read_position(connection, "criteria")
        first_count = file.schema.width - 1 if first_count is None else first_count
        ledger = _ledger(given, first_count)
        plan = ImportPlan(connection, ledger, _dated(given), options.restore_deleted)
        won = judge(connection, plan.wanted, _held(connection, sync))
    with database.draft("criteria", dry_run=options.read.dry_run) as draft:
        staging = Staging(draft.connection, ratings, Rating._fields)
        staging.add(won)
        plan.stage(draft.connection)
        written = _written(file, won)

        write = draft.begin()
        record_schema(write, file.schema)
        held = _held(write.connection, sync)
        if user_ids := _overtaken(write, position, rows):
            stale = rows["user_id"].is_in(user_ids).to_numpy()
            plan.revise(write.connection, stale, _dated(given.filter(stale)))
            redone = judge(write.connection, stale, held)
            staging.drop("user_id", user_ids)
            staging.add(redone)
            won = pl.concat([won.filter(~pl.col("user_id").is_in(user_ids)), redone])
            written = _written(file, won)
        write.connection.execute(staging.merging())
        note_ratings(write, written)
        deleted = plan.record(write)
        removed = _sync(write, sync, held, file, rows) if sync else None
    added = won["old_scores"].null_count()
    return ImportReport.of(file.table, file.sample, added, len(won) - added, deleted, removed)


def _ledger(rows: pl.DataFrame, first_count: int) -> ImportLedger:
    subjects = zip(repeat("rating"), rows["user_id"].to_list(), rows["item_id"].to_list())
    distinct = rows.select("scores", "date").unique()
    contents = (_content(scores, date, first_count) for scores, date in distinct.iter_rows())
    hashed = distinct.with_columns(content=short_hashes(contents))
    joined = rows.join(hashed, distinct.columns, "left", nulls_equal=True, maintain_order="left")
    hashes = short_hashes(subjects), joined["content"].to_numpy()
    return ImportLedger("criteria", *hashes)


def _content(scores: bytes, date: float | None, first_count: int) -> tuple[str, float | None]:
    """A row's content to hash, less trailing blanks of later criteria, which leave it the same."""
    while len(scores) > (1 + first_count) * len(_BLANK) and scores.endswith(_BLANK):
        scores = scores.removesuffix(_BLANK)
    return scores.hex(), date


def _dated(rows: pl.DataFrame) -> DatedRows:
    columns = "user_id", "item_id", "date", "has_zone"
    for user_id, item_id, date, has_zone in rows.select(columns).iter_rows():
        yield DatedRow(date, has_zone, rating_subjects(user_id, item_id))


def _overtaken(write: Write, position: Position, rows: pl.DataFrame) -> list[str]:
    """The file's users who were written to since `position`, or who rate an item deleted since."""
    changes = changes_since(write.connection, "criteria", position)
    is_changed = pl.col("user_id").is_in(list(changes.users | changes.deleted_users))
    rates_deleted = pl.col("item_id").is_in(list(changes.deleted_items))
    return rows.filter(is_changed | rates_deleted)["user_id"].unique().to_list()


def _held(connection: Connection, sync: Sync | None) -> set[Key]:
    return sync.held(connection, ratings) if sync else set()


def _written(file: RatingFile, won: pl.DataFrame) -> Written:
    scores = np.column_stack([won["date"].to_numpy(), file.scores[won["row"].to_numpy()]])
    is_rival, replaced = won["old_scores"].is_not_null(), np.full_like(scores, np.nan)
    old = won.filter(is_rival).select("old_scores", "old_date").rows()
    replaced[is_rival.to_numpy()] = with_dates(old, file.schema.width)
    return Written(won["user_id"].to_list(), won["item_id"].to_list(), scores, replaced)


def _sync(write: Write, sync: Sync, held: set[Key], file: RatingFile, rows: pl.DataFrame) -> int:
    listed = {row[:2]: Rating(*row) for row in rows.select(Rating._fields).iter_rows()}

    def is_from_file(row: Row[Any]) -> bool:
        given = listed[row.user_id, row.item_id]
        # It may have been stored before a criterion was added.
        stored = (row.scores + _BLANK * file.schema.width)[: len(given.scores)]
        return bool((stored, row.date) == (given.scores, given.date))

    gone = sync.settle(write.connection, ratings, held, listed, is_from_file, file.unread)
    delete_ratings(write, [(user_id, item_id) for user_id, item_id in gone], for_good=False)
    return len(gone)
