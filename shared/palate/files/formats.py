"""Each file format as numbered rows of text, the header first."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError

from palate import limits
from palate.errors import BadInput
from palate.files.columns import Wanted, nested_name
from palate.files.unpacking import ZIP_ERRORS, check_size, text_of, unpack

# A row's number, and its cells or else why they cannot be told.
Rows = Iterator[tuple[int, list[str] | str]]

LIST_SEPARATOR = "|"
UNSAVED_FORMULA = "#FORMULA WITH NO SAVED VALUE!"

_NO_OBJECT = "this is not one JSON object"
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER, _HEADER_LINES, _HEADER_LENGTH = 100, 50, 20_000
_UNSAVED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_PIECE = re.compile(r".{1,65536}[^\r\n]*\r?\n?", re.DOTALL)
_NUMBER = re.compile(r"\s*\d[\d.,]*\s*")
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
# A spreadsheet keeps 15 digits, so a larger number may have been rounded.
_EXACT_BELOW = 1e15

csv.field_size_limit(limits.TEXT_FILE_BYTES)


def read_rows(path: Path, wanted: Wanted, encoding: str | None) -> tuple[Rows, bool]:
    """The rows, and whether the file ends in the middle of a line."""
    suffix, content = unpack(path)
    if content.startswith(b"PAR1"):
        raise BadInput(f"{path}: this is Parquet; unpack it, and name it .parquet")
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods") or content.startswith(b"PK\3\4"):
        return _workbook(path, content, wanted, has_merges=suffix != ".ods"), False
    text = content and text_of(path, content, encoding)
    if not text or text.isspace():
        raise BadInput(f"{path}: the file is empty")
    is_json = suffix in (".json", ".jsonl", ".ndjson") or re.match(r'[\s\[]*{\s*"', text)
    rows = _json(path, text) if is_json else _delimited(path, text, wanted)
    return rows, not text.endswith(("\n", "\r"))


def _lines(text: str) -> Iterator[str]:
    """The text's lines, split a piece at a time, since StringIO takes four bytes a character."""
    pieces = (io.StringIO(found[0], newline="") for found in _PIECE.finditer(text))
    return chain.from_iterable(pieces)


def _delimited(path: Path, text: str, wanted: Wanted) -> Rows:
    top = [line[:_HEADER_LENGTH] for line in islice(_lines(text), _ROWS_ABOVE_HEADER)]
    # The header is the line, and the separator the one, that shows the most wanted columns.
    readings = (
        (
            next(csv.reader(top[at:][:_HEADER_LINES], delimiter=mark, skipinitialspace=True)),
            at,
            mark,
        )
        for at in range(len(top))
        for mark in _SEPARATORS
    )
    headers, skipped, separator = max(
        readings, key=lambda r: (wanted.likeness(r[0]), len(r[0]) > 1)
    )
    lines = enumerate(islice(_lines(text), skipped, None), skipped + 1)
    for number, line in lines:
        if '"' in line:
            yield from enumerate(
                _quoted(path, number, line, lines, separator, len(headers)), number
            )
        else:
            yield number, line.split(separator)


def _quoted(
    path: Path, number: int, line: str, rest: Iterator[tuple[int, str]], separator: str, width: int
) -> list[list[str]]:
    """The record that starts on this line, or the rows that a stray quote would swallow."""
    taken, cells = [line], None

    def more() -> Iterator[str]:
        for _, following in rest:
            taken.append(following)
            yield following

    with suppress(csv.Error):
        source = chain([line], more())
        cells = next(csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True))
    if cells and len(taken) == 1:
        return [cells]
    plain = [own.split(separator) for own in taken]
    are_rows = all(len(own) == width and own[0].strip() for own in plain if "".join(own).strip())
    # Tab-separated files are seldom quoted at all. In others, a comment may hold commas.
    if are_rows and separator == "\t" and not plain[-1][0].startswith('"'):
        return plain
    numbers = (all(map(_NUMBER.fullmatch, column)) for column in zip(*plain, strict=False))
    if cells and not (are_rows and any(numbers)):
        return [cells]
    raise BadInput(f"{path}, row {number}: check the quotes; one opens here and ends wrongly")


