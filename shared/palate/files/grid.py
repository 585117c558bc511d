"""A file as a grid of text cells that remember their row numbers."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from palate import limits
from palate.database.bulk import batched
from palate.errors import BadInput
from palate.files.columns import Wanted, nested_name
from palate.files.formats import LIST_SEPARATOR, Rows, read_rows
from palate.files.unpacking import check_size

_ROWS_AT_ONCE = 5_000
_SURPLUS = "there are more cells than headers; name each column, and quote any separator"
_CUT_OFF = (
    "the file ends in the middle of this row, so it may have been cut off; "
    "if it is whole, end it with a line break"
)


@dataclass(frozen=True)
class Grid:
    """A file's headers, the column of each role, and its cells as text.

    `cells` has a column for each header, named by position, then `row` and `fault`. A blank cell is
    null. `fault` says why a row's cells cannot be trusted. `cut_off_at` is the number of the last
    row, where its too few cells suggest that the file goes on.
    """

    headers: list[str]
    roles: dict[str, int]
    cells: pl.DataFrame
    cut_off_at: int | None = None


def read_grid(path: Path, wanted: Wanted, encoding: str | None) -> Grid:
    if not path.is_file():
        raise BadInput(f"{path}: there is no such file")
    if path.suffix.lower() == ".parquet":
        return _parquet(path, wanted)
    return _from_rows(path, *read_rows(path, wanted, encoding), wanted)


def _from_rows(path: Path, rows: Rows, ends_in_line: bool, wanted: Wanted) -> Grid:
    """Build a grid from numbered rows, dropping blank rows and repeats of the header."""
    header_row, cells = next(rows)
    headers = [cell.strip() for cell in cells]
    while headers and not headers[-1]:
        headers.pop()
    width, count, frames = len(headers), 0, []
    check_size(path, width, limits.FILE_COLUMNS, "columns")
    roles = wanted.resolve(headers, f"{path}, row {header_row}")
    for piece in batched(rows, _ROWS_AT_ONCE):
        check_size(path, count := count + len(piece), limits.FILE_ROWS, "rows")
        frames.append(_frame(piece, width))
    is_filled = pl.any_horizontal(pl.exclude("row", "is_short").is_not_null())
    is_header = pl.all_horizontal(
        pl.col(str(at)).eq_missing(h) for at, h in enumerate(headers) if h
    )
    if not frames:
        return Grid(headers, roles, pl.DataFrame())
    filled = _blanked(pl.concat(frames)).filter(is_filled & ~is_header)
    return Grid(headers, roles, *_judging_the_end(filled, width, ends_in_line))


def _judging_the_end(
    cells: pl.DataFrame, width: int, ends_in_line: bool
) -> tuple[pl.DataFrame, int | None]:
    """The cells, and the last row's number if the file seems to be cut off there.

    A short row alone is no proof: some programs leave the blank cells off the end of any row.
    """
    are_short = cells.drop_in_place("is_short")
    if not len(cells):
        return cells, None
    if are_short[-1]:
        is_suspect = ends_in_line or are_short.sum() == 1
        if ends_in_line:
            cells[len(cells) - 1, "fault"] = _CUT_OFF
    else:  # it may end just after a separator, where every other row goes on
        are_blank = cells[str(width - 1)].is_null()
        is_suspect = ends_in_line and len(cells) > 1 and are_blank[-1] and are_blank.sum() == 1
    return cells, cells["row"][-1] if is_suspect else None


def _frame(rows: list[tuple[int, list[str] | str]], width: int) -> pl.DataFrame:
    numbers, cells = map(list, zip(*rows, strict=True))
    faults: list[str | None] = [None] * len(rows)
    are_short = np.zeros(len(rows), bool)
    for at, own in enumerate(cells):
        if isinstance(own, str) or len(own) != width:
            cells[at], faults[at] = _fitted(own, width)
            are_short[at] = isinstance(own, list) and len(own) < width
    flat = list(chain.from_iterable(cells))
    columns = [pl.Series(str(at), flat[at::width], pl.String) for at in range(width)]
    notes = pl.Series("fault", faults, pl.String), pl.Series("is_short", are_short)
    return pl.DataFrame([*columns, pl.Series("row", numbers), *notes])


def _fitted(cells: list[str] | str, width: int) -> tuple[list[str], str | None]:
    if isinstance(cells, str):
        return [""] * width, cells
    return [*cells, *[""] * width][:width], _SURPLUS if "".join(cells[width:]).strip() else None


def _parquet(path: Path, wanted: Wanted) -> Grid:
    """Read a Parquet file as a grid. Feature vectors are left blank here, and streamed later."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    check_size(path, path.stat().st_size, limits.PARQUET_BYTES, "bytes")
    try:
        file, columns = pq.ParquetFile(path), dict[str, pl.Series]()
        count, schema = file.metadata.num_rows, file.schema_arrow
        check_size(path, count, limits.FILE_ROWS, "rows")
        check_size(path, len(file.schema), limits.FILE_COLUMNS, "columns")
        for field in (field for field in schema if not field.name.startswith("__index_level")):
            is_vector = re.search(r"list<\w+: (half|float|double|u?int)", str(field.type))
            column = pl.Series(pa.nulls(count) if is_vector else file.read([field.name])[0])
            if column.dtype == pl.Struct:
                columns |= {
                    nested_name(field.name, own.name): own for own in column.struct.unnest()
                }
            else:
                columns[field.name] = column
        cells = pl.DataFrame({str(at): _texts(own) for at, own in enumerate(columns.values())})
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise BadInput(f"{path}: this is not a readable Parquet file ({error})") from error
    numbered = _blanked(cells).with_row_index("row", 1).with_columns(fault=pl.lit(None, pl.String))
    return Grid(list(columns), wanted.resolve(list(columns), str(path)), numbered)


def _texts(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.List(pl.String):
        return column.list.join(LIST_SEPARATOR)
    is_text = not (column.dtype.is_nested() or column.dtype == pl.Binary)
    return (column if is_text else pl.repeat(None, len(column), eager=True)).cast(pl.String)


def _blanked(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
