"""A model version: immutable arrays and ONNX graphs, under a manifest of checksums."""

import hashlib
import math
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
from pydantic import BaseModel, ValidationError

from palate.errors import NotFound, UnusableModel
from palate.registry.store import Store

# NumPy is loaded on use, since many commands read only manifests.
if TYPE_CHECKING:
    from numpy.typing import NDArray


class Validation(BaseModel):
    """A model's score against a fixed baseline, on the trainer's own validation split.

    `protocol` numbers the way in which it was measured. Margins compare only within one protocol.
    """

    metric: str
    baseline_name: str
    score: float
    baseline: float
    error: float
    cases: int
    protocol: int = 1

    @property
    def margin(self) -> float:
        return self.score - self.baseline


class Manifest(BaseModel):
    """A model version's metadata. Each service's codec sets `format` and interprets the rest."""

    format: int
    version: str = ""
    position: int
    events_position: int = 0
    items_position: int = 0
    seed: int
    settings: dict[str, Any]
    validation: Validation | None
    created_at: datetime | None = None
    checksums: dict[str, str] = {}


@dataclass(frozen=True)
class Artifact:
    manifest: Manifest
    arrays: Mapping[str, "NDArray[Any]"]
    ids: Mapping[str, list[str]]
    graphs: Mapping[str, bytes] = field(default_factory=dict)

    def check_finite(self) -> None:
        for name, array in self.arrays.items():
            if array.dtype.kind == "f" and not math.isfinite(array.sum(dtype=float)):
                raise UnusableModel(f"training diverged: {name} is not finite")


def versions_prefix(service: str) -> str:
    return f"models/{service}/versions"


def write_version(store: Store, service: str, artifact: Artifact) -> Manifest:
    import numpy as np

    now = datetime.now(UTC)
    version = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    prefix = f"{versions_prefix(service)}/{version}"
    checksums = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, array in artifact.arrays.items():
            np.save(Path(folder, f"{name}.npy"), array, allow_pickle=False)
        for name, ids in artifact.ids.items():
            Path(folder, f"{name}.json").write_bytes(orjson.dumps(ids))
        for name, graph in artifact.graphs.items():
            Path(folder, f"{name}.onnx").write_bytes(graph)
        for path in sorted(Path(folder).iterdir()):
            checksums[path.name] = _checksum(path)
            store.put(f"{prefix}/{path.name}", path)
    manifest = artifact.manifest.model_copy(
        update={"version": version, "created_at": now, "checksums": checksums}
    )
    store.put(f"{prefix}/manifest.json", manifest.model_dump_json(indent=2).encode())
    return manifest


def read_manifest(store: Store, service: str, version: str, newest_format: float) -> Manifest:
    try:
        fields = orjson.loads(store.get(f"{versions_prefix(service)}/{version}/manifest.json"))
        if fields["format"] > newest_format:
            raise UnusableModel(
                f"version {version} has format {fields['format']}, and this Palate reads up to "
                f"{newest_format}: upgrade it"
            )
        return Manifest.model_validate(fields)
    except NotFound as error:
        raise UnusableModel(f"version {version} is not in the store; was it pruned?") from error
    except (orjson.JSONDecodeError, KeyError, TypeError, ValidationError) as error:
        raise UnusableModel(f"version {version} is damaged: its manifest is unreadable") from error


def read_version(store: Store, service: str, version: str, newest_format: float) -> Artifact:
    manifest = read_manifest(store, service, version, newest_format)
    files = _Files(store, service, manifest)
    arrays, ids = read_arrays(store, service, manifest), {}
    for name in files.named(".json"):
        with files.fetched(f"{name}.json") as path:
            ids[name] = orjson.loads(path.read_bytes())
    return Artifact(manifest, arrays, ids, _Graphs(files))


def read_arrays(
    store: Store, service: str, manifest: Manifest, prefix: str = ""
) -> "dict[str, NDArray[Any]]":
    """A version's arrays whose names start with `prefix`.

    They map private, already unlinked copies, so memory holds only the pages in use.
    """
    import numpy as np

    files, arrays = _Files(store, service, manifest), {}
    for name in files.named(".npy"):
        if name.startswith(prefix):
            with files.fetched(f"{name}.npy") as path:
                # Copy-on-write, because a read-only array would compile each kernel again.
                arrays[name] = np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
    return arrays


@dataclass(frozen=True)
class _Files:
    store: Store
    service: str
    manifest: Manifest

    def named(self, suffix: str) -> list[str]:
        return [
            name.removesuffix(suffix) for name in self.manifest.checksums if name.endswith(suffix)
        ]

    @contextmanager
    def fetched(self, name: str) -> Iterator[Path]:
        version, checksum = self.manifest.version, self.manifest.checksums[name]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "file")
            try:
                self.store.download(f"{versions_prefix(self.service)}/{version}/{name}", path)
            except NotFound as error:
                raise UnusableModel(f"version {version} is damaged: {name} is missing") from error
            if _checksum(path) != checksum:
                raise UnusableModel(f"version {version} is damaged: {name} fails its checksum")
            yield path


class _Graphs(Mapping[str, bytes]):
    """A version's ONNX graphs, fetched on use, since serving runs few and some hold every user."""

    def __init__(self, files: _Files) -> None:
        self._files = files

    def __getitem__(self, name: str) -> bytes:
        with self._files.fetched(f"{name}.onnx") as path:
            return path.read_bytes()

    def __iter__(self) -> Iterator[str]:
        return iter(self._files.named(".onnx"))

    def __len__(self) -> int:
        return len(self._files.named(".onnx"))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