def _workbook(path: Path, content: bytes, wanted: Wanted, has_merges: bool) -> Rows:
    try:
        unsaved = _inspect(path, content) if zipfile.is_zipfile(io.BytesIO(content)) else []
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheets = {}
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                sheets[name] = rows = [list(map(_text, row)) for row in cells]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
                    for row in rows[top + 1 : bottom + 1]:
                        row[left : left + 1] = rows[top][left : left + 1]
    except (CalamineError, *ZIP_ERRORS) as error:
        raise BadInput(f"{path}: this is not a readable workbook ({error})") from error
    likenesses = {
        (name, at): wanted.likeness(row)
        for name, rows in sheets.items()
        for at, row in enumerate(rows[:_ROWS_ABOVE_HEADER])
    }
    if not likenesses:
        raise BadInput(f"{path}: the workbook is empty")
    name, first = best = max(likenesses, key=likenesses.__getitem__)
    rivals = {place[0] for place, own in likenesses.items() if own == likenesses[best]}
    if len(rivals) > 1 and likenesses[best][0] == len(wanted.required):
        raise BadInput(
            f"{path}: the sheets {sorted(rivals)} all hold such a table; import one a file"
        )
    for number, at, column in unsaved:
        for row in sheets[name][at : at + (list(sheets).index(name) == number - 1)]:
            row[column : column + 1] = [
                cell or UNSAVED_FORMULA for cell in row[column : column + 1]
            ]
    return islice(enumerate(sheets[name], 1), first, None)


def _inspect(path: Path, content: bytes) -> list[tuple[int, int, int]]:
    """Checks a zipped workbook's size, and finds the formulas that calamine would read as blank."""

    def column(letters: bytes) -> int:
        return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)

    archive, unsaved = zipfile.ZipFile(io.BytesIO(content)), []
    unpacked = sum(entry.file_size for entry in archive.infolist())
    check_size(path, unpacked, limits.WORKBOOK_BYTES, "unpacked bytes")
    for name in filter(
        None, map(re.compile(r".*worksheets/sheet(\d+)\.xml").match, archive.namelist())
    ):
        sheet = archive.read(name.string)
        for letters, row in _EXTENT.findall(sheet):
            check_size(path, column(letters) * int(row), limits.SHEET_CELLS, "cells in a sheet")
        found = _UNSAVED.findall(sheet)
        unsaved += [(int(name[1]), int(row) - 1, column(letters) - 1) for letters, row in found]
    return unsaved


def _json(path: Path, text: str) -> Rows:
    def records() -> Iterator[tuple[int, Any]]:
        if re.match(r"\s*\[", text):
            try:
                return enumerate(map(_flat, json.loads(text, parse_int=str)), 1)
            except (ValueError, RecursionError) as error:
                raise BadInput(f"{path}: this is not JSON ({error})") from error
        lines = enumerate(_lines(text), 1)
        return ((number, _flat(_parsed(line))) for number, line in lines if line.strip())

    headers: dict[str, Any] = {}
    for _, record in records():
        headers |= record or {}
        check_size(path, len(headers), limits.FILE_COLUMNS, "columns")
    if not headers:
        raise BadInput(f"{path}: this is not a JSON array of objects, nor an object on each line")
    yield 1, list(map(_text, headers))
    for number, record in records():
        yield number, _NO_OBJECT if record is None else [_text(record.get(h)) for h in headers]


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_int=str)  # as text, so that a long id stays whole


def _flat(record: Any) -> dict[str, Any] | None:
    if not isinstance(record, dict):
        return None
    nested = {key: own for key, own in record.items() if isinstance(own, dict)}
    inner = {nested_name(key, leaf): own[leaf] for key, own in nested.items() for leaf in own}
    return inner | {key: own for key, own in record.items() if key not in nested}


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():  # a spreadsheet keeps the id 7 as 7.0
        return str(int(cell)) if abs(cell) < _EXACT_BELOW else f"{cell:.16e}"
    if isinstance(cell, list):  # of tags, each of which may be an object
        names = (p.get("title", p.get("name")) if isinstance(p, dict) else p for p in cell)
        cell = LIST_SEPARATOR.join(str(name) for name in names if name is not None)
    text = cell.value if isinstance(cell, CellError) else "" if cell is None else str(cell)
    return text if text.isascii() else text.encode(errors="replace").decode()  # half an emoji
