"""Which of a file's ratings win against those that are stored."""

import math
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from palate.database.bulk import batched
from palate.importing.conflicts import is_outdated
from palate.importing.ledger import Subject, last_imported
from palate.importing.syncing import Key
from palate_criteria.storage.ratings import Rating, read_ratings
from palate_criteria.storage.schema import Schema

_MOST_GUESSES = 250
_STORED = {"user_id": pl.String, "item_id": pl.String, "old_scores": pl.Binary, "old_date": float}
_PAIR = ["user_id", "item_id"]


def winners(
    connection: Connection,
    schema: Schema,
    rows: pl.DataFrame,
    held: set[Key],
    started_at: float,
) -> pl.DataFrame:
    """The `rows` that no stored rating outdates, with the `old_scores` and `old_date` of any that
    they replace. They have the columns of `Rating`, their `row`, and whether they are `restored`.

    A full export has the last word on the rows that it `held`, whatever their dates. An undated
    row is no newer than the import's start.
    """
    found = read_ratings(connection, "user", rows["user_id"].unique(maintain_order=True).to_list())
    stored = pl.concat(
        [pl.DataFrame(batch, _STORED, orient="row") for batch in chain([[]], batched(found))]
    )
    rows = rows.join(stored, _PAIR, "left", maintain_order="left")
    rivals = rows.filter(pl.col("old_scores").is_not_null())
    columns = "row", "restored", "old_scores", "old_date", *Rating._fields
    losers, undated = [], {}
    for row, restored, old_scores, old_date, *fields in rivals.select(columns).iter_rows():
        rating = Rating(*fields)
        is_held = rating[:2] in held
        date = started_at if rating.date is None and not restored else rating.date
        loses = is_outdated(date, old_date, restored)
        if rating[2:] == (old_scores, old_date) or (loses and not is_held):
            losers.append(row)
        elif old_date and rating.date is None and not is_held:
            undated[row] = rating
    seen = _seen_before(connection, schema, list(undated.values()))
    losers += [row for row, rating in undated.items() if ("rating", *rating[:2]) in seen]
    return rows.filter(~pl.col("row").is_in(losers))


def _seen_before(connection: Connection, schema: Schema, undated: list[Rating]) -> set[Subject]:
    """The rows that were imported before with other criteria, and so do not count as newer."""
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
    return last_imported(connection, "criteria", forms)
