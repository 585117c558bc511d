"""A table of items' details."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from palate import limits
from palate.answers.items import ItemDetails
from palate.details import DEGREES, Price, Tags, distinct_tags
from palate.errors import BadInput
from palate.files.columns import LEFT_OUT, ReadOptions
from palate.files.table import Table
from palate.text import folded

_ROLES = list(ItemDetails.__annotations__)
_PARSED: dict[str, TypeAdapter[Any]] = {
    "tags": TypeAdapter(Tags),
    "price": TypeAdapter(Price),
    "hidden": TypeAdapter(bool),
}


def read_item_file(path: Path, options: ReadOptions) -> tuple[Table, dict[str, Any]]:
    """Read a file of items, and return the table and the details given for each item.

    An item's later rows add to its tags, and replace its other details.
    """
    table = Table(path, ["item_id"], _ROLES, options)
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
    if role not in _PARSED:
        return table.texts(role, exact=role == "name").to_list()
    texts = table.texts(role, limits.TAGS * limits.TAG_LENGTH)
    values, faulty = {}, defaultdict(list)
    for text in texts.drop_nulls().unique(maintain_order=True):
        try:
            values[text] = _PARSED[role].validate_python(text)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error") or f"is not valid: {first['msg']}"
            faulty[f"{cause}. --column {role}={LEFT_OUT} leaves the column out"].append(text)
    for cause, own in faulty.items():
        table.reject(role, texts.is_in(own), cause)
    return list(map(values.get, texts))
