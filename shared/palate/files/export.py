"""Writing results to Parquet or CSV, whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from palate.errors import BadInput
from palate.files.inert import RISKY, csv_text


def as_exported(path: Path, cells: pl.Series) -> pl.Series:
    """A file's cells, without the apostrophes that `csv_text` would have given them."""
    return cells.str.replace(f"^'({RISKY})", "$1") if ".csv" in path.name.lower() else cells


def write_export(
    path: Path, columns: dict[str, type], batches: Iterable[list[tuple[Any, ...]]]
) -> int:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise BadInput(f"{path}: an export's name must end in .csv or .parquet")
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    count = 0
    try:
        if path.suffix.lower() == ".csv":
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.write(csv_text([list(columns)]))
                for rows in batches:
                    file.write(csv_text(rows))
                    count += len(rows)
        else:
            types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
            schema = pa.schema((name, types[kind]) for name, kind in columns.items())
            with pq.ParquetWriter(draft, schema) as writer:
                for rows in filter(None, batches):
                    writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
                    count += len(rows)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return count
