"""Examples of flaws: spoilt copies of the installation's photos, and drawn documents."""

from collections import defaultdict
from functools import partial
from itertools import cycle
from random import Random

import numpy as np

from palate.arrays import Floats
from palate.batches import map_batches
from palate.database.bulk import batched
from palate.progress import progress
from palate.settings import Device, Settings
from palate_photos.training.label_heads import SOUND, Examples
from palate_photos.vision import documents
from palate_photos.vision.extractor import Extractor
from palate_photos.vision.images import decode, encode
from palate_photos.vision.space import FeatureSpace
from palate_photos.vision.spoiling import SPOILERS, Spoiler, retouched

SOURCE_PHOTOS = 64

# Each kind, with what makes one, and how many.
_RECIPE: list[tuple[str, Spoiler, int]] = [
    *((flaw, spoil, 32) for flaw, spoil in SPOILERS.items()),
    (SOUND, retouched, 16),
    ("document", documents.receipt, 28),
    ("document", documents.screenshot, 10),
    ("menu", documents.menu, 10),
]
# Twice what the backbone sees, and far quicker to spoil than the whole image.
_SIDE = 448
_A_BATCH = 16


class _Maker:
    def __init__(self, space: FeatureSpace, graph: bytes, device: Device) -> None:
        self._extractor = Extractor(space, graph, device)

    def __call__(self, orders: list[tuple[Spoiler, bytes, int]]) -> list[Floats]:
        # Through JPEG, as a real photo comes, so that the heads cannot learn its absence.
        images = [
            decode(encode(make(decode(source, _SIDE), Random(seed))))
            for make, source, seed in orders
        ]
        return self._extractor.vectors(images)


def make_examples(
    sources: list[bytes], space: FeatureSpace, graph: bytes, settings: Settings
) -> Examples:
    made = [(kind, make) for kind, make, count in _RECIPE for _ in range(count)]
    orders = [
        (make, source, seed)
        for seed, ((_, make), source) in enumerate(zip(made, cycle(sources), strict=False))
    ]
    batches = list(batched(orders, _A_BATCH))
    maker = partial(_Maker, space, graph, settings.device)
    results = map_batches(maker, batches, settings.without_cluster())
    vectors = (v for batch in progress(results, "Spoiling copies", len(batches)) for v in batch)
    by_kind = defaultdict(list)
    for (kind, _), vector in zip(made, vectors, strict=True):
        by_kind[kind].append(vector)
    return {kind: np.array(own) for kind, own in by_kind.items()}
