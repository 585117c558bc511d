"""Asking the teacher about the imported photos that the served labeller cannot judge."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np

from palate.database.bulk import batched
from palate.errors import UnusableModel
from palate.home import Home
from palate_photos.models.labeller import Labeller
from palate_photos.storage import codec
from palate_photos.storage.contents import read_vectors
from palate_photos.storage.teacher_scores import ask_teacher, read_scores, read_teacher

_VECTORS_AT_ONCE = 1_000


def score_unfamiliar(home: Home, digests: Collection[str]) -> None:
    """Store the teacher's scores for those of these photos that the served labeller cannot judge.

    Call it after their features are stored and before their rows are, which replicas then label.
    """
    labeller = _served_labeller(home) if digests else None
    if labeller is None or labeller.subject is None:
        return
    unfamiliar: list[str] = []
    for batch in batched(digests, _VECTORS_AT_ONCE):
        with home.database.read() as connection:
            unscored = set(batch) - read_scores(connection, batch).keys()
            vectors = dict(read_vectors(connection, unscored))
        if vectors:
            needs_teacher = labeller.needs_teacher(np.array(list(vectors.values())))
            unfamiliar += np.array(list(vectors))[needs_teacher].tolist()
    if unfamiliar and (teacher := read_teacher(home)):
        ask_teacher(home, teacher, unfamiliar)


def _served_labeller(home: Home) -> Labeller | None:
    """The served model's labeller, or None where no model can be read.

    In that case the next training asks the teacher instead.
    """
    releases = home.releases("photos", codec.FORMAT)
    with suppress(UnusableModel):
        if manifest := releases.current_manifest():
            return codec.decode_labeller(releases.arrays(manifest, codec.LABELLER))
    return None
