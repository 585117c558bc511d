"""What the teacher says of a training's photos: a varied sample, and those that need it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from palate.arrays import Floats, even_sample
from palate.errors import Unavailable
from palate.home import Home
from palate.progress import say
from palate_photos.models.familiarity import unit_rows
from palate_photos.storage.dataset import Dataset
from palate_photos.storage.teacher_scores import as_opinions, ask_teacher, read_scores, read_teacher
from palate_photos.vision.teacher import TEACHER_KEY, Teacher

# The sample grows with the installation, so that it comes to hold new kinds of photo.
_FIRST_PHOTOS, _PHOTOS_FOR_ONE_MORE, _MOST_PHOTOS = 600, 100, 2_000
_CANDIDATES = 10_000


class Teaching:
    """The teacher's scores for one training: the stored ones, and any that it asks for.

    Photos are named by their rows in `data`.
    """

    def __init__(self, home: Home, data: Dataset) -> None:
        self._home = home
        self._data = data
        with home.database.read() as connection:
            self._scores = read_scores(connection)

    def sample(self) -> list[int]:
        """The photos for the heads to learn from. Without the teacher, only those with scores."""
        rows = {photo.digest: row for row, photo in enumerate(self._data.rows)}
        size = self._home.settings.teacher_photos
        if size is None:
            size = min(_FIRST_PHOTOS + len(rows) // _PHOTOS_FOR_ONE_MORE, _MOST_PHOTOS)
        unseen = [rows[digest] for digest in sorted(rows.keys() - self._scores.keys())]
        lacking = size - (len(rows) - len(unseen))
        if unseen and lacking > 0:
            candidates = unseen[even_sample(len(unseen), max(_CANDIDATES, 2 * size))]
            photos = self._data.photos
            content = photos.features[candidates, : photos.blocks["content"]]
            self.ask([candidates[at] for at in varied_sample(content, lacking)])
        # A digest is a hash, so the first ones are a random sample.
        seen = sorted(rows.keys() & self._scores.keys())[: max(size, _MOST_PHOTOS)]
        return [rows[digest] for digest in seen]

    def ask(self, rows: Sequence[int]) -> None:
        """Get the scores of any of these that have none, if the teacher can be had."""
        digests = sorted({self._data.rows[row].digest for row in rows} - self._scores.keys())
        if digests and self._teacher:
            self._scores |= ask_teacher(self._home, self._teacher, digests)

    def opinions(self, rows: Sequence[int]) -> Floats:
        return as_opinions(self._scores.get(self._data.rows[row].digest) for row in rows)

    @cached_property
    def _teacher(self) -> Teacher | None:
        return read_teacher(self._home)


def install_teacher(home: Home) -> None:
    """Put the teacher in the store unless it is there, so that services and imports can ask it."""
    if home.settings.teacher_photos == 0 or TEACHER_KEY in home.store.keys("backbones"):
        return
    from palate_photos.vision.siglip import export_teacher

    say("Downloading SigLIP (810 MB) and exporting it to ONNX (once)")
    try:
        home.store.create(TEACHER_KEY, export_teacher(home.settings.teacher_folder))
    except Unavailable as error:
        say(f"Going on without the teacher: {error}")


def varied_sample(content: Floats, count: int) -> list[int]:
    """Pick up to `count` varied rows.

    The first half are taken as they come; then, each time, the row least like any that is picked.
    """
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
