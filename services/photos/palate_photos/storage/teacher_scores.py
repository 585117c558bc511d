"""The teacher's scores, cached for each content and deleted with it."""

from collections.abc import Iterator, Mapping

import numpy as np
from sqlalchemy import Connection, select

from palate.arrays import Floats
from palate.database.bulk import upsert
from palate.database.connection import Write
from palate_photos.features.prompts import PROMPTS_HASH
from palate_photos.storage.contents import stored_digests
from palate_photos.storage.tables import teacher_scores


def read_scores(connection: Connection) -> Iterator[tuple[str, Floats]]:
    query = select(teacher_scores).where(teacher_scores.c.prompts == PROMPTS_HASH)
    for row in connection.execute(query):
        yield row.digest, np.frombuffer(row.scores, "<f4")


def store_scores(write: Write, scores: Mapping[str, Floats]) -> None:
    """Not those of a photo that was deleted while the teacher looked at it."""
    rows = (
        {"digest": key, "prompts": PROMPTS_HASH, "scores": scores[key].astype("<f4").tobytes()}
        for key in stored_digests(write.connection, scores)
    )
    upsert(write.connection, teacher_scores, rows)
