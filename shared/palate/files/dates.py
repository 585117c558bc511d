"""Dates as people write them, in seconds since 1970. A date with no zone is UTC."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from palate.files.columns import DateOrder, ReadOptions

# The first that fits is a date's form.
_FORMS = {
    "serial": re.compile(r"\d{5}([.,]\d+)?"),
    "compact": re.compile(r"(19|20)\d{6}(\d{4}(\d\d)?)?"),
    "seconds": re.compile(r"\d{9,10}(\.\d+)?"),
    "milliseconds": re.compile(r"\d{12,13}"),
    "microseconds": re.compile(r"\d{16}"),
    "year first": re.compile(r"\d{4}[/.-]\d\d?[/.-]\d.*"),
    "day and month": re.compile(
        r"(?:[^\d]+|[\d:]+:\d\d\D+)?(\d\d?)([/.-]) ?(\d\d?)\2 ?\d{2,4}\b.*"
    ),
    "number": re.compile(r"(?!\d{4}(-\d\d)?$)[\d\W]+"),
    "spelt out": re.compile(r".*", re.DOTALL),
}
# JavaScript names a zone after its offset; elsewhere a bracket holds the zone itself.
_AROUND_A_ZONE = r"(?i)\b(GMT|UTC) ?(?=[+-])|(?<=[+-]\d{4}) \(.*\)$|[()]"
_UNIX_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6}
_MONTHS, _DAY = 12, 24 * 3600
_NO_DATE = "is not a date; write it as 2026-03-31, or pass --date-format"
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_YEAR = datetime.min  # noqa: DTZ901
_ZONE_HOURS = dict(EST=-5, EDT=-4, MST=-7, MDT=-6, PST=-8, PDT=-7, CET=1, CEST=2)  # noqa: C408

EARLIEST_YEAR = 1900
AMBIGUOUS = "could have the day or the month first; pass --date-order dmy or mdy"
# What a spreadsheet adds to a date that has no time of day.
MIDNIGHT = r"[ T]00:00:00$"
FUTURE = "is in the future; give the time when it happened, or for a booking when it was made"
_CLOCK_ERROR_SECONDS = 5 * 60
# A local time read as UTC runs this far ahead at most.
_ZONE_ERROR_SECONDS = 14 * 3600


class Zoned(float):
    """A time in seconds since 1970 whose text named its zone, so that it is one known moment."""


def latest_plausible(has_zone: bool) -> float:
    """The latest date that could mean now."""
    return time.time() + (_CLOCK_ERROR_SECONDS if has_zone else _ZONE_ERROR_SECONDS)


def as_iso(seconds: float) -> str:
    return (_UNIX_EPOCH + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def parse_dates(texts: list[str], options: ReadOptions) -> list[float | str] | None:
    """Parse one column's distinct dates, each to seconds or to an error message.

    The commonest format is the column's. The result is None where nothing shows whether the day or
    the month comes first.
    """
    forms = [next(n for n, shape in _FORMS.items() if shape.fullmatch(text)) for text in texts]
    usual, order = max(dict.fromkeys(forms), key=forms.count, default=""), options.date_order
    order = order or _order_shown(texts)
    if usual == "day and month" and not (order or options.date_format):
        return None

    def parsed(text: str, form: str) -> float | str:
        try:
            if options.date_format:
                moment = datetime.strptime(text, options.date_format)  # noqa: DTZ007
            else:
                moment = _moment(text, form, order)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except _UnknownZone as zone:
            return f"has the zone {zone}, which is ambiguous; write it as an offset, such as -06:00"
        except (ValueError, ArithmeticError, OSError, re.error):
            return _NO_DATE
        if form != usual and not options.date_format:
            return f"is not in the column's format, which is that of {texts[forms.index(usual)]!r}"
        if moment.year < EARLIEST_YEAR:
            return _NO_DATE
        return Zoned(seconds) if moment.tzinfo else seconds

    return list(map(parsed, texts, forms))


def _order_shown(texts: list[str]) -> DateOrder | None:
    found = list(filter(None, map(_FORMS["day and month"].fullmatch, texts)))
    days_first, days_second = (sum(int(own[part]) > _MONTHS for own in found) for part in (1, 3))
    if days_first or days_second:
        return "dmy" if days_first >= days_second else "mdy"
    # Dots go with the day first.
    return "dmy" if all(int(own[1]) == int(own[3]) or own[2] == "." for own in found) else None


def _moment(text: str, form: str, order: DateOrder | None) -> datetime:
    if form == "serial":
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(_DAY * float(text.replace(",", "."))))
    if form in _UNIX_UNITS:
        return datetime.fromtimestamp(float(text) / _UNIX_UNITS[form], UTC)
    text = re.sub(r"(?<=\d\d[ T])(\d\d?)[.h](\d\d)$", r"\1:\2", text)  # 19.15 and 19h15
    if form == "year first":
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    numeric = _FORMS["day and month"].fullmatch(text)
    if form == "number" or (numeric and int(numeric[3 if order == "dmy" else 1]) > _MONTHS):
        raise ValueError  # dateutil would guess, or swap the two against the rest of the column
    # It also reads GMT+8 as POSIX does, eight hours behind.
    plain = re.sub(_AROUND_A_ZONE, "", text.replace("−", "-"))
    is_day_first = bool(numeric) and order == "dmy"
    return parser.parse(plain, default=_NO_YEAR, dayfirst=is_day_first, tzinfos=_zone_seconds)


class _UnknownZone(Exception):
    pass


def _zone_seconds(name: str | None, offset: int | None) -> int | None:
    if offset is not None or not name:
        return offset
    if name not in _ZONE_HOURS:
        raise _UnknownZone(name)
    return _ZONE_HOURS[name] * 3600
