"""A file's table, with typed columns whose errors name the file, the row and the cause."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from palate import limits
from palate.errors import BadInput
from palate.files.columns import ReadOptions, Wanted, display_name
from palate.files.dates import FUTURE, UnreadableDate, latest_plausible, parse_dates
from palate.files.formats import Grid, read_grid
from palate.files.report import Deleted, ImportReport
from palate.scale import Scale

# In a column of numbers or dates these mean "not given". In a column of ids they are ids.
_NOT_GIVEN = ["na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "\\n", "-", "--", "–", "—", "?"]
_WITH_ZONE = r":\d\d(\.\d+)? ?(Z|UTC|[+-]\d)"


class Table:
    def __init__(self, path: Path, grid: Grid, roles: dict[str, int], options: ReadOptions) -> None:
        self.path = path
        self.headers = grid.headers
        self.roles = roles
        self._grid = grid
        self._options = options

    def __len__(self) -> int:
        return len(self._grid.row_numbers)

    def place(self, index: int) -> str:
        return f"{self.path}, row {self._grid.row_numbers[index]}"

    def spare_columns(self) -> dict[str, int]:
        """Named columns that have no role."""
        names = enumerate(map(display_name, self.headers))
        return {name: at for at, name in names if name and at not in self.roles.values()}

    def holds_numbers(self, column: int) -> bool:
        """Mostly numbers, so that one typo is an error rather than a dropped column."""
        given = self._given(column).drop_nulls()
        return len(given) > 0 and 2 * _numbers(given).count() >= len(given)

    def holds_words(self, column: int, words: Sequence[str]) -> bool:
        """Mostly these, in any case."""
        given = self._given(column).drop_nulls()
        return 2 * given.str.to_lowercase().is_in(words).sum() > len(given)

    def texts(self, role: str, longest: int = limits.TEXT_LENGTH) -> pl.Series:
        if role not in self.roles:
            return pl.Series([None] * len(self), dtype=pl.String)
        cells = self.cells(self.roles[role])
        self.reject(role, cells.str.len_chars() > longest, f"is over {longest} characters long")
        self.reject(role, cells.str.contains("\0", literal=True), "holds a NUL character")
        return cells

    def ids(self, role: str) -> pl.Series:
        cells = self.texts(role, limits.ID_LENGTH)
        self.reject(role, cells.is_null(), "is blank")
        return cells

    def given(self, role: str, longest: int = limits.TEXT_LENGTH) -> pl.Series:
        """Texts, with null for a placeholder such as N/A."""
        texts = self.texts(role, longest)
        return self._given(self.roles[role]) if role in self.roles else texts

    def numbers(self, role: str, advice: str = "") -> pl.Series:
        if role not in self.roles:
            return pl.Series([None] * len(self), dtype=pl.Float64)
        given = self._given(self.roles[role])
        numbers = _numbers(given)
        self.reject(role, given.is_not_null() & numbers.is_null(), f"is not a number{advice}")
        return numbers

    def ratings(self, role: str, scale: Scale, advice: str = "") -> pl.Series:
        numbers = self.numbers(role, advice)
        outside = ~numbers.is_between(scale.low, scale.high)
        self.reject(role, outside, f"is off the scale {scale}; --scale gives another{advice}")
        return numbers

    def dates(self, role: str = "date") -> pl.Series:
        if role not in self.roles:
            return pl.Series([None] * len(self), dtype=pl.Float64)
        given = self._given(self.roles[role])
        distinct = given.drop_nulls().unique(maintain_order=True).to_list()
        try:
            seconds = parse_dates(distinct, self._options.date_order)
        except UnreadableDate as error:
            self.reject(role, given == error.text, str(error))
            raise
        return given.replace_strict(distinct, seconds, default=None, return_dtype=pl.Float64)

    def past_dates(self, role: str = "date") -> pl.Series:
        """None may be blank, or in the future."""
        dates = self.dates(role)
        self.reject(role, dates.is_null(), "is blank")
        has_zone = self.cells(self.roles[role]).str.contains(_WITH_ZONE)
        is_future = (dates > latest_plausible(False)) | (
            has_zone & (dates > latest_plausible(True))
        )
        self.reject(role, is_future, FUTURE)
        return dates

    def reject(self, role: str, faulty: pl.Series, cause: str) -> None:
        """Stop at the first faulty row, if there is one."""
        rows = faulty.fill_null(False).arg_true()
        if len(rows):
            column = self.roles[role]
            cell = self.cells(column)[rows[0]]
            value = "" if cell is None else f" {cell[:60]!r}"
            others = f" ({len(rows) - 1:,} more rows too)" if len(rows) > 1 else ""
            header = display_name(self.headers[column])
            raise BadInput(f"{self.place(rows[0])}: {header}{value} {cause}{others}")

    def report(self, added: int, replaced: int, deleted: Deleted) -> ImportReport:
        columns = {role: display_name(self.headers[at]) for role, at in self.roles.items()}
        skipped = len(self) - added - replaced
        ignored = list(self.spare_columns())
        return ImportReport(columns, ignored, added, replaced, skipped, deleted)

    def cells(self, column: int) -> pl.Series:
        return self._grid.cells[str(column)]

    def _given(self, column: int) -> pl.Series:
        cells = self.cells(column)
        absent = cells.str.to_lowercase().is_in(_NOT_GIVEN)
        return pl.select(pl.when(~absent).then(cells)).to_series()


def _numbers(cells: pl.Series) -> pl.Series:
    plain = cells.str.strip_prefix("'").str.replace_many([",", "−"], [".", "-"])
    return plain.cast(pl.Float64, strict=False)


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str], options: ReadOptions
) -> Table:
    wanted = Wanted(required, optional, options.columns)
    grid = read_grid(path, wanted)
    table = Table(path, grid, wanted.resolve(grid.headers, str(path)), options)
    if not len(table):
        raise BadInput(f"{path}: there is a header but no rows")
    return table


def latest_rows(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """The last row for each key, by date and then by place in the file; sorted by key."""
    return rows.sort("date", maintain_order=True).unique(key, keep="last").sort(key)
