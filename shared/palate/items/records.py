"""Items. Each service lists its own, and their details are kept once, for both."""

import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any, cast

from sqlalchemy import Connection, delete, select

from palate.answers.items import ItemDetails
from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Journal, Write
from palate.database.journal import read_metadata, touch
from palate.database.tables import ITEM_DETAILS, item_edits, items, listed_items
from palate.importing.edits import Edits, Fields, after_changes, edits_from
from palate.importing.ledger import record_deletions
from palate.items.unknown import has_items_table

_BLANK: dict[str, Any] = dict.fromkeys(ITEM_DETAILS) | {"hidden": False}
_LISTED = {service: select(listed) for service, listed in listed_items.items()}
_ARRIVALS = {
    service: select(listed.c.item_id, listed.c.added_at).where(listed.c.added_at.is_not(None))
    for service, listed in listed_items.items()
}
_DESCRIBED = {
    service: select(
        listed.c.item_id, listed.c.by_events, *(items.c[name] for name in ITEM_DETAILS)
    ).outerjoin_from(listed, items, listed.c.item_id == items.c.item_id)
    for service, listed in listed_items.items()
}
_DETAILS = select(items.c.item_id, *(items.c[name] for name in ITEM_DETAILS))
_EDITS = select(item_edits)


def read_items(
    connection: Connection, service: Journal, item_ids: Iterable[str] | None = None
) -> dict[str, ItemDetails]:
    """The service's items, each with the details that are set. An unknown item is hidden."""
    rows = select_in(connection, _DESCRIBED[service], listed_items[service].c.item_id, item_ids)
    found, unknown = {}, []
    for item_id, by_events, *details in rows:
        found[item_id] = cast(ItemDetails, _those_set(details))
        if by_events and not found[item_id]:
            unknown.append(item_id)
    if unknown and has_items_table(connection):
        found |= {item_id: ItemDetails(hidden=True) for item_id in unknown}
    return found


def read_arrivals(
    connection: Connection, service: Journal, item_ids: Iterable[str] | None = None
) -> dict[str, float]:
    """When each item was first listed, for those that the site did not start with."""
    rows = select_in(connection, _ARRIVALS[service], listed_items[service].c.item_id, item_ids)
    return {row.item_id: row.added_at for row in rows}


def unlisted(
    connection: Connection, service: Journal, item_ids: Collection[str], by_events: bool = False
) -> set[str]:
    """The ids that the service does not list.

    An item that only events name counts as listed only if `by_events` is true.
    """
    known = select_in(connection, _LISTED[service], listed_items[service].c.item_id, item_ids)
    return set(item_ids).difference(row.item_id for row in known if by_events or not row.by_events)


def ensure_items(write: Write, item_ids: Collection[str], are_founding: bool = False) -> set[str]:
    """List the items with the write's service. Returns those that are new to it.

    Founding items are those that a site starts with. They get no time of arrival.
    """
    by_events = write.service == "events"
    service: Journal = "criteria" if by_events else write.service
    due = unlisted(write.connection, service, item_ids, by_events)
    new = due if by_events else unlisted(write.connection, service, due, by_events=True)
    arrivals = _arrival_times(write.connection, service, new) if new and not are_founding else {}
    # In order, since a write of events may be listing the same ones.
    rows = (
        {"item_id": item_id, "by_events": by_events, "added_at": arrivals.get(item_id)}
        for item_id in sorted(due)
    )
    upsert(write.connection, listed_items[service], rows, False if by_events else ("by_events",))
    touch(write, "item", due)
    return new


def _arrival_times(
    connection: Connection, service: Journal, item_ids: Collection[str]
) -> dict[str, float | None]:
    """The `added_at` of items that are new to a service.

    Nothing arrives before the first criteria model is published. An item that the other service
    lists already arrived when it did there.
    """
    if not read_metadata(connection, "releases", "criteria"):
        return {}
    other = "photos" if service == "criteria" else "criteria"
    rows = select_in(connection, _LISTED[other], listed_items[other].c.item_id, item_ids)
    return dict.fromkeys(item_ids, time.time()) | {row.item_id: row.added_at for row in rows}


def has_details(connection: Connection) -> bool:
    """Whether the site has imported a table of items, or described any in another way."""
    return has_items_table(connection) or connection.execute(_DETAILS.limit(1)).first() is not None


def put_items(write: Write, fields: Mapping[str, Fields]) -> int:
    """List each item and set the details that a person gave. Returns the number that are new."""
    added = ensure_items(write, fields)
    if any(fields.values()):
        shared, now = write.also("items"), time.time()
        stored = read_details(write.connection, fields)
        changed = store_details(shared, fields, stored)
        earlier = read_edits(write.connection, changed)
        edits = {
            key: after_changes(earlier.get(key, {}), stored[key], fields[key], now)
            for key in changed
        }
        store_edits(shared, edits)
    return len(added)


def read_details(connection: Connection, item_ids: Collection[str]) -> dict[str, Fields]:
    """Every field of each item, whether it is listed or not."""
    rows = select_in(connection, _DETAILS, items.c.item_id, item_ids)
    found = {item_id: _BLANK | _those_set(details) for item_id, *details in rows}
    return {item_id: found.get(item_id, _BLANK) for item_id in item_ids}


def store_details(
    write: Write, fields: Mapping[str, Fields], stored: Mapping[str, Fields]
) -> set[str]:
    """Set these fields of the `stored` details, in the journal "items". Returns those changed."""
    merged = {key: {**stored[key], **given} for key, given in fields.items()}
    changed = [key for key, details in merged.items() if details != stored[key]]
    upsert(write.connection, items, ({"item_id": key, **merged[key]} for key in changed))
    touch(write, "item", changed)
    return set(changed)


def read_edits(connection: Connection, item_ids: Iterable[str]) -> dict[str, Edits]:
    """People's edits by item id, for those of the items that have any."""
    rows = select_in(connection, _EDITS, item_edits.c.item_id, item_ids)
    return {item_id: edits_from(fields) for item_id, fields in rows}


def store_edits(write: Write, edits: Mapping[str, Edits]) -> None:
    spent = (item_id for item_id, own in edits.items() if not own)
    delete_in(write.connection, delete(item_edits), item_edits.c.item_id, spent)
    rows = ({"item_id": item_id, "edits": own} for item_id, own in edits.items() if own)
    upsert(write.connection, item_edits, rows)


def remove_items(write: Write, item_ids: list[str]) -> None:
    """Delete items from a service. Their details and edits stay while the other one lists them."""
    listed = listed_items[write.service]
    delete_in(write.connection, delete(listed), listed.c.item_id, item_ids)
    shared = write.also("items")
    for table in (items, item_edits):
        lists = (select(own).filter_by(item_id=table.c.item_id) for own in listed_items.values())
        orphaned = delete(table).where(*(~query.exists() for query in lists))
        delete_in(write.connection, orphaned, table.c.item_id, item_ids)
    record_deletions(write, (("item", item_id) for item_id in item_ids))
    touch(write, "item", item_ids)
    touch(write, "deleted item", item_ids)
    touch(shared, "item", item_ids)


def _those_set(values: Iterable[object]) -> dict[str, Any]:
    """The details that are neither None nor False, from a value for each of ITEM_DETAILS."""
    details = zip(ITEM_DETAILS, values, strict=True)
    return {name: value for name, value in details if value is not None and value is not False}
