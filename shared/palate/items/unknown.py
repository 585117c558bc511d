"""Items that only events name, such as a page's "undefined".

Once a site has imported a table of items, such an item is unknown, and in no list, until it has
details or a rating. Its events are stored all the same.
"""

from sqlalchemy import Connection, func, or_, select

from palate.database.connection import Write
from palate.database.journal import read_metadata, record_metadata, touch
from palate.database.tables import ITEM_DETAILS, items, listed_items
from palate.progress import say

_IMPORTED = "imported"
_LISTED = listed_items["criteria"]
_HAS_DETAILS = or_(
    items.c.hidden, *(items.c[name].is_not(None) for name in ITEM_DETAILS if name != "hidden")
)
_DESCRIBED = select(items.c.item_id).where(items.c.item_id == _LISTED.c.item_id, _HAS_DETAILS)
# Unknown, if the site has a table of items.
UNDESCRIBED = select(_LISTED.c.item_id).where(_LISTED.c.by_events, ~_DESCRIBED.exists())


def has_items_table(connection: Connection) -> bool:
    return bool(read_metadata(connection, "items", _IMPORTED))


def record_items_table(write: Write) -> None:
    """Note that the site imports its items, and tell replicas which that makes unknown."""
    if not has_items_table(write.connection):
        write.also("events")  # so that no event lists another meanwhile
        shared = write.also("items")
        record_metadata(shared, _IMPORTED, True)
        touch(shared, "item", write.connection.scalars(UNDESCRIBED))


def count_unknown(connection: Connection) -> int:
    counting = select(func.count()).select_from(UNDESCRIBED.subquery())
    return connection.execute(counting).scalar_one() if has_items_table(connection) else 0


def say_unknown(connection: Connection) -> None:
    if count := count_unknown(connection):
        say(f"Items that only events name, and that stay out of lists until described: {count:,}")
