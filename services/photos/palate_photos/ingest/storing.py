"""A checked file's rows against the stored photos: which are new, and which are corrections."""

import time
from collections.abc import Iterator
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row

from palate.answers.items import ItemDetails
from palate.database.conflicts import DatedRow, Tombstones, is_outdated
from palate.database.connection import Write
from palate.database.items import put_items, read_items
from palate.database.ledger import ImportLedger, Subject, short_hash, short_hashes
from palate.database.planning import ImportPlan
from palate.database.syncing import Key, Sync
from palate.errors import Unavailable
from palate.files.report import Deleted
from palate.files.table import Table
from palate_photos.storage import tables
from palate_photos.storage.contents import stored_digests
from palate_photos.storage.identifiers import default_ids
from palate_photos.storage.photos import Photo, delete_photos, put_photos, read_photos

_IDENTIFYING = ["photo_id", "user_id", "item_id", "digest"]
_DESCRIBING = ["review_id", "date", "rating", "credit", "split"]


def ledger_of(connection: Connection, rows: pl.DataFrame, is_current: bool) -> ImportLedger:
    subjects = short_hashes(("photo", key) for key in rows["photo_id"])
    contents = short_hashes(rows.drop("row", "has_zone").iter_rows())
    return ImportLedger(connection, "photos", subjects, contents, is_current)


def plan_import(
    connection: Connection, rows: pl.DataFrame, ledger: ImportLedger, restore_deleted: bool
) -> ImportPlan:
    return ImportPlan(connection, ledger, _dated(rows), restore_deleted)


def not_deleted(connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
    tombstones = Tombstones(connection, "photos")
    kept = [not tombstones.deleted_after(row) for row in _dated(rows)]
    return rows.filter(pl.Series(kept, dtype=pl.Boolean))


def store_rows(
    write: Write,
    table: Table,
    rows: pl.DataFrame,
    ledger: ImportLedger,
    held: set[Key],
    restore_deleted: bool,
) -> tuple[int, int, Deleted]:
    """Returns the numbers added and replaced."""
    plan = plan_import(write.connection, rows, ledger, restore_deleted)
    rows = rows.with_columns(restored=plan.deleted).filter(plan.wanted)
    # A few hours ahead is a time zone, and counts as now.
    rows = rows.with_columns(pl.col("date").clip(None, time.time()))
    photos = _named(write.connection, _photos(rows))
    ids = [photo.photo_id for photo in photos]
    stored = {photo.photo_id: photo for photo in read_photos(write.connection, "photo", ids)}
    new: dict[str, Photo] = {}
    cities: dict[str, ItemDetails] = {}
    for photo, city, restored in zip(photos, rows["city"], rows["restored"], strict=True):
        old = stored.get(photo.photo_id)
        # A full export has the last word on its own rows, but for corrections over HTTP.
        if old and (old.corrected_at or (photo.photo_id,) not in held):
            is_old_file = ledger.was_seen and (photo.photo_id,) not in held
            if is_old_file or is_outdated(photo.date, old.corrected_at or old.date, restored):
                continue
        if old and old.identity == photo.identity:
            photo = _corrected(old, photo, table)._replace(syncs=None)
        new[photo.photo_id] = photo
        if city:
            cities[photo.item_id] = {"city": city}
    replaced = [stored[photo_id] for photo_id in new if photo_id in stored]
    digests = {photo.digest for photo in new.values()}
    if not table.options.dry_run and stored_digests(write.connection, digests) != digests:
        raise Unavailable("a deletion removed cached features: run the import again")
    put_photos(write, list(new.values()), replaced)
    # A restaurant's own details outrank a photo's row.
    described = read_items(write.connection, "criteria", cities)
    kept = {item_id for item_id, details in described.items() if details.get("city")}
    put_items(write, {item_id: city for item_id, city in cities.items() if item_id not in kept})
    return len(new) - len(replaced), len(replaced), plan.record(write)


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
    return [Photo(**row) for row in rows.select(*_IDENTIFYING, *_DESCRIBING).iter_rows(named=True)]


def _dated(rows: pl.DataFrame) -> Iterator[DatedRow]:
    for photo, has_zone in zip(_photos(rows), rows["has_zone"], strict=True):
        own: list[Subject] = [("photo", photo.photo_id), ("photo", photo.fingerprint)]
        subjects = [*own, ("user", photo.user_id), ("item", photo.item_id)]
        yield DatedRow(photo.date, has_zone, subjects)


def _named(connection: Connection, photos: list[Photo]) -> list[Photo]:
    """A row with no id takes that of the same photo if it is stored, and else a default one."""
    unnamed = [photo for photo in photos if photo.photo_id == photo.fingerprint]
    default_id = default_ids(connection)
    ids = {photo.photo_id: default_id(photo.photo_id) for photo in unnamed}
    for stored in sorted(read_photos(connection, "user", {photo.user_id for photo in unnamed})):
        if stored.fingerprint in ids:
            ids[stored.fingerprint] = stored.photo_id
    return [photo._replace(photo_id=ids.get(photo.photo_id, photo.photo_id)) for photo in photos]


def _corrected(old: Photo, row: Photo, table: Table) -> Photo:
    """The stored photo with the file's columns.

    An undated row leaves it where it was in time, and brings back no value corrected over HTTP.
    """
    given = {role: getattr(row, role) for role in _DESCRIBING if role in table.roles}
    if row.date is not None:
        return old._replace(**given, corrected_at=None)
    given.pop("date", None)
    stale = [role for role in given if short_hash([role, given[role]]) in (old.superseded or ())]
    return old._replace(**{role: value for role, value in given.items() if role not in stale})
