"""The teacher's scores for a varied sample of the photos: those cached, and any still wanted."""

import numpy as np

from palate.arrays import Floats, even_sample
from palate.database.bulk import batched
from palate.errors import Unavailable
from palate.home import Home
from palate.progress import progress, say
from palate_photos.features.images import decode
from palate_photos.models.labels import unit_rows
from palate_photos.storage.contents import read_images
from palate_photos.storage.dataset import Dataset
from palate_photos.storage.teacher_scores import read_scores, store_scores

# The sample grows with the installation, so that it comes to hold new kinds of photo.
_FIRST_PHOTOS, _PHOTOS_FOR_ONE_MORE, _MOST_PHOTOS = 600, 100, 2_000
_CANDIDATES = 10_000
_A_BATCH = 16


def teachers_scores(home: Home, data: Dataset, device: str) -> dict[int, Floats]:
    """By row. Where the teacher cannot be loaded, only the cached ones."""
    rows = {photo.digest: row for row, photo in enumerate(data.rows)}
    with home.database.read() as connection:
        scores = {digest: own for digest, own in read_scores(connection) if digest in rows}
    size = home.settings.teacher_photos
    if size is None:
        size = min(_FIRST_PHOTOS + len(rows) // _PHOTOS_FOR_ONE_MORE, _MOST_PHOTOS)
    unseen = sorted(rows.keys() - scores.keys())
    if unseen and size > len(scores):
        candidates = unseen[even_sample(len(unseen), max(_CANDIDATES, 2 * size))]
        content = data.photos.features[:, : data.photos.blocks["content"]]
        picked = varied_sample(content[[rows[digest] for digest in candidates]], size - len(scores))
        scores |= _ask(home, [candidates[at] for at in picked], device)
    return {rows[digest]: scores[digest] for digest in sorted(scores)}


def varied_sample(content: Floats, count: int) -> list[int]:
    """The first half as they come; then, each time, the row least like any that is picked."""
    if len(content) <= count:
        return list(range(len(content)))
    directions = unit_rows(content - content.mean(0))
    picked = list(range((count + 1) // 2))
    likeness = (directions @ directions[picked].T).max(1)
    likeness[picked] = np.inf
    while len(picked) < count:
        picked.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, directions @ directions[picked[-1]])
        likeness[picked[-1]] = np.inf
    return picked


def _ask(home: Home, digests: list[str], device: str) -> dict[str, Floats]:
    from palate_photos.features.teacher import Teacher

    say(f"Asking SigLIP about {len(digests):,} photos; its first use downloads 810 MB")
    try:
        teacher = Teacher(home.settings.teacher_folder, device)
    except Unavailable as error:
        say(f"Going on without the teacher: {error}")
        return {}
    scores: dict[str, Floats] = {}
    batches = list(batched(digests, _A_BATCH))
    for batch in progress(batches, "Asking the teacher", len(batches)):
        if images := read_images(home.store, batch):
            found = dict(zip(images, teacher([*map(decode, images.values())]), strict=True))
            with home.database.write("photos") as write:
                store_scores(write, found)
            scores |= found
    return scores
