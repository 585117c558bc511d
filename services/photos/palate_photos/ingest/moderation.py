"""Changes to a stored photo: corrections, hiding, and owners' reports and pins."""

import time
from collections.abc import Collection
from contextlib import suppress

from palate.database.connection import Write
from palate.errors import NotFound, Unavailable
from palate.home import Home
from palate.importing.edits import Fields, after_changes
from palate_photos.storage.contents import digest_of, read_images
from palate_photos.storage.decisions import (
    REPORT,
    Decided,
    mark_hidden,
    read_decisions,
    store_decisions,
    unmark_hidden,
    withdraw,
)
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import (
    put_photos,
    read_copies,
    read_photos,
    read_schema,
    set_report,
)


def moderate(
    write: Write, photo_id: str, hidden: bool | None, given: Fields, served: Collection[str] = ()
) -> None:
    """Correct a photo's `given` fields, and hide it or show it again.

    Hiding covers every copy, and showing only this one. `served` comes from `served_digests`.
    """
    photo, schema = _stored(write, photo_id), read_schema(write.connection)
    if schema and given.get("rating") is not None:
        schema.scale.check(given["rating"], "rating")
    photo, digests = correct(write, photo, given), {photo.digest, *served}
    if hidden:
        hide_pictures(write, digests)
    elif hidden is not None and photo.hidden:
        put_photos(write, [photo._replace(hidden=False)], [photo])
        still_hidden = {own.digest for own in read_copies(write.connection, digests) if own.hidden}
        if photo.digest not in still_hidden:
            unmark_hidden(write, digests - still_hidden)


def served_digests(home: Home, photo_id: str) -> list[str]:
    """The digest, in a list, of the photo's image as served, which is the copy that diners have.

    It is empty while the store is out of reach, which must not keep staff from hiding a photo.
    """
    with home.database.read() as connection:
        schema = read_schema(connection)
        digests = [photo.digest for photo in read_photos(connection, "photo", [photo_id])]
    if schema and schema.space.has_images:
        with suppress(Unavailable):
            images = read_images(home.store, digests).values()
            return [digest_of(schema.space, image) for image in images]
    return []


def correct(write: Write, photo: Photo, given: Fields) -> Photo:
    """Store a new rating, credit, subject or flaw, as an edit that imports leave standing."""
    corrected = photo._replace(**given)
    if corrected == photo:
        return photo
    earlier = read_decisions(write.connection, "photo", [photo.photo_id]).get(photo.photo_id)
    edits = after_changes(earlier.edits if earlier else {}, photo._asdict(), given, time.time())
    store_decisions(write, [Decided.of(photo, edits)])
    put_photos(write, [corrected], [photo])
    return _stored(write, photo.photo_id)


def hide_pictures(write: Write, digests: Collection[str]) -> None:
    """Hide every photo that has one of these contents, now or later, and settle their reports."""
    mark_hidden(write, digests)
    shown = [copy for copy in read_copies(write.connection, digests) if not copy.hidden]
    put_photos(write, [as_hidden(copy) for copy in shown], shown)


def as_hidden(photo: Photo) -> Photo:
    return photo._replace(hidden=True, reported_at=None, report_reason=None)


def report(write: Write, photo_id: str, reason: str | None) -> None:
    """Report a photo to staff. A second report keeps the first one's place in the queue."""
    old = _stored(write, photo_id)
    set_report(write, [photo_id], old.reported_at or time.time(), reason or old.report_reason)


def dismiss_reports(write: Write, photo_ids: list[str]) -> None:
    set_report(write, photo_ids, None, None)
    withdraw(write, "photo", photo_ids, REPORT)


def pin(write: Write, item_id: str, photo_id: str | None) -> None:
    """Make one of the item's photos its cover; with None, leave the choice to Palate."""
    album = read_photos(write.connection, "item", [item_id])
    changed = [photo for photo in album if photo.pinned != (photo.photo_id == photo_id)]
    put_photos(write, [photo._replace(pinned=not photo.pinned) for photo in changed], changed)
    withdraw(write, "item", [item_id], ["pinned"])


def _stored(write: Write, photo_id: str) -> Photo:
    photo = next(read_photos(write.connection, "photo", [photo_id]), None)
    if photo is None:
        raise NotFound(f"there is no photo {photo_id!r}")
    return photo
