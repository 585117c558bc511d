"""`palate criteria import`: check the whole file, then store it in one transaction."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from palate import limits
from palate.arrays import Floats
from palate.database.bulk import batched
from palate.database.conflicts import ImportPlan, is_outdated
from palate.database.connection import Database, Write
from palate.database.ledger import ImportLedger, Subject, last_imported
from palate.errors import BadInput
from palate.files.columns import ReadOptions, spelling
from palate.files.report import ImportReport
from palate.files.table import Table, latest_rows, read_table
from palate.progress import progress
from palate.scale import Scale
from palate_criteria.storage.ratings import Rating, put_ratings, stored_pairs
from palate_criteria.storage.schema import Schema, first_criteria_count, read_schema, record_schema

_ROWS_A_STEP = 20_000
_BLANK = np.array(np.nan, "<f4").tobytes()


@dataclass(frozen=True)
class RatingOptions:
    criteria: list[str] | None = None
    scale: str | None = None
    liked_from: float | None = None
    read: ReadOptions = field(default_factory=ReadOptions)
    restore_deleted: bool = False


@dataclass(frozen=True)
class RatingFile:
    """A checked file. `rows` holds the latest row for each pair, and `scores` its ratings."""

    table: Table
    schema: Schema
    rows: pl.DataFrame
    scores: Floats

    def __iter__(self) -> Iterator[Rating]:
        for (user_id, item_id, date), scores in zip(
            self.rows.iter_rows(), self.scores, strict=True
        ):
            yield Rating(user_id, item_id, scores.tobytes(), date)


def read_rating_file(
    path: Path, options: RatingOptions, recorded: Schema | None, first_count: int | None = None
) -> RatingFile:
    scale = Scale.choose(options.scale, options.liked_from, recorded.scale if recorded else None)
    table = read_table(path, ["user_id", "item_id", "overall"], ["date"], options.read)
    keys = {"user_id": table.ids("user_id"), "item_id": table.ids("item_id"), "date": table.dates()}
    overall = table.ratings("overall", scale)
    table.reject("overall", overall.is_null(), "is blank")
    columns = _criterion_columns(table, options.criteria, recorded, first_count)
    advice = "" if options.criteria else ". If it is no criterion, list those with --criteria"
    scores = [overall]
    for name, column in columns.items():
        if column is not None:
            table.roles[name] = column
        scores.append(table.ratings(name, scale, advice))
    rows = latest_rows(pl.DataFrame(keys).with_row_index("row"), ["user_id", "item_id"])
    values = np.column_stack([column.cast(pl.Float32).to_numpy() for column in scores])
    values = np.where(np.isnan(values), np.nan, values).astype("<f4")  # one spelling of NaN
    schema = Schema(list(columns), scale)
    return RatingFile(table, schema, rows.drop("row"), values[rows["row"].to_numpy()])


def import_ratings(database: Database, path: Path, options: RatingOptions) -> ImportReport:
    with database.read() as connection:
        recorded = read_schema(connection)
        first_count = first_criteria_count(connection, recorded) if recorded else None
    file = read_rating_file(path, options, recorded, first_count)
    with database.read() as connection:
        contents = _contents(
            file, len(file.schema.criteria) if first_count is None else first_count
        )
        ledger = ImportLedger(connection, "criteria", contents)
    counts: Counter[str] = Counter()
    with database.write("criteria") as write:
        record_schema(write, file.schema)
        rows = ((rating.date, _subjects(rating)) for rating in file)
        plan = ImportPlan(write.connection, ledger, rows, options.restore_deleted)
        fresh = compress(zip(file, plan.deleted.tolist(), strict=True), plan.wanted)
        put_ratings(write, _winners(write, fresh, int(plan.wanted.sum()), counts))
        return file.table.report(counts["added"], counts["replaced"], plan.record(write))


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
    write: Write, rows: Iterator[tuple[Rating, bool]], total: int, counts: Counter[str]
) -> Iterator[Rating]:
    """The ratings that no stored one outdates. Each comes with whether it is being restored."""
    steps = math.ceil(total / _ROWS_A_STEP)
    for batch in progress(batched(rows, _ROWS_A_STEP), "Storing ratings", steps):
        stored = stored_pairs(write.connection, {rating.user_id for rating, _ in batch})
        pairs = [(rating, stored.get(rating[:2]), restored) for rating, restored in batch]
        rewritten = [new for new, old, _ in pairs if old and old.date and new.date is None]
        widened = _only_widened(write, rewritten)
        for rating, old, restored in pairs:
            if old and (old == rating or is_outdated(rating.date, old.date, restored)):
                continue
            if ("rating", *rating[:2]) not in widened:
                counts["replaced" if old else "added"] += 1
                yield rating


def _only_widened(write: Write, undated: list[Rating]) -> set[Subject]:
    """The rows that were imported before, with fewer criteria. They are no newer for that."""
    narrower: dict[Subject, list[Any]] = {
        ("rating", user_id, item_id): [
            (scores[:end].hex(), None) for end in range(len(_BLANK), len(scores), len(_BLANK))
        ]
        for user_id, item_id, scores, _ in undated
    }
    return last_imported(write.connection, "criteria", narrower)


def _criterion_columns(
    table: Table, asked: list[str] | None, recorded: Schema | None, first_count: int | None
) -> dict[str, int | None]:
    """In the recorded order, then any that `asked` adds. One added since may have no column."""
    spare = {spelling(name): (name.lower(), at) for name, at in table.spare_columns().items()}
    known = {spelling(name): name for name in recorded.criteria} if recorded else {}
    for name in asked or []:
        if spelling(name) not in spare:
            others = ", ".join(name for name, _ in spare.values()) or "no other column"
            raise BadInput(f"{table.path}: --criteria names {name!r}, but the file has {others}")
    found = [spelling(name) for name in asked or []] or [
        key
        for key, (_, column) in spare.items()
        if table.holds_numbers(column) and not key.startswith("unnamed")
    ]
    chosen = list(dict.fromkeys([*(key for key in known if key in spare), *found]))
    names = [spare[key][0] for key in chosen]
    # A file may have stars alone, but one with some of the first criteria has probably lost one.
    required = set(list(known)[:first_count]) if chosen else set()
    if recorded and not (required <= set(chosen) and (asked or set(chosen) <= set(known))):
        earlier = ", ".join(known.values()) or "(none)"
        raise BadInput(
            f"{table.path}: earlier imports recorded the criteria {earlier}; "
            f"this one has {', '.join(names) or 'none'}. --criteria picks among a file's columns, "
            "and adds any that are new"
        )
    ordered = list(dict.fromkeys([*known, *chosen]))
    if len(ordered) > limits.CRITERIA:
        raise BadInput(
            f"{table.path}: {len(ordered)} columns of criterion ratings were found beside the "
            f"overall one; there may be at most {limits.CRITERIA}"
        )
    if clash := set(names) & set(table.roles):
        raise BadInput(f"{table.path}: a criterion cannot be called {clash.pop()!r}; rename it")
    columns = {key: spare[key][1] for key in chosen}
    return {known.get(key) or spare[key][0]: columns.get(key) for key in ordered}
