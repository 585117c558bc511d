"""Photos that have left service. Each keeps its place in the queues of owners' groups."""

import secrets
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from palate.database.bulk import batched, select_in, upsert
from palate.database.connection import Write
from palate.database.journal import read_metadata
from palate.items.records import read_details
from palate_photos.storage.photo import Photo
from palate_photos.storage.tables import departures

_LATEST = select(func.max(departures.c.left_at))


class Departure(NamedTuple):
    """A photo that was deleted, replaced, hidden or shown again at the position `left_at`.

    `liked` is of its first rating, which came at `rated_at`. An erased user's `user_id` is a
    random one. A deleted item's `item_id` is None, and only then is `city` set.
    """

    ticket: int
    left_at: int
    user_id: str
    item_id: str | None
    city: str | None
    arrival: int
    rated_at: int
    liked: bool | None


def read_departures(connection: Connection) -> Iterator[Departure]:
    return map(Departure._make, connection.execute(select(departures)))


def latest_departure(connection: Connection) -> int:
    return connection.execute(_LATEST).scalar() or 0


def note_departures(write: Write, photos: Collection[Photo]) -> None:
    if not photos:
        return
    liked_from = read_metadata(write.connection, "photos", "schema")["scale"]["liked_from"]

    def departure(photo: Photo) -> Departure:
        liked = None if photo.first_rating is None else photo.first_rating >= liked_from
        whose = photo.user_id, photo.item_id, None
        return Departure(photo.ticket, write.position, *whose, photo.arrival, photo.rated_at, liked)

    upsert(write.connection, departures, (departure(photo)._asdict() for photo in photos))


def forget_users(write: Write, user_ids: Collection[str]) -> None:
    changes = (
        {"named": user_id, "user_id": secrets.token_hex()}
        for user_id in _with_departures(write.connection, "user_id", user_ids)
    )
    statement = update(departures).filter_by(user_id=bindparam("named"))
    for batch in batched(changes):
        write.connection.execute(statement, batch)


def forget_items(write: Write, item_ids: Collection[str]) -> None:
    """Remove these items' ids and ratings from their departures, noting the city instead.

    Call it before their details go, so that their guests keep their places in the city's queue.
    """
    named = _with_departures(write.connection, "item_id", item_ids)
    changes = (
        {"named": item_id, "item_id": None, "liked": None, "city": details["city"]}
        for item_id, details in read_details(write.connection, named).items()
    )
    statement = update(departures).filter_by(item_id=bindparam("named"))
    for batch in batched(changes):
        write.connection.execute(statement, batch)


def _with_departures(connection: Connection, name: str, ids: Collection[str]) -> list[str]:
    column = departures.c[name]
    return [found for (found,) in select_in(connection, select(column).distinct(), column, ids)]
