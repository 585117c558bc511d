"""A checked file's rows against the stored photos: which are new, and which are corrections."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row

from palate.arrays import Bools
from palate.database.connection import Write
from palate.errors import Unavailable
from palate.files.report import Deleted
from palate.files.table import Table
from palate.importing.conflicts import DatedRow, Deletions, is_outdated
from palate.importing.ledger import (
    ImportLedger,
    Subject,
    forget_deletions,
    forget_receipts,
    short_hashes,
)
from palate.importing.planning import ImportPlan
from palate.importing.syncing import Key, Sync
from palate.items.records import read_details, read_edits, read_items, store_details
from palate_photos.ingest.arrivals import DESCRIBING, store_arrivals
from palate_photos.storage import tables
from palate_photos.storage.contents import stored_digests
from palate_photos.storage.identifiers import default_ids
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import delete_photos, read_photos

_IDENTIFYING = ["photo_id", "user_id", "item_id", "digest"]


def ledger_of(rows: pl.DataFrame) -> ImportLedger:
    subjects = short_hashes(("photo", key) for key in rows["photo_id"])
    contents = short_hashes(rows.drop("row", "has_zone").iter_rows())
    return ImportLedger("photos", subjects, contents)


def plan_import(
    connection: Connection, rows: pl.DataFrame, ledger: ImportLedger, restore_deleted: bool
) -> ImportPlan:
    return ImportPlan(connection, ledger, _dated(connection, rows), restore_deleted)


def are_deleted(connection: Connection, rows: pl.DataFrame) -> Bools:
    """For each row, whether it belongs to what was deleted."""
    deletions = Deletions("photos", len(rows), restoring=False)
    deletions.check(connection, ~deletions.rows, _dated(connection, rows))
    return deletions.rows


def forget_addresses_deleted(write: Write, rows: pl.DataFrame) -> None:
    """Forget that these rows' addresses were deleted. Each row's `digest` is a stand-in."""
    forget_deletions(write.connection, "photos", (("photo", p.fingerprint) for p in _photos(rows)))


def store_rows(
    write: Write,
    table: Table,
    rows: pl.DataFrame,
    plan: ImportPlan,
    held: set[Key],
    started_at: float,
) -> tuple[int, int, Deleted]:
    """Store the planned rows, and count those added, replaced and belonging to deleted data."""
    rows = rows.with_columns(restored=plan.deleted).with_row_index("at").filter(plan.wanted)
    # A few hours ahead is a time zone, and counts as the import's start.
    rows = rows.with_columns(pl.col("date").clip(None, started_at))
    photos = _named(write.connection, _photos(rows))
    ids = [photo.photo_id for photo in photos]
    stored = {photo.photo_id: photo for photo in read_photos(write.connection, "photo", ids)}
    taken, cities, faults = {}, {}, {}
    columns = rows.select("at", "row", "city", "restored").iter_rows()
    for photo, (at, row, city, restored) in zip(photos, columns, strict=True):
        old = stored.get(photo.photo_id)
        if old and not restored and (fault := _fault_against(old, photo)):
            faults[row], plan.wanted[at] = fault, False
            continue
        # A full export has the last word on the dates of its own rows.
        is_held = (photo.photo_id,) in held and not restored
        date = started_at if photo.date is None else photo.date
        if old and not is_held and is_outdated(date, old.date, restored):
            continue
        taken[photo.photo_id] = photo
        if city:
            cities[photo.item_id] = city
    table.faults.add_each(faults)
    table.faults.check()
    digests = {photo.digest for photo in taken.values()}
    if not table.options.dry_run and stored_digests(write.connection, digests) != digests:
        raise Unavailable("a deletion removed cached features: run the import again")
    given_names = [name for name in DESCRIBING if name in table.roles]
    changed = store_arrivals(write, list(taken.values()), given_names, stored, started_at)
    replaced = [stored[photo.photo_id] for photo in changed if photo.photo_id in stored]
    # Another file may call the same photo by its other name, and no longer has the last word.
    forget_receipts(write, (name for photo in replaced for name in photo.names))
    _store_cities(write, cities)
    return len(changed) - len(replaced), len(replaced), plan.record(write)


def _fault_against(old: Photo, row: Photo) -> str | None:
    """Why a row may not take the place of the stored photo that has its id."""
    if old.uploaded and (old.user_id, old.item_id) != (row.user_id, row.item_id):
        other = "of another item" if old.user_id == row.user_id else "by another user"
        return f"the photo_id {row.photo_id!r} belongs to an upload {other}; delete that one first"
    return None


def _store_cities(write: Write, cities: dict[str, str]) -> None:
    """Store the items' cities, except where the criteria service has one or a person set one."""
    if not cities:
        return
    shared, connection = write.also("items"), write.connection
    described, edits = read_items(connection, "criteria", cities), read_edits(connection, cities)
    fields = {
        item_id: {"city": city}
        for item_id, city in cities.items()
        if "city" not in described.get(item_id, {}) and "city" not in edits.get(item_id, {})
    }
    store_details(shared, fields, read_details(connection, fields))


def sync_rows(
    write: Write, sync: Sync, held: set[Key], rows: pl.DataFrame, unread: set[Key]
) -> int:
    named = _named(write.connection, _photos(rows))
    listed: dict[Key, Photo] = {(photo.photo_id,): photo for photo in named}

    def is_from_file(row: Row[Any]) -> bool:
        return listed[row.photo_id,].identity == (row.user_id, row.item_id, row.digest)

    gone = sync.settle(write.connection, tables.photos, held, listed, is_from_file, unread)
    delete_photos(write, "photo", [photo_id for (photo_id,) in gone], for_good=False)
    return len(gone)


def _photos(rows: pl.DataFrame) -> list[Photo]:
    return [Photo(**row) for row in rows.select(*_IDENTIFYING, *DESCRIBING).iter_rows(named=True)]


def _dated(connection: Connection, rows: pl.DataFrame) -> Iterator[DatedRow]:
    default_id = default_ids(connection)
    for photo, has_zone in zip(_photos(rows), rows["has_zone"], strict=True):
        subjects: list[Subject] = [*photo.names, ("user", photo.user_id), ("item", photo.item_id)]
        if photo.photo_id == photo.fingerprint:  # it may have been deleted while a sync had it away
            subjects.append(("photo", default_id(photo.fingerprint)))
        yield DatedRow(photo.date, has_zone, subjects)


def _named(connection: Connection, photos: list[Photo]) -> list[Photo]:
    """The photos with missing ids filled in: the same photo's if it is stored, or the default."""
    unnamed = [photo for photo in photos if photo.photo_id == photo.fingerprint]
    default_id = default_ids(connection)
    ids = {photo.photo_id: default_id(photo.photo_id) for photo in unnamed}
    for stored in sorted(read_photos(connection, "user", {photo.user_id for photo in unnamed})):
        if stored.fingerprint in ids:
            ids[stored.fingerprint] = stored.photo_id
    return [photo._replace(photo_id=ids.get(photo.photo_id, photo.photo_id)) for photo in photos]
