"""`palate photos import`: features are cached as they finish; the rows arrive all at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import polars as pl

from palate.database.connection import Lock
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.files.report import SAMPLE_ROWS, ImportReport
from palate.files.table import Table, latest_rows
from palate.home import Home
from palate.importing.conflicts import Tombstones
from palate.importing.syncing import Sync
from palate.progress import say
from palate.scale import Scale
from palate_photos.ingest.image_files import ImageFiles
from palate_photos.ingest.storing import (
    are_deleted,
    forget_addresses_deleted,
    ledger_of,
    plan_import,
    store_rows,
    sync_rows,
)
from palate_photos.ingest.unfamiliar import score_unfamiliar
from palate_photos.ingest.vector_column import VectorColumn
from palate_photos.storage.contents import images_stored, store_vectors, stored_digests, sweep
from palate_photos.storage.identifiers import fingerprint
from palate_photos.storage.photos import (
    Schema,
    read_schema,
    record_schema,
)
from palate_photos.storage.tables import photos
from palate_photos.vision.extractor import Extracted
from palate_photos.vision.runtime import CPU, choose_provider
from palate_photos.vision.space import DEFAULT_BACKBONE, FeatureSpace

_OPTIONAL = [
    "path",
    "features",
    "photo_id",
    "review_id",
    "date",
    "rating",
    "city",
    "credit",
    "split",
]
_SPLITS = ["train", "dev", "test"]


@dataclass(frozen=True)
class PhotoOptions:
    backbone: str | None = None
    precision: Literal["int8", "float32"] | None = None
    scale: str | None = None
    liked_from: float | None = None
    read: ReadOptions = field(default_factory=ReadOptions)
    restore_deleted: bool = False
    allowed_hosts: Sequence[str] = ()
    sync: Sync | None = None


class Source(Protocol):
    """Where an import gets each row's digest and features: image files, or a column of vectors.

    Rows count from zero. One with no photo has neither a digest nor an entry in `faults`.
    """

    space: FeatureSpace
    faults: dict[int, str]

    def stand_ins(self) -> dict[int, str]:
        """A stand-in digest, the hash of its path, for each row that must be read or fetched."""

    def pass_over(self, rows: Iterable[int]) -> None:
        """Leave these rows' photos unread."""

    def digests(self) -> dict[int, str]:
        """The digests of all photos that need no download, by row."""

    def rehearse(self) -> dict[int, str]:
        """Find faults, and return stand-in digests for the downloads.

        A dry run calls this in place of `download` and `extract`.
        """

    def download(self) -> Iterator[dict[int, str]]:
        """Download the remaining photos, and yield their digests in batches.

        A batch can be extracted until the next is asked for.
        """

    def extract(self, rows: list[int]) -> Iterator[dict[int, Extracted]]: ...


def import_photos(home: Home, path: Path, options: PhotoOptions) -> ImportReport:
    started_at = options.read.start()
    with home.database.sharing(Lock.IMPORTS):
        return _import(home, path, options, started_at)


def _import(home: Home, path: Path, options: PhotoOptions, started_at: float) -> ImportReport:
    with home.database.read() as connection:
        recorded = read_schema(connection)
    scale = Scale.choose(options.scale, options.liked_from, recorded.scale if recorded else None)
    table = Table(path, ["user_id", "item_id"], _OPTIONAL, options.read)
    if options.sync:
        options.sync.check_whole(table)
    described = _described(table, scale)
    source = _source(home, table, options, recorded.space if recorded else None)
    of_deleted = _of_deleted(home, source, described)
    if not options.restore_deleted:
        source.pass_over(of_deleted)
    digests = _sound(table, source, source.digests())
    if options.read.dry_run:
        digests |= source.rehearse()
    else:
        _bring_in(home, source, described, digests, options)
    digests = _sound(table, source, digests)
    if not options.restore_deleted:  # so that the report counts them
        digests |= of_deleted
    if not digests:
        raise BadInput(f"{path}: no row has a photo that can be imported")
    if photoless := len(table) - len(digests) - table.faults.bad.sum():
        say(f"Skipped {photoless:,} rows with no photo")

    rows = _latest(described, digests)
    ledger = ledger_of(rows)
    with home.database.write("photos", dry_run=options.read.dry_run) as write:
        record_schema(write, Schema(scale, source.space))
        held = options.sync.held(write.connection, photos) if options.sync else set()
        plan = plan_import(write.connection, rows, ledger, options.restore_deleted)
        added, replaced, deleted = store_rows(write, table, rows, plan, held, started_at)
        if options.restore_deleted:
            forget_addresses_deleted(write, _identified(described, of_deleted))
        unread = set(described.filter(table.faults.bad).select("user_id", "item_id").iter_rows())
        removed = sync_rows(write, options.sync, held, rows, unread) if options.sync else None
    sweep(home)
    understood = described.with_columns(path=table.cells("path"))[sorted(digests)[:SAMPLE_ROWS]]
    return ImportReport.of(table, understood, added, replaced, deleted, removed)


def _of_deleted(home: Home, source: Source, described: pl.DataFrame) -> dict[int, str]:
    """Stand-in digests for the rows that belong to deleted data, whose images may be gone too."""
    with home.database.read() as connection:
        if not Tombstones(connection, "photos"):
            return {}
        rows = _identified(described, source.stand_ins())
        deleted = rows.filter(are_deleted(connection, rows))
    return dict(deleted.select("row", "digest").iter_rows())


