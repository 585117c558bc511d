"""`palate photos export`: the explaining photo for each user and item in a file."""

import time
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from palate.batches import map_batches
from palate.database.bulk import batched
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.files.export import as_exported, write_export
from palate.files.table import Table
from palate.home import Home
from palate.limits import DAY_SECONDS
from palate.progress import progress
from palate.settings import Settings
from palate_photos.serving.explanations import explanations
from palate_photos.serving.fitness import Eligibility
from palate_photos.serving.index import PhotoIndex, photos_replica
from palate_photos.serving.links import Links

_PAIRS_A_BATCH = 5_000
_PHOTO_COLUMNS: dict[str, type] = {
    "photo_id": str,
    "probability": float,
    "credit": str,
    "resembles": str,
}
_LABEL_COLUMNS: dict[str, type] = {"subject": str, "appeal": float}
# Of a criteria export, so that one file has all that an email needs.
_CARRIED: dict[str, type] = {"rank": int, "name": str, "reasons": str}


class _Job(NamedTuple):
    version: str
    eligibility: Eligibility
    expires: int | None


class _Explain:
    def __init__(self, settings: Settings, job: _Job, index: PhotoIndex | None) -> None:
        """Set up an export worker. On another machine `index` is None, and it loads its own."""
        self._index = index = index or photos_replica(Home.open(settings)).serve(job.version)
        self._job = job
        base_url = settings.public_url if index.schema.space.has_images else None
        self._links = Links(index.signer, base_url, expires=job.expires)

    def __call__(self, given: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """The export's rows for the given ones, each a user, an item and the carried cells."""
        rows, job = [], self._job
        for user_id, group in groupby(given, lambda row: row[0]):
            author, own = self._index.authors.get(user_id), list(group)
            item_ids = [item_id for _, item_id, *_ in own]
            answer = explanations(self._index, self._links, author, item_ids, job.eligibility, None)
            about = answer["basis"], answer["method"], answer["model_version"]
            for item, (_, _, *carried) in zip(answer["items"], own, strict=True):
                photo = dict(item["photo"] or {})
                url = [photo.get("url")] if job.expires else []
                cells = map(photo.get, _PHOTO_COLUMNS)
                labels = map(photo.get, _LABEL_COLUMNS)
                rows.append((user_id, item["item_id"], *cells, *about, *url, *carried, *labels))
        return rows


def export_explanations(
    home: Home,
    path: Path,
    pairs: Path,
    options: ReadOptions,
    eligibility: Eligibility,
    link_days: int | None = None,
) -> int:
    if link_days and not home.settings.public_url:
        raise BadInput("--link-days needs PALATE_PUBLIC_URL, the photos service's outside address")
    table = Table(pairs, ["user_id", "item_id"], [], options)
    spare = dict(table.spare_columns())
    carried = {
        name: as_exported(pairs, table.cells(spare[name])).cast(kind, strict=False)
        for name, kind in _CARRIED.items()
        if name in spare
    }
    ids = [as_exported(pairs, table.ids(role)) for role in ("user_id", "item_id")]
    table.faults.check()
    given = zip(*ids, *carried.values(), strict=True)
    batches = list(batched(given, _PAIRS_A_BATCH))
    expires = int(time.time()) + link_days * DAY_SECONDS if link_days else None
    index = photos_replica(home).snapshot()
    job = _Job(index.manifest.version, eligibility, expires)
    columns: dict[str, type] = {"user_id": str, "item_id": str} | _PHOTO_COLUMNS
    texts = ["basis", "method", "model_version", *(["url"] if link_days else [])]
    columns |= dict.fromkeys(texts, str) | {name: _CARRIED[name] for name in carried}
    columns |= _LABEL_COLUMNS
    worker = partial(_Explain, home.settings, job, None if home.settings.ray_address else index)
    results = map_batches(worker, batches, home.settings)
    return write_export(path, columns, progress(results, "Exporting", len(batches)))
