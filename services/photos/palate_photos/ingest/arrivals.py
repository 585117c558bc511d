"""Storing what a file or an upload says of photos, under what people have decided about them."""

from collections.abc import Collection, Mapping, Sequence

from palate.database.connection import Write
from palate.importing.edits import Edits, after_import
from palate_photos.ingest.moderation import as_hidden, hide_pictures
from palate_photos.storage.decisions import (
    MODERATION,
    Decided,
    hidden_since,
    read_decisions,
    store_decisions,
    with_moderation,
    without,
)
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import put_photos

DESCRIBING = "review_id", "date", "rating", "credit", "split"
_OF_A_PICTURE = "subject", "flaw"


def store_arrivals(
    write: Write,
    rows: Sequence[Photo],
    given_names: Collection[str],
    stored: Mapping[str, Photo],
    started_at: float,
) -> list[Photo]:
    """Store imported or uploaded rows, and return the photos that changed.

    Each row speaks only of the fields in `given_names`.
    """
    decisions = read_decisions(write.connection, "photo", (row.photo_id for row in rows))
    digests = {photo.digest for photo in [*rows, *stored.values()]}
    hidden = hidden_since(write.connection, digests)
    changed, standing, saved_again = [], [], set()
    for row in rows:
        old, decided = stored.get(row.photo_id), decisions.get(row.photo_id)
        if old and old.identity != row.identity:  # it leaves, and returns as the row says
            decided = with_moderation(old, decided, hidden)
        given = {name: getattr(row, name) for name in given_names}
        if row.date is None:  # it keeps its place in time
            given.pop("date", None)
        values, edits = after_import(_inherited(decided, row), given, started_at)
        photo = _starting_from(old, row)._replace(**values)
        if photo.hidden and decided and _is_saved_again(decided, row):
            saved_again.add(photo.digest)
        is_banned = photo.is_new and photo.digest in hidden and not _was_shown(decided, row, hidden)
        if row.hidden or is_banned:
            photo = as_hidden(photo)
        if decided:
            standing.append(Decided.of(photo, without(edits, MODERATION)))
        if photo != old:
            changed.append(photo._replace(syncs=None))
    store_decisions(write, standing)
    put_photos(write, changed, [stored[p.photo_id] for p in changed if p.photo_id in stored])
    hide_pictures(write, saved_again)
    return changed


def _is_the_same_photo(earlier: Photo | Decided, row: Photo) -> bool:
    """Whether a row is the earlier photo: its content or author's id may differ, but not both."""
    return earlier.user_id == row.user_id or earlier.digest == row.digest


def _is_saved_again(earlier: Decided, row: Photo) -> bool:
    return earlier.user_id == row.user_id and earlier.digest != row.digest


def _starting_from(old: Photo | None, row: Photo) -> Photo:
    """The photo that the row's fields are written over."""
    if not (old and _is_the_same_photo(old, row)):
        return row
    if old.identity == row.identity:
        return old
    return row._replace(uploaded=old.uploaded, **{name: getattr(old, name) for name in DESCRIBING})


def _inherited(decided: Decided | None, row: Photo) -> Edits:
    if not decided:
        return {}
    if not _is_the_same_photo(decided, row):  # but it might be, and no import may unhide one
        return {name: edit for name, edit in decided.edits.items() if name == "hidden"}
    edits = decided.edits if decided.digest == row.digest else without(decided.edits, _OF_A_PICTURE)
    return edits if decided.item_id == row.item_id else without(edits, ["pinned"])


def _was_shown(decided: Decided | None, row: Photo, hidden: Mapping[str, float]) -> bool:
    """Whether staff showed this very copy again, after they last hid its picture."""
    edit = decided.edits.get("hidden") if decided and decided.digest == row.digest else None
    return edit is not None and not edit.value and edit.made_at > hidden[row.digest]