def _bring_in(
    home: Home,
    source: Source,
    described: pl.DataFrame,
    digests: dict[int, str],
    options: PhotoOptions,
) -> None:
    """Stores the features of every row that is wanted, and adds the downloads to `digests`."""
    for downloaded in source.download():
        digests |= downloaded
        rows = _latest(described, downloaded)
        if not options.restore_deleted:
            with home.database.read() as connection:
                rows = rows.filter(~are_deleted(connection, rows))
        _store_features(home, source, rows)
    rows = _latest(described, digests)
    with home.database.read() as connection:
        plan = plan_import(connection, rows, ledger_of(rows), options.restore_deleted)
    wanted = rows.filter(plan.wanted)
    _store_features(home, source, wanted)
    score_unfamiliar(home, set(wanted["digest"]))


def _sound(table: Table, source: Source, digests: dict[int, str]) -> dict[int, str]:
    """The digests of the rows with no fault so far. Raises unless the others may be left out."""
    broken = {digests[row]: cause for row, cause in source.faults.items() if row in digests}
    causes = {row: broken[own] for row, own in digests.items() if own in broken} | source.faults
    first: dict[str, tuple[str, str, str]] = {}
    photo_ids, user_ids, item_ids = (
        table.given("photo_id"),
        *map(table.cells, ("user_id", "item_id")),
    )
    for row, (photo_id, *pair) in enumerate(zip(photo_ids, user_ids, item_ids, strict=True)):
        if photo_id and row in digests and row not in causes and not table.faults.bad[row]:
            identity = pair[0], pair[1], digests[row]
            if first.setdefault(photo_id, identity) != identity:
                causes[row] = f"an earlier row gives the photo_id {photo_id!r} to another photo"
    table.faults.add_each({row: why for row, why in causes.items() if not table.faults.bad[row]})
    table.faults.check()
    return {row: digest for row, digest in digests.items() if not table.faults.bad[row]}


def _store_features(home: Home, source: Source, rows: pl.DataFrame) -> None:
    """Extract and store the features of the rows whose content is not stored yet."""
    needed = dict(rows.select("digest", "row").iter_rows())
    with home.database.read() as connection:
        stored = stored_digests(connection, needed)
    digests = {row: digest for digest, row in needed.items() if digest not in stored}
    for done in source.extract(sorted(digests)):
        contents = {digests[row]: extracted for row, extracted in done.items()}
        with images_stored(home, contents), home.database.write("photos") as write:
            store_vectors(write, contents)


def _described(table: Table, scale: Scale) -> pl.DataFrame:
    splits = table.texts("split").str.to_lowercase()
    table.reject("split", ~splits.is_in(_SPLITS), f"is none of {', '.join(_SPLITS)}")
    columns = {
        "photo_id": table.ids("photo_id", required=False),
        "user_id": table.ids("user_id"),
        "item_id": table.ids("item_id"),
        "review_id": table.ids("review_id", required=False),
        "date": table.dates(),
        "has_zone": table.has_zone,
        "rating": table.ratings("rating", scale),
        "credit": table.texts("credit"),
        "split": splits,
        "city": table.texts("city"),
    }
    return pl.DataFrame(columns).with_row_index("row")


def _source(
    home: Home, table: Table, options: PhotoOptions, recorded: FeatureSpace | None
) -> Source:
    source: Source
    wants_images = options.backbone or (recorded and recorded.has_images)
    if "features" in table.roles and not ("path" in table.roles and wants_images):
        table.roles.pop("path", None)
        source = VectorColumn(table)
    elif "path" in table.roles:
        table.roles.pop("features", None)
        backbone, precision = DEFAULT_BACKBONE, None
        if recorded and recorded.has_images:
            backbone, precision = recorded.backbone, recorded.precision
        precision = options.precision or precision
        # int8 is the faster on a CPU, and float32 on a GPU.
        int8 = precision == "int8" if precision else choose_provider(home.settings.device) == CPU
        space = FeatureSpace.of_backbone(options.backbone or backbone, int8)
        source = ImageFiles(home, table, space, options.allowed_hosts)
    else:
        raise BadInput(
            f"{table.path}: there is no path or features column among {table.headers}; "
            "name one with --column path=HEADER"
        )
    if recorded and source.space != recorded:
        raise BadInput(
            f"{table.path}: the first import recorded {recorded}; this one has {source.space}"
        )
    return source


def _latest(described: pl.DataFrame, digests: dict[int, str]) -> pl.DataFrame:
    """The latest row for each photo, with its digest and id."""
    return latest_rows(_identified(described, digests), ["photo_id"])


def _identified(described: pl.DataFrame, digests: dict[int, str]) -> pl.DataFrame:
    """The rows that have a digest, with that column added. A missing id becomes a fingerprint."""
    rows = described[sorted(digests)].with_columns(
        digest=pl.Series([digests[row] for row in sorted(digests)], dtype=pl.String)
    )
    identity = ["user_id", "item_id", "digest"]
    ids = [
        given or fingerprint(*parts)
        for given, *parts in rows.select("photo_id", *identity).iter_rows()
    ]
    return rows.with_columns(photo_id=pl.Series(ids, dtype=pl.String))
