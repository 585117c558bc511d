"""Items. Each service lists its own, and their details are kept once, for both."""

from collections.abc import Collection, Iterable, Mapping
from typing import cast

from sqlalchemy import Connection, delete, select

from palate.answers.items import ItemDetails
from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Journal, Write
from palate.database.journal import touch
from palate.database.ledger import record_deletions
from palate.database.tables import ITEM_DETAILS, items, listed_items

_BLANK = dict.fromkeys(ITEM_DETAILS)
_LISTED = {service: select(listed) for service, listed in listed_items.items()}
_DESCRIBED = {
    service: select(listed.c.item_id, *(items.c[name] for name in ITEM_DETAILS)).outerjoin_from(
        listed, items, listed.c.item_id == items.c.item_id
    )
    for service, listed in listed_items.items()
}


def read_items(
    connection: Connection, service: Journal, item_ids: Iterable[str] | None = None
) -> dict[str, ItemDetails]:
    """The service's items, each with the details that are set."""
    rows = select_in(connection, _DESCRIBED[service], listed_items[service].c.item_id, item_ids)
    return {item_id: _those_set(details) for item_id, *details in rows}


def unlisted(connection: Connection, service: Journal, item_ids: Collection[str]) -> set[str]:
    known = select_in(connection, _LISTED[service], listed_items[service].c.item_id, item_ids)
    return set(item_ids).difference(item_id for (item_id,) in known)


def ensure_items(write: Write, item_ids: Collection[str]) -> int:
    """List the items with the write's service. Returns the number that are new to it."""
    service = "criteria" if write.service == "events" else write.service
    listed, new = listed_items[service], unlisted(write.connection, service, item_ids)
    # In order, since a write of events may be listing the same ones.
    upsert(write.connection, listed, ({"item_id": item_id} for item_id in sorted(new)))
    touch(write, "item", new)
    return len(new)


def put_items(write: Write, fields: Mapping[str, ItemDetails]) -> int:
    """List each item and set the details given, leaving the others. Returns the number new."""
    added = ensure_items(write, fields)
    if any(fields.values()):
        shared = write.also("items")
        known = read_items(write.connection, write.service, fields)
        merged = {
            key: _those_set(map({**known[key], **given}.get, ITEM_DETAILS))
            for key, given in fields.items()
        }
        changed = [item_id for item_id, details in merged.items() if details != known[item_id]]
        upsert(
            write.connection, items, ({"item_id": key, **_BLANK, **merged[key]} for key in changed)
        )
        touch(shared, "item", changed)
    return added


def remove_items(write: Write, item_ids: list[str]) -> None:
    """Their details stay while the other service lists them."""
    listed = listed_items[write.service]
    delete_in(write.connection, delete(listed), listed.c.item_id, item_ids)
    shared = write.also("items")
    still_listed = (select(t).where(t.c.item_id == items.c.item_id) for t in listed_items.values())
    orphaned = delete(items).where(*(~query.exists() for query in still_listed))
    delete_in(write.connection, orphaned, items.c.item_id, item_ids)
    record_deletions(write, (("item", item_id) for item_id in item_ids))
    touch(write, "item", item_ids)
    touch(write, "deleted item", item_ids)
    touch(shared, "item", item_ids)


def _those_set(values: Iterable[object]) -> ItemDetails:
    """From a value for each of ITEM_DETAILS."""
    details = zip(ITEM_DETAILS, values, strict=True)
    return cast(ItemDetails, {n: v for n, v in details if v is not None and v is not False})
