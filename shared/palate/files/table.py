"""A file's typed columns. Reading one notes its faulty rows, and `check` then names them all."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from palate import limits
from palate.errors import BadInput
from palate.files.columns import ReadOptions, Wanted, display_name, spelling
from palate.files.dates import AMBIGUOUS, FUTURE, MIDNIGHT, Zoned, latest_plausible, parse_dates
from palate.files.faults import Faults
from palate.files.grid import read_grid
from palate.progress import say
from palate.scale import Scale

# Outside a column of ids, these mean "not given". Nan, with one capital, is a city.
_NOT_GIVEN = (
    r"^(NaN|nan|NAN|(?i:na|#?n/a|n\.a\.|null|none|\\n|not (applicable|rated|given))|-+|[–—?])$"
)
_LOST = r"^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|FORMULA WITH NO SAVED VALUE)!)$"
# A spreadsheet that expects a decimal comma takes 4.5 for the fourth of May.
_MANGLED = r"^\d\d?[. -]+\pL{3}\.?$|^\d{4}-(05-0\d|0\d-05)( 00:00:00)?$"
_IS_LOST = "is a spreadsheet's error; mend the cell, and save the file from a spreadsheet"
_ROUNDED = r"^\d([.,]\d+)?[Ee]\+\d+$"
# 4/5, 4 out of 5, 4 stars, and 5 - Excellent.
_WORDED = r"(?i)^([\d.,]+)(?: ?(?:/|out of|of) ?(\d+))?(?: ?(?:stars?|★|[-–:=(] ?\pL.*))?$"
_LIKE_A_CLOCK = r"(?i)^\d\d?([:h]\d\d| ?[ap]m)|^([6-9]|[12]\d)\.[0-5]\d$"
_CLOCK = r"(?i)^\d\d?([:.h]\d\d(:[\d.]+)?)? ?([ap]m)?( [a-z].*| ?Z| ?\+[\d:]+| -[\d:]+)?$"
_WITH_ZONE = r":\d\d(\.\d+)? ?(Z|UTC|[+-]\d)"
_MOST_PLACEHOLDERS, _MOST_STARS = 3, 100


class Table:
    def __init__(
        self, path: Path, required: Sequence[str], optional: Sequence[str], options: ReadOptions
    ) -> None:
        grid = read_grid(path, Wanted(required, optional, options.columns), options.encoding)
        if not len(grid.cells):
            raise BadInput(f"{path}: there is a header but no rows")
        self.path, self.options, self._cells = path, options, grid.cells
        self.headers, self.roles, self.cut_off_at = grid.headers, grid.roles, grid.cut_off_at
        self.has_zone = pl.repeat(False, len(self), eager=True)
        self.faults = Faults(path, grid.cells["row"], options.skip_bad)
        for cause in self._cells["fault"].drop_nulls().unique(maintain_order=True):
            self.faults.add((self._cells["fault"] == cause).arg_true(), self._cells["fault"].item)
        date = None if "date" in required else self.roles.get("date")
        is_time = date is not None and spelling(self.headers[date]) == "time"
        if is_time and _ratings(self.given("date"))[0].is_between(0, _MOST_STARS).any():
            del self.roles["date"]  # a criterion

    def __len__(self) -> int:
        return len(self._cells)

    def spare_columns(self) -> list[tuple[str, int]]:
        """Named columns that have no role."""
        names = enumerate(map(display_name, self.headers))
        return [(name, at) for at, name in names if name and at not in self.roles.values()]

    def is_guessed(self, role: str) -> bool:
        """Whether the role has a column that its header alone chose, without `--column`."""
        return role in self.roles and role not in self.options.columns

    def leave_out(self, role: str, cause: str) -> None:
        """Take a role from its column, and say why."""
        header = display_name(self.headers[self.roles.pop(role)])
        say(f"Ignoring the column {header!r}, which {cause}")

    def holds_ratings(self, column: int) -> bool:
        """Whether a column seems to hold ratings: mostly numbers, or numbers and placeholders.

        It is lenient, so that a typo does not drop a whole column.
        """
        given = self.given(column).drop_nulls()
        words = given.filter(_ratings(given)[0].is_null() & ~given.str.contains(_LOST))
        if len(words) < len(given):
            words = words.filter(~words.str.contains(_MANGLED))
        are_placeholders = words.n_unique() <= min(_MOST_PLACEHOLDERS, len(words) // 2)
        return len(words) < len(given) and (2 * len(words) <= len(given) or are_placeholders)

    def cells(self, column: int | str) -> pl.Series:
        """A column's raw cells, by position or role. A role that the file lacks is all null."""
        at = self.roles.get(column) if isinstance(column, str) else column
        return (
            pl.repeat(None, len(self), dtype=pl.String, eager=True)
            if at is None
            else self._cells[str(at)]
        )

    def given(self, column: int | str) -> pl.Series:
        """The cells, with null for a placeholder such as N/A."""
        cells, extra = self.cells(column), pl.Series(self.options.not_rated, dtype=pl.String)
        absent = cells.str.contains(_NOT_GIVEN)
        if len(extra):
            absent |= cells.str.to_lowercase().is_in(extra.str.to_lowercase().to_list())
            absent |= _numbers(cells).is_in(_numbers(extra).to_list()).fill_null(False)
        return cells.set(absent.fill_null(False), None)

    def texts(self, role: str, longest: int = limits.TEXT_LENGTH, exact: bool = False) -> pl.Series:
        """A role's cells, checked as text. Unless `exact`, a placeholder such as N/A is null."""
        cells = self.cells(role) if exact else self.given(role)
        self.reject(role, cells.str.len_chars() > longest, f"is over {longest} characters long")
        self.reject(role, cells.str.contains("\0", literal=True), "holds a NUL character")
        self.reject(role, cells.str.contains(_LOST), _IS_LOST)
        return cells

    def ids(self, role: str, required: bool = True) -> pl.Series:
        cells = self.texts(role, limits.ID_LENGTH, exact=required)
        self.reject(role, cells.is_null() & required, "is blank")
        rounded = "was rounded by a spreadsheet; export the ids again, as text"
        self.reject(role, cells.str.contains(_ROUNDED), rounded)
        return cells

    def numbers(self, role: str) -> pl.Series:
        given = self.given(role)
        numbers = _numbers(given)
        self.reject(role, given.is_not_null() & numbers.is_null(), "is not a number")
        return numbers

    def ratings(self, role: str, scale: Scale, advice: str = "") -> pl.Series:
        given = self.given(role)
        numbers, out_of = _ratings(given)
        cause = f"is not a number; if it means no rating, pass it to --not-rated{advice}"
        is_lost = given.str.contains(_LOST)
        self.reject(role, is_lost, _IS_LOST)
        self.reject(role, ~is_lost & numbers.is_null(), cause)
        outside = ~numbers.is_between(scale.low, scale.high) | (out_of != scale.high)
        zero = ", and --not-rated 0 takes a 0 for no rating" * bool(
            (numbers.filter(outside) == 0).any()
        )
        cause = f"is off the scale {scale}; --scale gives another{zero}{advice}"
        self.reject(role, outside, cause, may_be_systematic=True)
        return numbers

    def dates(self, strict_future: bool = False) -> pl.Series:
        """The dates as seconds since 1970, with the time of day where another column has it.

        A future date is a fault, but some hours are allowed for time zones. It also sets
        `has_zone`, which marks the dates that name theirs.
        """
        given = self.given("date").str.replace(MIDNIGHT, "")
        if times := self._times_of_day():
            clock = self.given(times)
            has_digits = clock.str.contains(r"\d")
            self.reject(times, has_digits & ~clock.str.contains(_CLOCK), "is not one time of day")
            joined = given + " " + clock.set(~clock.str.contains(_CLOCK).fill_null(False), None)
            given = given.zip_with(given.str.contains(":") | joined.is_null(), joined)
        distinct = given.drop_nulls().unique(maintain_order=True).to_list()
        parsed = parse_dates(distinct, self.options)
        if parsed is None:
            self.reject("date", given.is_not_null(), AMBIGUOUS)
            self.faults.are_systematic, parsed = True, [0.0] * len(distinct)
        causes = {
            text: own for text, own in zip(distinct, parsed, strict=True) if isinstance(own, str)
        }
        self.reject_texts("date", given, causes)
        seconds = [None if isinstance(own, str) else own for own in parsed]
        dates = given.replace_strict(distinct, seconds, default=None, return_dtype=pl.Float64)
        zoned = [text for text, own in zip(distinct, parsed, strict=True) if isinstance(own, Zoned)]
        self.has_zone = given.is_in(zoned).fill_null(False)
        is_early = given.str.contains(_WITH_ZONE) & strict_future & (dates > latest_plausible(True))
        self.reject("date", (dates > latest_plausible(False)) | is_early, FUTURE)
        return dates

    def _times_of_day(self) -> str | None:
        """Find a time-of-day column, such as `visit_time` by `visit_date`, and return its role."""
        candidates = self.spare_columns() if "date" in self.roles else []
        if self.is_guessed("at"):  # beside `reservation_date`, `reservation_time` is its clock
            candidates.append((self.headers[self.roles["at"]], self.roles["at"]))
        for name, at in candidates:
            paired = spelling(self.headers[self.roles["date"]]).replace("date", "time")
            if (
                spelling(name) in ("time", paired)
                and self.given(at).str.contains(_LIKE_A_CLOCK).any()
            ):
                if self.roles.get("at") == at:
                    del self.roles["at"]
                self.roles["time of day"] = at
                return "time of day"
        return None

    def reject_texts(self, role: str, texts: pl.Series, causes: Mapping[str, str]) -> None:
        """Reject each row whose text has a cause."""
        for cause in dict.fromkeys(causes.values()):
            self.reject(role, texts.is_in([own for own in causes if causes[own] == cause]), cause)

    def reject(
        self, role: str, faulty: pl.Series, cause: str, may_be_systematic: bool = False
    ) -> None:
        def describe(row: int) -> str:
            cell, header = self.cells(role)[row], display_name(self.headers[self.roles[role]])
            return f"{header}{'' if cell is None else f' {cell[:60]!r}'} {cause}"

        rows = (faulty & self._cells["fault"].is_null()).arg_true()
        self.faults.add(rows, describe, may_be_systematic)


def _numbers(cells: pl.Series) -> pl.Series:
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    plain = cells.str.strip_prefix("'").str.replace_many([",", "−"], [".", "-"])
    return plain.cast(pl.Float64, strict=False)


def _ratings(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Parse cells such as "4" or "4/5" into the ratings and the maximum that each states."""
    numbers = _numbers(cells)
    worded, out_of = (
        cells.set(numbers.is_not_null(), None).str.extract_groups(_WORDED).struct.unnest()
    )
    return numbers.fill_null(_numbers(worded)), _numbers(out_of)


def latest_rows(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """The last row for each key, by date and then by place in the file; sorted by key."""
    return rows.sort("date", maintain_order=True).unique(key, keep="last").sort(key)
