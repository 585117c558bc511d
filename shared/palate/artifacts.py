"""A model version: immutable arrays and ONNX graphs, under a manifest of checksums."""

import hashlib
import math
import secrets
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel, ValidationError

from palate.arrays import Arrays
from palate.errors import NotFound, UnusableModel
from palate.store import Store

FORMAT = 1


class Validation(BaseModel):
    """The model against a fixed baseline, on the trainer's own validation split."""

    metric: str
    baseline_name: str
    score: float
    baseline: float
    error: float
    cases: int

    @property
    def margin(self) -> float:
        return self.score - self.baseline


class Manifest(BaseModel):
    format: int = FORMAT
    version: str = ""
    position: int
    seed: int
    settings: dict[str, Any]
    validation: Validation | None
    created_at: datetime | None = None
    checksums: dict[str, str] = {}


@dataclass(frozen=True)
class Artifact:
    manifest: Manifest
    arrays: Arrays
    ids: Mapping[str, list[str]]
    graphs: Mapping[str, bytes] = field(default_factory=dict)

    def check_finite(self) -> None:
        for name, array in self.arrays.items():
            if array.dtype.kind == "f" and not math.isfinite(array.sum(dtype=np.float64)):
                raise UnusableModel(f"training diverged: {name} is not finite")


def versions_prefix(service: str) -> str:
    return f"models/{service}/versions"


def write_version(store: Store, service: str, artifact: Artifact) -> Manifest:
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


def read_manifest(store: Store, service: str, version: str) -> Manifest:
    try:
        fields = orjson.loads(store.get(f"{versions_prefix(service)}/{version}/manifest.json"))
        if fields["format"] > FORMAT:
            raise UnusableModel(
                f"version {version} has format {fields['format']}, and this Palate reads up to "
                f"{FORMAT}: upgrade it"
            )
        return Manifest.model_validate(fields)
    except NotFound as error:
        raise UnusableModel(f"version {version} is not in the store; was it pruned?") from error
    except (orjson.JSONDecodeError, KeyError, TypeError, ValidationError) as error:
        raise UnusableModel(f"version {version} is damaged: its manifest is unreadable") from error


def read_version(store: Store, service: str, version: str) -> Artifact:
    """Arrays map private, already unlinked copies: memory holds only the pages in use."""
    manifest = read_manifest(store, service, version)
    arrays, ids, graphs = {}, {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, checksum in manifest.checksums.items():
            path = Path(folder, Path(name).name)
            try:
                store.download(f"{versions_prefix(service)}/{version}/{name}", path)
            except NotFound as error:
                raise UnusableModel(f"version {version} is damaged: {name} is missing") from error
            if _checksum(path) != checksum:
                raise UnusableModel(f"version {version} is damaged: {name} fails its checksum")
            if path.suffix == ".npy":
                # Copy-on-write, because a read-only array would compile each kernel again.
                arrays[path.stem] = np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
            elif path.suffix == ".json":
                ids[path.stem] = orjson.loads(path.read_bytes())
            else:
                graphs[path.stem] = path.read_bytes()
    return Artifact(manifest, arrays, ids, graphs)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
