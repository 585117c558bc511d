"""What staff and owners decided about photos. It outlasts a photo that a sync takes away.

A correction is always here. Hiding, a pin and a report are columns of the photo, which no import
writes, and are here only while the photo is away.
"""

import time
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from palate.database.bulk import delete_in, select_in, upsert
from palate.database.connection import Write
from palate.importing.edits import Edit, Edits, edits_from
from palate_photos.storage.photo import Photo, Scope
from palate_photos.storage.tables import hidden_pictures, photo_edits

REPORT = "reported_at", "report_reason"
MODERATION = "hidden", "pinned", *REPORT


class Decided(NamedTuple):
    """A photo's edits, with the user, item and picture that it had."""

    photo_id: str
    user_id: str
    item_id: str
    digest: str
    edits: Edits

    @classmethod
    def of(cls, photo: Photo, edits: Edits) -> "Decided":
        return cls(photo.photo_id, *photo.identity, edits)


def read_decisions(connection: Connection, by: Scope, ids: Iterable[str]) -> dict[str, Decided]:
    """The stored decisions about these photos, or these users' or items' photos, by photo id."""
    rows = select_in(connection, select(photo_edits), photo_edits.c[f"{by}_id"], ids)
    return {row.photo_id: Decided._make([*row[:-1], edits_from(row.edits)]) for row in rows}


def store_decisions(write: Write, decisions: Collection[Decided]) -> None:
    forget_decisions(write, "photo", [own.photo_id for own in decisions if not own.edits])
    upsert(write.connection, photo_edits, (own._asdict() for own in decisions if own.edits))


def forget_decisions(write: Write, by: Scope, ids: Iterable[str]) -> None:
    delete_in(write.connection, delete(photo_edits), photo_edits.c[f"{by}_id"], ids)


def withdraw(write: Write, by: Scope, ids: Iterable[str], names: Collection[str]) -> None:
    """Take back these decisions about the photos that are away."""
    decisions = read_decisions(write.connection, by, ids).values()
    kept = [own._replace(edits=without(own.edits, names)) for own in decisions]
    store_decisions(write, kept)


def without(edits: Edits, names: Collection[str]) -> Edits:
    return {name: edit for name, edit in edits.items() if name not in names}


def with_moderation(photo: Photo, decided: Decided | None, hidden: Mapping[str, float]) -> Decided:
    """All that was decided about a stored photo. `hidden` is as `hidden_since` gives it."""
    names = [name for name in MODERATION if getattr(photo, name)]
    if photo.digest in hidden:  # staff may have shown this one copy again
        names.append("hidden")
    moderation = {name: Edit(getattr(photo, name), [], time.time()) for name in names}
    return Decided.of(photo, (decided.edits if decided else {}) | moderation)


def set_aside(write: Write, photos: Collection[Photo]) -> None:
    """Keep the decisions about photos that are leaving, and may return."""
    decisions = read_decisions(write.connection, "photo", (photo.photo_id for photo in photos))
    hidden = hidden_since(write.connection, {photo.digest for photo in photos})
    kept = [with_moderation(photo, decisions.get(photo.photo_id), hidden) for photo in photos]
    store_decisions(write, kept)


def hidden_since(connection: Connection, digests: Iterable[str]) -> dict[str, float]:
    """When staff last hid each of these pictures, by digest. Those not hidden are left out."""
    rows = select_in(connection, select(hidden_pictures), hidden_pictures.c.digest, digests)
    return {row.digest: row.hidden_at for row in rows}


def mark_hidden(write: Write, digests: Iterable[str]) -> None:
    rows = ({"digest": digest, "hidden_at": time.time()} for digest in digests)
    upsert(write.connection, hidden_pictures, rows)


def unmark_hidden(write: Write, digests: Iterable[str]) -> None:
    delete_in(write.connection, delete(hidden_pictures), hidden_pictures.c.digest, digests)
