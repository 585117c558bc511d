"""The column `at` of a file of events: the time of a booking's meal."""

from dataclasses import replace

import polars as pl

from palate.files.columns import ReadOptions, spelling
from palate.files.dates import AMBIGUOUS, MIDNIGHT, Zoned, parse_dates
from palate.files.table import Table
from palate.limits import DAY_SECONDS
from palate.progress import say
from palate_criteria.storage.events import LATEST_MEAL

_ONLY_A_CLOCK = r"(?i)^\d\d?([:.h]\d\d(:\d\d)?)? ?([ap]m)?$"


def read_meal_times(table: Table, are_bookings: pl.Series) -> pl.Series:
    """Each booking's `at` in seconds since 1970. It is null in other rows, whatever they hold.

    A cell that cannot be read makes its row bad only if `--column` named the column. Otherwise
    the booking is kept without it, since the column may mean something else.
    """
    given = _with_their_days(table)
    texts = given.set(~are_bookings, None)
    if given.count() and not are_bookings.any():
        table.leave_out("at", "is the time of a booked meal, while no row has the type book")
    distinct = texts.drop_nulls().unique(maintain_order=True).to_list()
    parsed = dict(zip(distinct, _parse(distinct, table.options), strict=True))
    causes = {text: own for text, own in parsed.items() if isinstance(own, str)}
    seconds = {text: own for text, own in parsed.items() if not isinstance(own, str)}
    if table.is_guessed("at"):
        _say_unread(table, texts, causes)
    else:
        table.reject_texts("at", texts, causes)
    if not all(isinstance(own, Zoned) for own in seconds.values()):
        say("Times of meals that have no offset, such as +08:00, are read as UTC")
    return texts.replace_strict(seconds, default=None, return_dtype=pl.Float64)


def _with_their_days(table: Table) -> pl.Series:
    """The cells, with the day that a column such as `reservation_date` has for a time of day."""
    times = table.given("at")
    if "at" not in table.roles:
        return times
    paired = spelling(table.headers[table.roles["at"]]).replace("time", "date")
    is_clock = times.str.contains(_ONLY_A_CLOCK).fill_null(False)
    for name, column in table.spare_columns():
        if spelling(name) == paired and is_clock.any():
            table.roles["day of the meal"] = column
            days = table.given(column).str.replace(MIDNIGHT, "")
            return (days + " " + times).zip_with(is_clock & days.is_not_null(), times)
    return times


def _parse(texts: list[str], options: ReadOptions) -> list[float | str]:
    """Each text's time, or the cause why it has none."""
    parsed = parse_dates(texts, options)
    if options.date_format and all(isinstance(own, str) for own in parsed or ()):
        # The format may be that of `date` alone.
        parsed = parse_dates(texts, replace(options, date_format=None))
    if parsed is None:
        return [AMBIGUOUS] * len(texts)
    return list(map(_as_meal_time, parsed))


def _as_meal_time(parsed: float | str) -> float | str:
    if isinstance(parsed, str):
        return parsed
    if parsed >= LATEST_MEAL:
        return "is too far in the future"
    if parsed % DAY_SECONDS == 0 and not isinstance(parsed, Zoned):
        return "has no time of day"
    return parsed


def _say_unread(table: Table, texts: pl.Series, causes: dict[str, str]) -> None:
    rows = texts.is_in(list(causes)).arg_true()
    if len(rows):
        text = texts[rows[0]]
        first = f"{table.faults.place(rows[0])}: at {text[:60]!r} {causes[text]}"
        say(f"Bookings that are kept without the time of their meal: {len(rows):,}. {first}")
