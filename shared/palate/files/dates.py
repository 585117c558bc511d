"""Dates as people write them, in seconds since 1970. A date with no zone is UTC."""

import re
import time
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from palate.files.columns import DateOrder

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?\d{2,4}\b")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_YEAR = datetime(1, 1, 1, tzinfo=UTC)
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
}

EARLIEST_YEAR = 1900
FUTURE = "is in the future; give the time when it happened, or for a booking when it was made"
_CLOCK_ERROR_SECONDS = 5 * 60
# A local time read as UTC runs this far ahead at most.
_ZONE_ERROR_SECONDS = 14 * 3600


def latest_plausible(has_zone: bool) -> float:
    """The latest date that could mean now."""
    return time.time() + (_CLOCK_ERROR_SECONDS if has_zone else _ZONE_ERROR_SECONDS)


def as_iso(seconds: float) -> str:
    return (_UNIX_EPOCH + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


class UnreadableDate(ValueError):
    def __init__(self, text: str, cause: str) -> None:
        super().__init__(cause)
        self.text = text


def parse_dates(texts: list[str], order: DateOrder | None) -> list[float]:
    """One column's distinct values; together they usually show whether the day comes first."""
    order = order or _infer_order(texts)
    return [_parse(text, order) for text in texts]


def _infer_order(texts: Iterable[str]) -> DateOrder:
    ambiguous = None
    for text in texts:
        if match := _DAY_AND_MONTH.match(text):
            first, second = int(match[1]), int(match[3])
            if first > 12:
                return "dmy"
            if second > 12:
                return "mdy"
            if first != second and match[2] != ".":  # dots go with the day first
                ambiguous = ambiguous or text
    if ambiguous:
        raise UnreadableDate(
            ambiguous, "could have the day or the month first; pass --date-order dmy or mdy"
        )
    return "dmy"


def _parse(text: str, order: DateOrder) -> float:
    try:
        moment = _moment(text, order)
        if moment.year < EARLIEST_YEAR:
            raise ValueError
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning):
        raise UnreadableDate(text, "is not a date; write it as 2026-03-31") from None


def _moment(text: str, order: DateOrder) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    if re.match(r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?$", text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    numeric = _DAY_AND_MONTH.match(text)
    if numeric and int(numeric[3 if order == "dmy" else 1]) > 12:
        raise ValueError  # dateutil would swap the two, against the rest of the column
    with warnings.catch_warnings(action="error"):
        return parser.parse(
            text,
            default=_NO_YEAR,
            dayfirst=bool(numeric) and order == "dmy",
            tzinfos={name: hours * 3600 for name, hours in _ZONE_HOURS.items()},
        )
