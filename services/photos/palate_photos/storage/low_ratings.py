"""The ratings that the criteria service holds for photos that have none of their own."""

import struct
from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, LargeBinary, column, select, table

from palate.database.bulk import select_in
from palate.database.journal import read_metadata
from palate_photos.storage.tables import photos

# The criteria service's table. `scores` starts with the overall rating.
_RATINGS = table("ratings", column("user_id"), column("item_id"), column("scores", LargeBinary))
_OVERALL = struct.Struct("<f")
_SAME_VISIT = (_RATINGS.c.user_id == photos.c.user_id) & (_RATINGS.c.item_id == photos.c.item_id)
_OF_UNRATED_PHOTOS = (
    select(_RATINGS).join_from(photos, _RATINGS, _SAME_VISIT).where(photos.c.rating.is_(None))
)


def read_low_ratings(
    connection: Connection, user_ids: Iterable[str] | None = None
) -> dict[str, frozenset[str]]:
    """By user, the items that they rated low and of which they have a photo with no rating."""
    rows = list(select_in(connection, _OF_UNRATED_PHOTOS, photos.c.user_id, user_ids))
    if not rows:
        return {}
    liked_from = read_metadata(connection, "criteria", "schema")["scale"]["liked_from"]
    (least,) = _OVERALL.unpack(_OVERALL.pack(liked_from))  # rounded as a stored rating is
    low = defaultdict(set)
    for user_id, item_id, scores in rows:
        if _OVERALL.unpack_from(scores)[0] < least:
            low[user_id].add(item_id)
    return {user_id: frozenset(item_ids) for user_id, item_ids in low.items()}
