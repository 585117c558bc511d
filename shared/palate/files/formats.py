"""Each file format as a grid of text cells that remember their row numbers."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from palate import limits
from palate.database.bulk import batched
from palate.errors import BadInput, TooLarge
from palate.files.columns import Wanted, spelling

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 100
_LIST_SEPARATOR = "|"

NumberedRow = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Grid:
    """Columns of `cells` are named by position. A blank cell is null."""

    headers: list[str]
    cells: pl.DataFrame
    row_numbers: pl.Series


def read_grid(path: Path, wanted: Wanted) -> Grid:
    if not path.is_file():
        raise BadInput(f"{path}: there is no such file")
    reader, limit = {
        ".parquet": (_parquet, limits.PARQUET_BYTES),
        ".xlsx": (_workbook, limits.WORKBOOK_BYTES),
        ".xlsm": (_workbook, limits.WORKBOOK_BYTES),
        ".jsonl": (_json_lines, limits.TEXT_FILE_BYTES),
        ".ndjson": (_json_lines, limits.TEXT_FILE_BYTES),
    }.get(path.suffix.lower(), (_delimited, limits.TEXT_FILE_BYTES))
    if path.stat().st_size == 0:
        raise BadInput(f"{path}: the file is empty")
    _check_size(path, path.stat().st_size, limit, "bytes")
    return reader(path, wanted)


def _check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise TooLarge(f"{path}: {size:,} {unit} is past the limit of {limit:,}; split the file")


def _utf8(path: Path) -> bytes:
    # A byte-order mark, then each encoding in turn. A statistical guess can garble valid UTF-8.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    known = (decoded.original_encoding or "").startswith(("utf-", "windows-1252"))
    if not known or decoded.contains_replacement_characters:
        raise BadInput(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252")
    return (decoded.unicode_markup or "").encode()


def _lines(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")


def _delimited(path: Path, wanted: Wanted) -> Grid:
    content = _utf8(path)
    top = [line[:20_000] for line in islice(_lines(content), _ROWS_ABOVE_HEADER)]
    # The header is the line, and the separator the one, that shows the most wanted columns.
    readings = [
        (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []), at, separator)
        for at, line in enumerate(top)
        for separator in _SEPARATORS
        if line.strip()
    ]
    if not readings:
        raise BadInput(f"{path}: the file is empty")
    _, skipped, separator = max(readings, key=lambda r: (wanted.likeness(r[0]), -r[1], len(r[0])))
    reader = csv.reader(
        islice(_lines(content), skipped, None),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )

    def rows() -> Iterator[NumberedRow]:
        number = skipped + 1
        try:
            for cells in reader:
                yield number, cells
                number = skipped + reader.line_num + 1
        except csv.Error as error:
            raise BadInput(f"{path}, row {number}: check the quotes ({error})") from error

    return _grid(path, rows(), wanted)


def _workbook(path: Path, wanted: Wanted) -> Grid:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        _check_size(path, unpacked, limits.WORKBOOK_BYTES, "unpacked bytes")
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in book.sheet_names
            }
    except (zipfile.BadZipFile, CalamineError) as error:
        raise BadInput(f"{path}: this is not a readable xlsx workbook ({error})") from error
    headers = {}
    for name, rows in sheets.items():
        top = [[_text(cell) for cell in row] for row in rows[:_ROWS_ABOVE_HEADER]]
        if top:
            at = max(range(len(top)), key=lambda row: wanted.likeness(top[row]))
            headers[name] = wanted.likeness(top[at]), at
    if not headers:
        raise BadInput(f"{path}: the workbook is empty")
    best = max(headers, key=lambda name: headers[name][0])
    rivals = [name for name in headers if headers[name][0] == headers[best][0]]
    if len(rivals) > 1 and headers[best][0][0] == len(wanted.required):
        raise BadInput(f"{path}: the sheets {rivals} all hold such a table; import one a file")
    numbered = islice(enumerate(sheets[best], 1), headers[best][1], None)
    return _grid(path, ((n, [_text(cell) for cell in row]) for n, row in numbered), wanted)


def _json_lines(path: Path, wanted: Wanted) -> Grid:
    content = _utf8(path)

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(_lines(content), 1):
            if not line.strip():
                continue
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise BadInput(f"{path}, row {number}: this is not JSON ({error.msg})") from error
            if not isinstance(record, dict):
                raise BadInput(f"{path}, row {number}: each line must be one JSON object")
            if isinstance(record.get("criteria"), dict):
                record = record.pop("criteria") | record
            yield number, record

    headers: dict[str, None] = {}
    for _, record in records():
        headers.update(dict.fromkeys(record))
        _check_size(path, len(headers), limits.FILE_COLUMNS, "columns")

    def rows() -> Iterator[NumberedRow]:
        yield 1, list(headers)
        for number, record in records():
            yield number, [_text(record.get(header)) for header in headers]

    return _grid(path, rows(), wanted)


def _parquet(path: Path, _: Wanted) -> Grid:
    """A list of numbers is a feature vector; it is left blank here and streamed later."""
    try:
        file = pq.ParquetFile(path)
        count, schema = file.metadata.num_rows, file.schema_arrow
        _check_size(path, count, limits.FILE_ROWS, "rows")
        _check_size(path, len(schema), limits.FILE_COLUMNS, "columns")
        headers = [name for name in schema.names if not name.startswith("__index_level")]
        columns = {}
        for at, name in enumerate(headers):
            kind = schema.field(name).type
            if str(getattr(kind, "value_type", "")).endswith("string") and pa.types.is_nested(kind):
                column = pl.Series(file.read([name]).column(0)).list.join(_LIST_SEPARATOR)
            elif pa.types.is_nested(kind):
                column = pl.Series([None] * count, dtype=pl.String)
            else:
                column = pl.Series(file.read([name]).column(0))
            text = column.cast(pl.String)
            if column.dtype.is_float():
                text = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            columns[str(at)] = text
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        raise BadInput(f"{path}: this is not a readable Parquet file ({error})") from error
    return Grid(headers, _blanked(pl.DataFrame(columns)), pl.Series(range(1, count + 1)))


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # a spreadsheet keeps the id 7 as 7.0
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, list) and all(isinstance(part, str) for part in cell):
        return _LIST_SEPARATOR.join(cell)
    return "" if cell is None else str(cell)


def _blanked(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(pl.all().str.strip_chars().replace("", None))


def _grid(path: Path, rows: Iterable[NumberedRow], wanted: Wanted) -> Grid:
    """The first row is the header. Blank rows, and repeats of the header, are dropped."""
    rows = iter(rows)
    header_row, headers = next(rows)
    headers = list(headers)
    while headers and not headers[-1].strip():
        headers.pop()
    width = len(headers)
    _check_size(path, width, limits.FILE_COLUMNS, "columns")
    roles = wanted.resolve(headers, f"{path}, row {header_row}")
    schema = {str(at): pl.String for at in range(width)}
    frames = [pl.DataFrame(schema=schema | {"row": pl.Int64})]
    count = 0
    for piece in batched(rows, 50_000):
        count += len(piece)
        _check_size(path, count, limits.FILE_ROWS, "rows")
        fitted = []
        for number, cells in piece:
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise BadInput(
                        f"{path}, row {number}: {len(cells)} cells under {width} headers; "
                        "quote any value that holds the separator"
                    )
                cells = [*cells, *[""] * width][:width]
            fitted.append(cells)
        frame = _blanked(pl.DataFrame(fitted, schema=schema, orient="row"))
        frames.append(frame.with_columns(row=pl.Series([number for number, _ in piece])))
    repeated = pl.all_horizontal(
        pl.col(str(at)).eq_missing(header.strip())
        for at, header in enumerate(headers)
        if at in roles.values() or spelling(header)
    )
    table = pl.concat(frames).filter(pl.any_horizontal(pl.exclude("row").is_not_null()) & ~repeated)
    return Grid(headers, table.drop("row"), table["row"])
