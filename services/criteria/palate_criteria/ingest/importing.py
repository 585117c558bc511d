"""`palate criteria import`: check the whole file, then store it in one transaction."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row

from palate.arrays import Floats
from palate.database.bulk import batched
from palate.database.conflicts import ImportPlan, is_outdated
from palate.database.connection import Database, Write
from palate.database.ledger import ImportLedger, Subject, last_imported
from palate.database.syncing import Key, Sync
from palate.files.columns import LEFT_OUT, ReadOptions
from palate.files.report import SAMPLE_ROWS, ImportReport
from palate.files.table import Table, latest_rows
from palate.progress import progress
from palate.scale import Scale
from palate_criteria.ingest.criterion_columns import criterion_columns
from palate_criteria.storage.ratings import Rating, delete_ratings, put_ratings, stored_pairs
from palate_criteria.storage.schema import Schema, first_criteria_count, read_schema, record_schema
from palate_criteria.storage.tables import ratings

_ROWS_A_STEP = 20_000
_MOST_GUESSES = 250
_BLANK = np.array(np.nan, "<f4").tobytes()


@dataclass(frozen=True)
class RatingOptions:
    criteria: list[str] | None = None
    scale: str | None = None
    liked_from: float | None = None
    read: ReadOptions = field(default_factory=ReadOptions)
    restore_deleted: bool = False
    sync: Sync | None = None


@dataclass(frozen=True)
class RatingFile:
    """A checked file. `rows` holds the latest row for each pair, and `scores` its ratings.

    `unread` has the pairs of the rows that were left out as bad.
    """

    table: Table
    schema: Schema
    rows: pl.DataFrame
    scores: Floats
    unread: set[Key]
    sample: pl.DataFrame

    def __iter__(self) -> Iterator[Rating]:
        for (user_id, item_id, date), scores in zip(
            self.rows.iter_rows(), self.scores, strict=True
        ):
            yield Rating(user_id, item_id, scores.tobytes(), date)

    def until(self, now: float) -> Iterator[Rating]:
        """A few hours ahead is a time zone, and counts as now."""
        return iter(replace(self, rows=self.rows.with_columns(pl.col("date").clip(None, now))))


def read_rating_file(
    path: Path, options: RatingOptions, recorded: Schema | None, first_count: int | None = None
) -> RatingFile:
    scale = Scale.choose(options.scale, options.liked_from, recorded.scale if recorded else None)
    table = Table(path, ["user_id", "item_id", "overall"], ["date"], options.read)
    keys = {"user_id": table.ids("user_id"), "item_id": table.ids("item_id"), "date": table.dates()}
    # After the dates, which may have taken a column of times.
    columns = criterion_columns(table, options.criteria, recorded, first_count)
    scores = {"overall": table.ratings("overall", scale)}
    table.reject("overall", table.given("overall").is_null(), "is blank")
    advice = f". If it is no criterion, list those with --criteria ({LEFT_OUT} for none)"
    for name, column in columns.items():
        if column is not None:
            table.roles[name] = column
        scores[name] = table.ratings(name, scale, "" if options.criteria else advice)
    table.faults.check()
    numbered, is_bad = pl.DataFrame(keys).with_row_index("row"), table.faults.bad
    rows = latest_rows(numbered.filter(~is_bad), ["user_id", "item_id"])
    values = np.column_stack([column.cast(pl.Float32).to_numpy() for column in scores.values()])
    values = np.where(np.isnan(values), np.nan, values)  # one spelling of NaN
    schema = Schema(list(columns), scale, recorded.dropped if recorded else ())
    return RatingFile(
        table=table,
        schema=schema,
        rows=rows.drop("row"),
        scores=schema.spread(values[rows["row"].to_numpy()]),
        unread=set(numbered.filter(is_bad).select("user_id", "item_id").iter_rows()),
        sample=pl.DataFrame(keys | scores)[np.flatnonzero(~is_bad)[:SAMPLE_ROWS]],
    )


def import_ratings(database: Database, path: Path, options: RatingOptions) -> ImportReport:
    with database.read() as connection:
        recorded = read_schema(connection)
        first_count = first_criteria_count(connection, recorded) if recorded else None
    file = read_rating_file(path, options, recorded, first_count)
    with database.read() as connection:
        contents = _contents(file, file.schema.width - 1 if first_count is None else first_count)
        ledger = ImportLedger(connection, "criteria", contents, is_current=bool(options.sync))
    counts: Counter[str] = Counter()
    now = time.time()
    with database.write("criteria", dry_run=options.read.dry_run) as write:
        record_schema(write, file.schema)
        held = options.sync.held(write.connection, ratings) if options.sync else set()
        rows = ((rating.date, _subjects(rating)) for rating in file)
        plan = ImportPlan(write.connection, ledger, rows, options.restore_deleted)
        fresh = compress(zip(file.until(now), plan.deleted.tolist(), strict=True), plan.wanted)
        watched = progress(fresh, "Storing ratings", int(plan.wanted.sum()))
        put_ratings(write, _winners(write, file.schema, watched, held, ledger.was_seen, counts))
        deleted = plan.record(write)
        removed = _sync(write, options.sync, held, file, now) if options.sync else None
    added, replaced = counts["added"], counts["replaced"]
    return ImportReport.of(file.table, file.sample, added, replaced, deleted, removed)


def _sync(write: Write, sync: Sync, held: set[Key], file: RatingFile, now: float) -> int:
    listed = {rating[:2]: rating for rating in file.until(now)}

    def is_from_file(row: Row[Any]) -> bool:
        given = listed[row.user_id, row.item_id]
        # It may have been stored before a criterion was added.
        stored = (row.scores + _BLANK * file.schema.width)[: len(given.scores)]
        return bool((stored, row.date) == (given.scores, given.date))

    gone = sync.settle(write.connection, ratings, held, listed, is_from_file, file.unread)
    delete_ratings(write, [(user_id, item_id) for user_id, item_id in gone], for_good=False)
    return len(gone)


def _contents(file: RatingFile, first_count: int) -> Iterator[tuple[Subject, Any]]:
    """A blank under a criterion that was added later does not make a row new."""
    least = (1 + first_count) * len(_BLANK)
    for user_id, item_id, scores, date in file:
        while len(scores) > least and scores.endswith(_BLANK):
            scores = scores.removesuffix(_BLANK)
        yield ("rating", user_id, item_id), (scores.hex(), date)


def _subjects(rating: Rating) -> list[Subject]:
    user_id, item_id = rating.user_id, rating.item_id
    return [("rating", user_id, item_id), ("user", user_id), ("item", item_id)]


def _winners(
    write: Write,
    schema: Schema,
    rows: Iterator[tuple[Rating, bool]],
    held: set[Key],
    is_old_file: bool,
    counts: Counter[str],
) -> Iterator[Rating]:
    """The ratings that no stored one outdates. Each comes with whether it is being restored.

    A full export has the last word on the rows that it `held`, whatever their dates.
    """
    for batch in batched(rows, _ROWS_A_STEP):
        stored = stored_pairs(write.connection, {rating.user_id for rating, _ in batch})
        pairs = [(rating, stored.get(rating[:2]), restored) for rating, restored in batch]
        undated = (new for new, old, _ in pairs if old and old.date and new.date is None)
        rewritten = [rating for rating in undated if rating[:2] not in held]
        seen = _seen_before(write, schema, rewritten)
        for rating, old, restored in pairs:
            loses = old and (is_old_file or is_outdated(rating.date, old.date, restored))
            if old == rating or (loses and rating[:2] not in held):
                continue
            if ("rating", *rating[:2]) not in seen:
                counts["replaced" if old else "added"] += 1
                yield rating


def _seen_before(write: Write, schema: Schema, undated: list[Rating]) -> set[Subject]:
    """The rows that were imported before with other criteria. They are no newer for that."""
    levels = [*range(math.ceil(schema.scale.low), math.floor(schema.scale.high) + 1), np.nan]
    guesses = list(islice(product(levels, repeat=len(schema.dropped)), _MOST_GUESSES))

    def earlier_forms(scores: bytes) -> Iterator[tuple[str, None]]:
        values = np.frombuffer(scores, "<f4").copy()
        for guess in guesses:  # at what the dropped criteria held
            values[[slot for slot, _ in schema.dropped]] = guess
            yield from ((values[:end].tobytes().hex(), None) for end in range(1, len(values) + 1))

    forms: dict[Subject, list[Any]] = {
        ("rating", user_id, item_id): list(earlier_forms(scores))
        for user_id, item_id, scores, _ in undated
    }
    return last_imported(write.connection, "criteria", forms)
