"""Reading and checking a file of ratings."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from palate.arrays import Bools, Floats
from palate.files.columns import LEFT_OUT, ReadOptions
from palate.files.report import SAMPLE_ROWS
from palate.files.table import Table, latest_rows
from palate.importing.syncing import Key, Sync
from palate.scale import Scale
from palate_criteria.ingest.criterion_columns import criterion_columns
from palate_criteria.storage.schema import Schema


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
    has_zone: Bools
    unread: set[Key]
    sample: pl.DataFrame


def read_rating_file(
    path: Path, options: RatingOptions, recorded: Schema | None, first_count: int | None = None
) -> RatingFile:
    scale = Scale.choose(options.scale, options.liked_from, recorded.scale if recorded else None)
    table = Table(path, ["user_id", "item_id", "overall"], ["date"], options.read)
    if options.sync:
        options.sync.check_whole(table)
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
        has_zone=table.has_zone.gather(rows["row"]).to_numpy(),
        unread=set(numbered.filter(is_bad).select("user_id", "item_id").iter_rows()),
        sample=pl.DataFrame(keys | scores)[np.flatnonzero(~is_bad)[:SAMPLE_ROWS]],
    )
