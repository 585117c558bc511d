"""Changes to a stored photo: corrections, hiding, and owners' reports and pins."""

import time
from collections.abc import Mapping
from typing import Any

from palate.database.connection import Write
from palate.database.ledger import short_hash
from palate.errors import NotFound
from palate_photos.storage.photos import Photo, put_photos, read_photos, read_schema, set_report

_NO_REPORT: dict[str, Any] = {"reported_at": None, "report_reason": None}


def corrected(photo: Photo, given: Mapping[str, Any]) -> Photo:
    """With a new rating or credit. It remembers the old, so that no file brings that back."""
    changes = {name: value for name, value in given.items() if value != getattr(photo, name)}
    if not changes:
        return photo
    replaced = {short_hash([name, getattr(photo, name)]) for name in changes}
    superseded = sorted({*(photo.superseded or ()), *replaced})
    return photo._replace(**changes, corrected_at=time.time(), superseded=superseded)


def moderate(write: Write, photo_id: str, hidden: bool | None, given: Mapping[str, Any]) -> None:
    """`given` may have a rating and a credit. Hiding a photo settles its report."""
    old, schema = _stored(write, photo_id), read_schema(write.connection)
    if schema and given.get("rating") is not None:
        schema.scale.check(given["rating"], "rating")
    new = corrected(old, given)
    if hidden is not None:
        new = new._replace(hidden=hidden, **(_NO_REPORT if hidden else {}))
    if new != old:
        put_photos(write, [new], [old])


def report(write: Write, photo_id: str, reason: str | None) -> None:
    """A second report keeps the first one's place in the queue."""
    old = _stored(write, photo_id)
    set_report(write, [photo_id], old.reported_at or time.time(), reason or old.report_reason)


def dismiss_reports(write: Write, photo_ids: list[str]) -> None:
    set_report(write, photo_ids, None, None)


def pin(write: Write, item_id: str, photo_id: str | None) -> None:
    """Make one of the item's photos its cover; with None, leave the choice to Palate."""
    album = read_photos(write.connection, "item", [item_id])
    changed = [photo for photo in album if photo.pinned != (photo.photo_id == photo_id)]
    put_photos(write, [photo._replace(pinned=not photo.pinned) for photo in changed], changed)


def _stored(write: Write, photo_id: str) -> Photo:
    photo = next(read_photos(write.connection, "photo", [photo_id]), None)
    if photo is None:
        raise NotFound(f"there is no photo {photo_id!r}")
    return photo
