"""Tables that both services use. Each service adds its own to `metadata`."""

from typing import Any, get_type_hints

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    MetaData,
    Table,
    Text,
    false,
)

from palate.answers.items import ItemDetails

metadata = MetaData()

counters = Table(
    "counters",
    metadata,
    Column("service", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)

service_metadata = Table(
    "facts",
    metadata,
    Column("service", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("service", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Index("changes_by_position", "service", "position"),
    sqlite_with_rowid=False,
)

deletions = Table(
    "deletions",
    metadata,
    Column("service", Text, primary_key=True),
    Column("subject_hash", BigInteger, primary_key=True),
    Column("deleted_at", Double, nullable=False),
    sqlite_with_rowid=False,
)

receipts = Table(
    "receipts",
    metadata,
    Column("service", Text, primary_key=True),
    Column("subject_hash", BigInteger, primary_key=True),
    Column("content_hash", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("key_id", Text, primary_key=True),
    Column("key_hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("item_ids", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked", Boolean, nullable=False),
    Column("label", Text),
    Column("expires_at", Double),
)

experiments = Table(
    "experiments",
    metadata,
    Column("name", Text, primary_key=True),
    Column("service", Text, nullable=False),
    Column("methods", JSON, nullable=False),
    Column("secret", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("stopped_at", Double),
)


ITEM_DETAILS: dict[str, Any] = get_type_hints(ItemDetails)
_COLUMN_TYPES: dict[Any, Any] = {
    str | None: Text,
    list[str] | None: JSON(none_as_null=True),
    float | None: Double,
    bool: Boolean,
}

# An item with no details may have no row.
items = Table(
    "items",
    metadata,
    Column("item_id", Text, primary_key=True),
    *(Column(name, _COLUMN_TYPES[kind]) for name, kind in ITEM_DETAILS.items()),
)

# `edits` is as in palate.importing.edits.
item_edits = Table(
    "item_edits",
    metadata,
    Column("item_id", Text, primary_key=True),
    Column("edits", JSON, nullable=False),
)

# The items that each service knows. `by_events` marks those that nothing but events has named.
# `added_at` is when the site first listed an item, and null for those that it started with.
listed_items = {
    service: Table(
        f"{service}_items",
        metadata,
        Column("item_id", Text, primary_key=True),
        Column("by_events", Boolean, nullable=False, server_default=false()),
        Column("added_at", Double),
    )
    for service in ("criteria", "photos")
}
