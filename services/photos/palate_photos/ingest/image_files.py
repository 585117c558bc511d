"""An import's features, extracted from image files on disk or at addresses."""

import os
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from palate.batches import map_batches
from palate.database.bulk import batched
from palate.errors import BadInput, NotFound, Unavailable
from palate.files.table import Table
from palate.home import Home
from palate.progress import progress, say
from palate_photos.ingest.downloads import Downloader, is_address, without_secrets
from palate_photos.storage.addresses import address_hash, known_digests, remember_digests
from palate_photos.storage.contents import digest_of
from palate_photos.vision.extractor import Extracted, Extractor, read_image_file
from palate_photos.vision.images import decode
from palate_photos.vision.space import FeatureSpace

_IMAGES_A_BATCH = 16
_DOWNLOADS_A_BATCH = 64
_ADDRESS_LENGTH = 8_000
_REHEARSAL_SIDE = 64


def _located(folder: Path, name: str) -> Path:
    """The path of a named file in `folder`, trying both Unicode forms of its accents.

    macOS spells an accent in a file's name as two characters, and a table seldom does.
    """
    name = name.replace("\\", "/")
    if name.isascii():
        return folder / name
    forms = [
        folder / own for own in (name, *(unicodedata.normalize(f, name) for f in ("NFC", "NFD")))
    ]
    return next(filter(os.path.exists, forms), forms[0])


class ImageFiles:
    def __init__(
        self, home: Home, table: Table, space: FeatureSpace, allowed_hosts: Sequence[str]
    ) -> None:
        self.space = space
        self.faults: dict[int, str] = {}
        self._home = home
        self._downloader = Downloader(allowed_hosts, home.settings)
        names = table.texts("path", _ADDRESS_LENGTH)
        self._names: dict[int, str] = {
            row: name for row, name in enumerate(names) if name and not table.faults.bad[row]
        }
        self._files: dict[int, Path] = {}
        self._rows_at: dict[str, list[int]] = defaultdict(list)
        folder = table.path.absolute().parent
        for row, name in self._names.items():
            if is_address(name):
                self._rows_at[name].append(row)
            else:
                self._files[row] = _located(folder, name)
        self._to_download: list[str] = []

    def stand_ins(self) -> dict[int, str]:
        with self._home.database.read() as connection:
            known = known_digests(connection, self.space, self._rows_at)
        unknown = ((row, name) for row, name in self._names.items() if name not in known)
        return {row: address_hash(self.space, name) for row, name in unknown}

    def pass_over(self, rows: Iterable[int]) -> None:
        for row in rows:
            name = self._names[row]
            if self._files.pop(row, None) is None:
                self._rows_at[name].remove(row)
                if not self._rows_at[name]:
                    del self._rows_at[name]

    def digests(self) -> dict[int, str]:
        found = self._read(progress(self._files, "Reading images", len(self._files)))
        with self._home.database.read() as connection:
            known = known_digests(connection, self.space, self._rows_at)
        for address, rows in self._rows_at.items():
            try:
                self._downloader.check(address)
            except BadInput as error:
                self._fault(rows, str(error))
            else:
                if address in known:
                    found |= dict.fromkeys(rows, known[address])
                else:
                    self._to_download.append(address)
        return found

    def rehearse(self) -> dict[int, str]:
        """Check the local images for a dry run, and return stand-in digests for the downloads.

        A dry run downloads and extracts nothing, so a hash of the address stands for its content.
        """
        for row in progress(self._files, "Checking images", len(self._files)):
            try:
                decode(read_image_file(self._files[row]), _REHEARSAL_SIDE)
            except BadInput as error:
                self._fault([row], str(error))
        return {
            row: address_hash(self.space, address)
            for address in self._to_download
            for row in self._rows_at[address]
        }

    def download(self) -> Iterator[dict[int, str]]:
        batches = list(batched(self._to_download, _DOWNLOADS_A_BATCH))
        if batches:
            say(f"Downloading {len(self._to_download):,} images")
        for batch in progress(batches, "Downloading", len(batches)):
            with tempfile.TemporaryDirectory() as folder:
                digests = self._fetch({Path(folder, str(at)): one for at, one in enumerate(batch)})
                yield digests
            by_address = {self._names[row]: digest for row, digest in digests.items()}
            with self._home.database.write("photos") as write:
                remember_digests(write, self.space, by_address)

    def extract(self, rows: list[int]) -> Iterator[dict[int, Extracted]]:
        rows = [row for row in rows if row in self._files and row not in self.faults]
        if not rows:
            return
        settings = self._home.settings
        are_downloads = is_address(self._names[rows[0]])
        if are_downloads:
            settings = settings.without_cluster()
        else:
            say(f"Extracting features from {len(rows):,} images")
        batches = list(batched(rows, _IMAGES_A_BATCH))
        results = map_batches(
            partial(Extractor, self.space, self._graph, settings.device),
            [[self._files[row] for row in batch] for batch in batches],
            settings,
        )
        if not are_downloads:  # which show their own progress
            results = progress(results, "Extracting features", len(batches))
        for outcomes, batch in zip(results, batches, strict=True):
            done = {}
            for row, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, str):
                    self._fault([row], outcome)
                else:
                    done[row] = outcome
            yield done

    def _fetch(self, addresses: dict[Path, str]) -> dict[int, str]:
        failed = self._downloader.fetch(addresses)
        saved: dict[int, Path] = {}
        for path, address in addresses.items():
            if path in failed:
                self._fault(self._rows_at[address], failed[path])
            else:
                saved |= dict.fromkeys(self._rows_at[address], path)
        self._files |= saved
        return self._read(saved)

    def _read(self, rows: Iterable[int]) -> dict[int, str]:
        found = {}
        for row in rows:
            try:
                found[row] = digest_of(self.space, read_image_file(self._files[row]))
            except BadInput as error:
                self._fault([row], str(error))
        return found

    def _fault(self, rows: list[int], cause: str) -> None:
        name = self._names[rows[0]]
        shown = without_secrets(name) if is_address(name) else name
        self.faults |= dict.fromkeys(rows, f"{shown}: {cause}")

    @cached_property
    def _graph(self) -> bytes:
        with suppress(NotFound):
            return self._home.store.get(self.space.graph_key)
        say(f"Downloading {self.space.backbone} and exporting it to ONNX (once)")
        try:
            from palate_photos.vision.backbones import export_backbone
        except ImportError as error:
            raise Unavailable("the first import of images needs the `train` extra") from error
        self._home.store.create(self.space.graph_key, export_backbone(self.space))
        return self._home.store.get(self.space.graph_key)
