"""A photos model as stored arrays and graphs, and back. Stored keys are spelt out here alone."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Floats
from palate.registry.artifacts import Artifact, Manifest, Validation
from palate_photos.models.familiarity import KnownPhotos
from palate_photos.models.heads import METHODS, Head, Method, Towers
from palate_photos.models.labeller import Labeller, Linear
from palate_photos.models.labels import unlabelled
from palate_photos.models.simhash import Signatures, SimHash
from palate_photos.storage.photos import Schema

FORMAT = 3
# The start of the name of each of the labeller's arrays.
LABELLER = "labeller."

# Format 1 has no labels, and none of these.
_LABEL_HEADS = ("flaw", "subject", "appeal")


@dataclass(frozen=True)
class StoredModel:
    """Everything that one published photos model holds.

    The ids give each user, item and photo its row. `graphs` are ONNX, by name.
    """

    schema: Schema
    default_method: Method
    user_ids: list[str]
    item_ids: list[str]
    photo_ids: list[str]
    towers: Mapping[Method, Towers]
    simhash: SimHash
    signatures: Signatures
    labeller: Labeller
    labels: Floats
    graphs: Mapping[str, bytes]

    def photo_graph(self, method: Method) -> bytes:
        """The ONNX graph from features (and item rows, for `taste`) to photo vectors."""
        return self.graphs[f"{method}-photo"]

    def taste_user_graph(self) -> bytes:
        """The ONNX graph from a user's photo vectors to their `taste` vector."""
        return self.graphs["taste-user"]

    def phi_graph(self, method: Method) -> bytes:
        return self.graphs[f"{method}-phi"]


def encode(
    model: StoredModel,
    position: int,
    seed: int,
    settings: dict[str, Any],
    validation: Validation | None,
) -> Artifact:
    arrays: dict[str, NDArray[Any]] = {
        "likeness.planes": model.simhash.planes,
        "likeness.thresholds": model.simhash.thresholds,
        "signatures": model.signatures,
        "labels": model.labels,
    }
    for name in _LABEL_HEADS:
        if linear := getattr(model.labeller, name):
            arrays[f"labeller.{name}.weights"], arrays[f"labeller.{name}.bias"] = linear
    if model.labeller.known:
        arrays["labeller.taught"] = model.labeller.known.content
        arrays["labeller.mean_appeals"] = model.labeller.mean_appeals
    for method, towers in model.towers.items():
        arrays[f"{method}.users"] = towers.users
        arrays[f"{method}.photos"] = towers.photos
        arrays[f"{method}.head.bias"] = np.asarray(towers.head.bias)
        arrays[f"{method}.head.weights"] = towers.head.weights
    manifest = Manifest(
        format=FORMAT,
        position=position,
        seed=seed,
        settings={"schema": asdict(model.schema), "default_method": model.default_method}
        | settings,
        validation=validation,
    )
    ids = {"users": model.user_ids, "items": model.item_ids, "photos": model.photo_ids}
    return Artifact(manifest, arrays, ids, model.graphs)


def decode(artifact: Artifact) -> StoredModel:
    arrays, ids, settings = artifact.arrays, artifact.ids, artifact.manifest.settings
    towers = {}
    for method in METHODS:
        head = Head(arrays[f"{method}.head.bias"].item(), arrays[f"{method}.head.weights"])
        towers[method] = Towers(arrays[f"{method}.users"], arrays[f"{method}.photos"], head)
    return StoredModel(
        schema=Schema.parse(settings["schema"]),
        default_method=settings["default_method"],
        user_ids=ids["users"],
        item_ids=ids["items"],
        photo_ids=ids["photos"],
        towers=towers,
        simhash=SimHash(arrays["likeness.planes"], arrays["likeness.thresholds"]),
        signatures=arrays["signatures"],
        labeller=decode_labeller(arrays),
        labels=arrays["labels"] if "labels" in arrays else unlabelled(len(ids["photos"])),
        graphs=artifact.graphs,
    )


def decode_labeller(arrays: Mapping[str, NDArray[Any]]) -> Labeller:
    parts: dict[str, Any] = {
        name: Linear(arrays[f"labeller.{name}.weights"], arrays[f"labeller.{name}.bias"])
        for name in _LABEL_HEADS
        if f"labeller.{name}.weights" in arrays
    }
    if "labeller.taught" in arrays:
        parts["known"] = KnownPhotos(arrays["labeller.taught"])
    if "labeller.mean_appeals" in arrays:  # from format 3
        parts["mean_appeals"] = arrays["labeller.mean_appeals"]
    return Labeller(**parts)
