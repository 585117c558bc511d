"""`palate photos import`: features are cached as they finish; the rows arrive all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import polars as pl

from palate import limits
from palate.database.connection import Lock
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.files.report import ImportReport
from palate.files.table import Table, latest_rows, read_table
from palate.home import Home
from palate.progress import say
from palate.scale import Scale
from palate_photos.features.extractor import Extracted
from palate_photos.features.runtime import CPU, choose_provider
from palate_photos.features.space import DEFAULT_BACKBONE, FeatureSpace
from palate_photos.ingest.image_files import ImageFiles
from palate_photos.ingest.storing import ledger_of, not_deleted, plan_import, store_rows
from palate_photos.ingest.vector_column import VectorColumn
from palate_photos.storage.contents import images_stored, store_vectors, stored_digests, sweep
from palate_photos.storage.identifiers import fingerprint
from palate_photos.storage.photos import (
    Schema,
    read_schema,
    record_schema,
)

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
_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class PhotoOptions:
    backbone: str | None = None
    precision: Literal["int8", "float32"] | None = None
    scale: str | None = None
    liked_from: float | None = None
    skip_bad: bool = False
    read: ReadOptions = field(default_factory=ReadOptions)
    restore_deleted: bool = False
    allowed_hosts: Sequence[str] = ()


class Source(Protocol):
    """Rows count from zero. One with no photo has neither a digest nor an entry in `faults`."""

    space: FeatureSpace
    faults: dict[int, str]

    def digests(self) -> dict[int, str]:
        """All that need no download."""

    def download(self) -> Iterator[dict[int, str]]:
        """The other digests, in batches. A batch can be extracted until the next is asked for."""

    def extract(self, rows: list[int]) -> Iterator[dict[int, Extracted]]: ...


def import_photos(home: Home, path: Path, options: PhotoOptions) -> ImportReport:
    with home.database.sharing(Lock.IMPORTS):
        return _import(home, path, options)


def _import(home: Home, path: Path, options: PhotoOptions) -> ImportReport:
    with home.database.read() as connection:
        recorded = read_schema(connection)
    scale = Scale.choose(options.scale, options.liked_from, recorded.scale if recorded else None)
    table = read_table(path, ["user_id", "item_id"], _OPTIONAL, options.read)
    described = _described(table, scale)
    source = _source(home, table, options, recorded.space if recorded else None)
    digests = source.digests()
    if not options.skip_bad:
        _refuse_faults(table, source.faults)

    for downloaded in source.download():
        digests |= downloaded
        rows = _identified(table, described, downloaded)
        if not options.restore_deleted:
            with home.database.read() as connection:
                rows = not_deleted(connection, rows)
        _store_features(home, source, rows)

    rows = _identified(table, described, digests)
    with home.database.read() as connection:
        ledger = ledger_of(connection, rows)
        plan = plan_import(connection, rows, ledger, options.restore_deleted)
    _store_features(home, source, rows.filter(plan.wanted))

    broken = {digests[row]: cause for row, cause in source.faults.items() if row in digests}
    faults = {row: broken[d] for row, d in digests.items() if d in broken} | source.faults
    is_empty = digests.keys() <= faults.keys()
    if is_empty or not options.skip_bad:
        _refuse_faults(table, faults)
    if is_empty:
        raise BadInput(f"{path}: no row has a photo")
    if photoless := len(table) - len(digests.keys() | faults.keys()):
        say(f"Skipped {photoless:,} rows with no photo")
    for row in sorted(faults):
        say(f"Skipped {table.place(row)}: {faults[row]}")
    sound = rows.filter(~pl.col("row").is_in(list(faults)))
    if len(sound) < len(rows):
        with home.database.read() as connection:
            ledger = ledger_of(connection, sound)
    with home.database.write("photos") as write:
        record_schema(write, Schema(scale, source.space))
        report = store_rows(write, table, sound, ledger, options.restore_deleted)
    sweep(home)
    return report


def _store_features(home: Home, source: Source, rows: pl.DataFrame) -> None:
    """Of the rows whose content is not stored yet."""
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
        "photo_id": table.texts("photo_id", limits.ID_LENGTH),
        "user_id": table.ids("user_id"),
        "item_id": table.ids("item_id"),
        "review_id": table.texts("review_id", limits.ID_LENGTH),
        "date": table.dates(),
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


def _refuse_faults(table: Table, faults: dict[int, str]) -> None:
    if faults:
        lines = [f"{table.place(row)}: {faults[row]}" for row in sorted(faults)[:_FAULTS_SHOWN]]
        lines.append(f"Nothing was imported; {len(faults):,} of {len(table):,} rows are bad")
        if len(faults) < len(table):
            lines.append("Fix them or pass --skip-bad: finished features are kept")
        raise BadInput("\n".join(lines))


def _identified(table: Table, described: pl.DataFrame, digests: dict[int, str]) -> pl.DataFrame:
    """One row for each photo, with its content's digest. A fingerprint stands in for no id."""
    rows = described[sorted(digests)].with_columns(
        digest=pl.Series([digests[row] for row in sorted(digests)], dtype=pl.String)
    )
    identity = ["user_id", "item_id", "digest"]
    ids = [
        given or fingerprint(*parts)
        for given, *parts in rows.select("photo_id", *identity).iter_rows()
    ]
    rows = rows.with_columns(photo_id=pl.Series(ids, dtype=pl.String))
    clashes = rows.unique(["photo_id", *identity], keep="first", maintain_order=True).filter(
        ~pl.col("photo_id").is_first_distinct()
    )
    if len(clashes):
        raise BadInput(
            f"{table.place(clashes['row'][0])}: an earlier row gives the photo_id "
            f"{clashes['photo_id'][0]!r} to another photo"
        )
    return latest_rows(rows, ["photo_id"])
