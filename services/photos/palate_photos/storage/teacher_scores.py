"""The teacher's scores, stored for each content and deleted with it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
from sqlalchemy import Connection, select

from palate.arrays import Floats
from palate.batches import map_batches
from palate.database.bulk import batched, select_in, upsert
from palate.database.connection import Write
from palate.errors import NotFound
from palate.home import Home
from palate.progress import progress, say
from palate_photos.storage.contents import read_images, stored_digests
from palate_photos.storage.tables import teacher_scores
from palate_photos.vision.images import decode
from palate_photos.vision.prompts import PROMPTS, PROMPTS_HASH, opinions_of
from palate_photos.vision.teacher import TEACHER_KEY, Teacher

_NOT_ASKED = np.full(len(PROMPTS), np.nan, np.float32)
_A_BATCH = 8


def read_scores(connection: Connection, digests: Iterable[str] | None = None) -> dict[str, Floats]:
    query = select(teacher_scores).where(teacher_scores.c.prompts == PROMPTS_HASH)
    rows = select_in(connection, query, teacher_scores.c.digest, digests)
    return {row.digest: np.frombuffer(row.scores, "<f4") for row in rows}


def store_scores(write: Write, scores: Mapping[str, Floats]) -> None:
    """Store the teacher's scores, except for photos that were deleted while it looked at them."""
    rows = (
        {"digest": key, "prompts": PROMPTS_HASH, "scores": scores[key].astype("<f4").tobytes()}
        for key in stored_digests(write.connection, scores)
    )
    upsert(write.connection, teacher_scores, rows)


def as_opinions(scores: Iterable[Floats | None]) -> Floats:
    """The opinions that the labeller takes, from each photo's scores. None gives a row of NaN."""
    return opinions_of(np.array([_NOT_ASKED if own is None else own for own in scores]))


def read_teacher(home: Home) -> Teacher | None:
    """The teacher from the store, or None where it is turned off or no training has exported it."""
    if home.settings.teacher_photos != 0:
        with suppress(NotFound):
            return Teacher(home.store.get(TEACHER_KEY))
    return None


def ask_teacher(home: Home, teacher: Teacher, digests: Sequence[str]) -> dict[str, Floats]:
    """The teacher's scores for these stored images, by digest. They are stored as they come."""

    def score(batch: Sequence[str]) -> dict[str, Floats]:
        images = read_images(home.store, batch)
        return {digest: teacher(decode(image)) for digest, image in images.items()}

    say(f"Asking SigLIP about {len(digests):,} of the photos")
    batches, scores = list(batched(digests, _A_BATCH)), dict[str, Floats]()
    results = map_batches(lambda: score, batches, home.settings.without_cluster())
    for found in progress(results, "Asking the teacher", len(batches)):
        with home.database.write("photos") as write:
            store_scores(write, found)
        scores |= found
    return scores
