"""A table of items' details."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import TypeAdapter, ValidationError

from palate import limits
from palate.answers.items import ItemDetails
from palate.details import DEGREES, NO_CHAIN, Hours, Price, Tags, TimeZone, distinct_tags
from palate.errors import BadInput
from palate.files.columns import LEFT_OUT, ReadOptions
from palate.files.table import Table
from palate.text import folded

_ROLES = list(ItemDetails.__annotations__)
_PARSED: dict[str, TypeAdapter[Any]] = {
    "tags": TypeAdapter(Tags),
    "price": TypeAdapter(Price),
    "hours": TypeAdapter(Hours),
    "time_zone": TypeAdapter(TimeZone),
    "hidden": TypeAdapter(bool),
}

_NOTATIONS = {"hours": "OpenStreetMap's opening_hours", "time_zone": "IANA names of time zones"}
# A column with this many faults, and this share of them, is in some other notation.
_OTHER_NOTATION_ROWS, _OTHER_NOTATION_SHARE = 3, 0.8

_FLAG = (
    r"(?i)^(y|n|t|f|yes|true|[01]([.,]0+)?|x|s[ií]|oui|non|ja|nein|wahr|falsch|vrai|faux"
    rf"|verdadero|falso|chain|{NO_CHAIN})$"
)
_CHAIN_NUMBER = r"^\d+([.,]0+)?$"
_ONE = r"^1([.,]0+)?$"


def read_item_file(path: Path, options: ReadOptions) -> tuple[Table, dict[str, Any]]:
    """Read a file of items, and return the table and the details given for each item.

    An item's later rows add to its tags, and replace its other details.
    """
    table = Table(path, ["item_id"], _ROLES, options)
    _leave_out_other_notations(table)
    _leave_out_chain_flags(table)
    columns = {role: _column(table, role) for role in _ROLES if role in table.roles}
    if not columns:
        raise BadInput(
            f"{path}: there is no column of {', '.join(_ROLES)}; name one with --column name=…"
        )
    items: dict[str, Any] = {}
    for row, item_id in enumerate(table.ids("item_id")):
        if table.faults.bad[row]:
            continue
        given = {role: cells[row] for role, cells in columns.items() if cells[row] is not None}
        is_total = row == len(table) - 1 and folded(item_id) == "total" and "name" not in given
        if not is_total:  # a footer line must not become a restaurant
            details = items.setdefault(item_id, {})
            if "tags" in given:
                given["tags"] = distinct_tags(details.get("tags", []) + given["tags"])
                if len(given["tags"]) > limits.TAGS:
                    table.faults.add_each({row: f"the item has over {limits.TAGS} tags"})
                    continue
            details.update(given)
    table.faults.check()
    return table, items


def _column(table: Table, role: str) -> list[Any]:
    if role in DEGREES:
        degrees, most = table.numbers(role), DEGREES[role]
        table.reject(role, degrees.abs() > most, f"is outside -{most} to {most}")
        return degrees.to_list()
    if role == "chain":
        return _chains(table)
    if role not in _PARSED:
        return table.texts(role, exact=role == "name").to_list()
    texts = table.texts(role, limits.TAGS * limits.TAG_LENGTH)
    values, faulty = _parse(role, texts)
    for cause, own in faulty.items():
        advice = f"--column {role}={LEFT_OUT} leaves the column out"
        table.reject(role, texts.is_in(own), f"{cause}. {advice}")
    return list(map(values.get, texts))


def _parse(role: str, texts: pl.Series) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The value of each sound text, and the other texts by the cause of their fault."""
    values, faulty = {}, defaultdict(list)
    for text in texts.drop_nulls().unique(maintain_order=True):
        try:
            values[text] = _PARSED[role].validate_python(text)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error") or f"is not valid: {first['msg']}"
            faulty[str(cause)].append(text)
    return values, faulty


def _leave_out_other_notations(table: Table) -> None:
    """Ignore a column of hours or zones that is in a notation of its own, such as "9am to 5pm".

    A few faults are typos, which are refused by row. So is a column that `--column` names, or
    that is all there is to import.
    """
    for role, notation in _NOTATIONS.items():
        if not table.is_guessed(role) or table.roles.keys() == {"item_id", role}:
            continue
        texts = table.given(role).drop_nulls()
        sound, _ = _parse(role, texts)
        faults = len(texts) - texts.is_in(list(sound)).sum()
        if faults >= max(_OTHER_NOTATION_ROWS, _OTHER_NOTATION_SHARE * len(texts)):
            table.leave_out(role, f"does not hold {notation}; --column {role}=HEADER shows why")


def _leave_out_chain_flags(table: Table) -> None:
    """Ignore a column that says whether a place is in a chain, and not in which."""
    flags = table.given("chain").drop_nulls().str.contains(_FLAG)
    if len(flags) and flags.all():
        table.leave_out("chain", "holds yes and no, and not the names of chains")


def _chains(table: Table) -> list[str | None]:
    """Each row's chain. A "no" among the names must not make one chain of all the others."""
    texts = table.texts("chain")
    flags = texts.str.contains(_FLAG)
    if (texts.str.contains(_CHAIN_NUMBER) & ~flags).any():  # then 1 is a chain's number too
        flags &= ~texts.str.contains(_ONE)
    return texts.set(flags.fill_null(False), None).to_list()
