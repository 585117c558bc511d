"""What an item's details may be, in a file or a request alike."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from palate import limits
from palate.hours_syntax import checked_hours
from palate.text import NO_NUL, folded
from palate.zones import zone_named

_PRICE_WORDS = {"low": 1, "cheap": 1, "medium": 2, "moderate": 2, "high": 3, "expensive": 3}
_PRICE_SIGNS = re.compile(r"([$€£¥₹₩])\1{0,4}")
# Not 1.200, which may be twelve hundred.
_AMOUNT = re.compile(
    r"[$€£¥₹₩]? ?(?![1-9]\d?\d?\.\d{3}\b)(\d+(?:\.\d+|,\d\d?)?(?:e[+-]?\d+)?) ?[$€£¥₹₩]?"
)


def _price(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    text = folded(given)
    if _PRICE_SIGNS.fullmatch(text):
        return len(text)
    if amount := _AMOUNT.fullmatch(text):
        return float(amount[1].replace(",", "."))
    if text not in _PRICE_WORDS:
        raise ValueError("is not a price; give a number, $ to $$$$, or low, medium or high")
    return _PRICE_WORDS[text]


def _listed(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if given.startswith("[") and given.endswith("]"):  # a list, as Python or JSON prints it
        return [tag.strip(" '\"") for tag in given[1:-1].split(",")]
    # "Cafe, Coffee, and Tea House" is one name.
    return [
        tag for own in given.split("|") for tag in ([own] if ", and " in own else own.split(","))
    ]


def distinct_tags(tags: list[str]) -> list[str] | None:
    """The tags without blanks or repeats, each as it is first spelt; None if none is left."""
    spellings: dict[str, str] = {}
    for tag in filter(None, tags):
        spellings.setdefault(folded(tag), tag)
    return list(spellings.values()) or None


_Tag = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.TAG_LENGTH, pattern=NO_NUL)
]
Tags = Annotated[
    list[_Tag],
    Field(max_length=limits.TAGS, fail_fast=True),
    BeforeValidator(_listed),
    AfterValidator(distinct_tags),
]
Price = Annotated[float, Field(ge=0, le=limits.PRICE, strict=True), BeforeValidator(_price)]

_Trimmed = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.TEXT_LENGTH, pattern=NO_NUL)
]
# A blank is no value. The library would read blank hours as open day and night.
Hours = Annotated[_Trimmed, AfterValidator(lambda text: checked_hours(text) if text else None)]
TimeZone = Annotated[_Trimmed, AfterValidator(lambda name: zone_named(name) if name else None)]
# Words that say that a place is in no chain. They must not make one chain of all such places.
NO_CHAIN = r"no|false|none|independent|unknown|other|(no|non|not a)[ -]?(chain|brand)"
Chain = Annotated[
    _Trimmed,
    AfterValidator(lambda name: None if re.fullmatch(f"(?i)({NO_CHAIN})?", name) else name),
]

# Degrees either side of zero.
DEGREES = {"latitude": 90, "longitude": 180}
