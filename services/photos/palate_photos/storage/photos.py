"""Reading, writing and deleting photo rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from sys import intern
from typing import Any, Self

from sqlalchemy import Column, Connection, delete, select, update

from palate import limits
from palate.database.bulk import batched, delete_in, select_in, upsert
from palate.database.connection import Write
from palate.database.journal import read_metadata, record_metadata, touch
from palate.errors import BadInput
from palate.importing.ledger import forget_receipts, record_deletions
from palate.items.records import ensure_items, remove_items
from palate.scale import Scale
from palate_photos.storage.addresses import names_by_address
from palate_photos.storage.contents import discard_unused
from palate_photos.storage.decisions import forget_decisions, set_aside
from palate_photos.storage.departures import forget_items, forget_users, note_departures
from palate_photos.storage.photo import Photo, Scope
from palate_photos.storage.tables import photos
from palate_photos.vision.space import FeatureSpace

_PHOTOS = select(*(photos.c[name] for name in Photo._fields))


@dataclass(frozen=True)
class Schema:
    scale: Scale
    space: FeatureSpace

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        return cls(Scale(**fields["scale"]), FeatureSpace(**fields["space"]))


def read_schema(connection: Connection) -> Schema | None:
    fields = read_metadata(connection, "photos", "schema")
    return Schema.parse(fields) if fields else None


def record_schema(write: Write, schema: Schema) -> None:
    if Schema.parse(record_metadata(write, "schema", asdict(schema))) != schema:
        raise BadInput("another import has just recorded a different scale or feature space")


def read_photos(
    connection: Connection, by: Scope = "photo", ids: Iterable[str] | None = None
) -> Iterator[Photo]:
    return _read(connection, photos.c[f"{by}_id"], ids)


def read_copies(connection: Connection, digests: Iterable[str]) -> Iterator[Photo]:
    """The photos that have these contents."""
    return _read(connection, photos.c.digest, digests)


def _read(
    connection: Connection, column: Column[str], values: Iterable[str] | None
) -> Iterator[Photo]:
    for photo_id, user_id, item_id, *rest in select_in(connection, _PHOTOS, column, values):
        yield Photo(photo_id, intern(user_id), intern(item_id), *rest)


def read_shown_photos(
    connection: Connection, by: Scope = "photo", ids: Iterable[str] | None = None
) -> Iterator[Photo]:
    """The photos that are not hidden. To training and serving, a hidden photo is as if deleted."""
    return (photo for photo in read_photos(connection, by, ids) if not photo.hidden)


def read_reported_photos(connection: Connection) -> list[Photo]:
    """The reported photos, oldest report first."""
    query = select(photos.c.photo_id).where(photos.c.reported_at.is_not(None))
    reported = read_photos(connection, "photo", connection.scalars(query).all())
    return sorted(reported, key=lambda photo: (photo.reported_at, photo.photo_id))


def read_hidden_photos(connection: Connection) -> list[Photo]:
    """The hidden photos, most recently changed first."""
    photo_ids = connection.scalars(select(photos.c.photo_id).where(photos.c.hidden)).all()
    hidden = read_photos(connection, "photo", photo_ids)
    return sorted(hidden, key=lambda photo: (-photo.position, photo.photo_id))


def set_report(
    write: Write, photo_ids: Iterable[str], reported_at: float | None, reason: str | None
) -> None:
    """Set or clear these photos' reports. No answer depends on a report, so no replica is told."""
    statement = update(photos).values(reported_at=reported_at, report_reason=reason)
    for batch in batched(photo_ids):
        write.connection.execute(statement.where(photos.c.photo_id.in_(batch)))


def put_photos(write: Write, new: Sequence[Photo], replaced: Sequence[Photo]) -> None:
    """Write the `new` photo rows, in place of any that are `replaced`.

    The contents must already be stored. A correction is the stored photo, with changes.
    """
    by_guest = sorted(new, key=lambda p: (p.user_id, -(p.date or 0), p.rating or 0))
    stamped = [_stamped(photo, write.position, rank) for rank, photo in enumerate(by_guest)]
    upsert(write.connection, photos, (photo._asdict() for photo in stamped))
    note_departures(write, _departing(stamped, replaced))
    ensure_items(write, {photo.item_id for photo in new})
    _touch(write, [*new, *replaced])
    discard_unused(write, (photo.digest for photo in replaced))


def _departing(stored: Sequence[Photo], replaced: Sequence[Photo]) -> list[Photo]:
    """The photos that another has replaced, and those that were hidden or shown again.

    A hidden photo's first rating counts too, so that its place in that queue is kept.
    """
    before = {photo.ticket: photo for photo in replaced if not photo.is_new}
    tickets = {photo.ticket for photo in stored}
    gone = [photo for photo in before.values() if photo.ticket not in tickets and not photo.hidden]

    def departs(photo: Photo) -> bool:
        old = before.get(photo.ticket, photo)
        is_first_rated = photo.first_rating != old.first_rating
        return photo.hidden != old.hidden or (photo.hidden and is_first_rated)

    return gone + list(filter(departs, stored))


def _stamped(photo: Photo, position: int, rank: int) -> Photo:
    if photo.is_new and photo.hidden:  # it joins the owners' queues when it is first shown
        return photo._replace(position=position)
    if photo.first_rating is None:
        photo = photo._replace(first_rating=photo.rating, rated_at=position)
    if photo.is_new:
        photo = photo._replace(arrival=position, ticket=position * limits.FILE_ROWS + rank)
    return photo._replace(position=position)


def delete_photos(write: Write, by: Scope, ids: list[str], for_good: bool = True) -> None:
    """Delete the photos with these photo, user or item ids.

    Unless `for_good`, a later file may bring them back, with what was decided about them.
    """
    gone = list(read_photos(write.connection, by, ids))
    delete_in(write.connection, delete(photos), photos.c[f"{by}_id"], ids)
    _touch(write, gone)
    note_departures(write, [photo for photo in gone if not photo.hidden])
    if for_good and by == "photo":  # its address may soon answer 404, so no import must ask
        record_deletions(write, names_by_address(write.connection, gone))
    discard_unused(write, (photo.digest for photo in gone))
    names = [name for photo in gone for name in photo.names]
    forget_receipts(write, names)
    if not for_good:
        set_aside(write, gone)
        return
    forget_decisions(write, by, ids)
    if by == "user":
        forget_users(write, ids)
        touch(write, "user", ids)  # a sync may already have taken all their photos
    if by == "item":
        forget_items(write, ids)
        remove_items(write, ids)
    else:
        record_deletions(write, ((by, subject) for subject in ids))
    if by == "photo":  # a file may give the same photo another id, or none
        record_deletions(write, names)


def _touch(write: Write, changed: Sequence[Photo]) -> None:
    touch(write, "user", (photo.user_id for photo in changed))
    touch(write, "item", (photo.item_id for photo in changed))
