"""Checking opening hours, which are in OpenStreetMap's `opening_hours` syntax."""

import re

_EXAMPLE = "Mo-Fr 12:00-22:00; Sa 18:00-02:00"
_QUOTED_LENGTH = 20
# The parser's message gives the place of a fault as line:column.
_FAULT_COLUMN = re.compile(r"--> 1:(\d+)")
# The library parses `(sunset+07:00)-25:00`, but panics on a day when it starts after it ends.
_LATE_START = re.compile(
    r"""
    \+ \s* (0?[4-9]|[12]\d):\d\d \s* \)            # four hours or more after a sun event
    \s* - \s*
    ( 24:(?!00) | 2[5-9]: | [34]\d: | \([^)]*\+ )  # to a time that may be past 24:00
    """,
    re.VERBOSE,
)


def checked_hours(text: str) -> str:
    """The text, if the library can evaluate it. Otherwise it raises ValueError with the cause."""
    # Most commands never need it.
    import opening_hours

    try:
        opening_hours.OpeningHours(text)
    except opening_hours.ParserError as error:  # type: ignore[attr-defined]
        raise ValueError(
            f"is not in OpenStreetMap's opening_hours syntax: {_fault(text, str(error))}; "
            f"write it as in {_EXAMPLE!r}"
        ) from None
    if _LATE_START.search(text):
        raise ValueError("has a span that may start after it ends; end it at a time such as 02:00")
    return text


def _fault(text: str, message: str) -> str:
    """A phrase for the parser's message, which is a drawing of several lines."""
    column = _FAULT_COLUMN.search(message)
    if column is None:
        return message.partition("\n")[0].removeprefix("Failed to parse expression: ").rstrip(".")
    rest = text[int(column[1]) - 1 :]
    return f"it cannot be read from {rest[:_QUOTED_LENGTH]!r}" if rest else "it ends too soon"
