"""Groups of users with a similar taste in photos."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from palate.answers.photos import Subject
from palate.arrays import Floats, Ints, even_sample
from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.queues import Arrival
from palate_photos.dashboard.wording import audience_name
from palate_photos.models.labels import RESTAURANT_SUBJECTS
from palate_photos.serving.albums import settled
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.vectors import Vectors

_AUDIENCES = 4
_FOUNDERS_EACH = 2 * SMALLEST_GROUP
FEWEST_FOUNDERS = 2 * _FOUNDERS_EACH
_DIMENSIONS = 8
_SAMPLE = 5_000


@dataclass(frozen=True)
class _Clusters:
    """K-Means over the founders' tastes, the largest first. A newcomer moves nobody."""

    axes: Floats
    centres: Floats
    founded_at: int


@dataclass(frozen=True)
class Audiences:
    """Sorts users into audiences by favourite subject, or by taste if photos lack such subjects."""

    by_subject: bool
    clusters: _Clusters | None = None

    @classmethod
    def found(cls, index: PhotoIndex, founders: Sequence[Arrival]) -> Self:
        by_subject = index.cache("shows restaurants", index.towers.shows_restaurants)
        if by_subject or len(founders) < FEWEST_FOUNDERS:
            return cls(by_subject)
        tastes, rows = index.towers.models["taste"].users, _settled_rows(index, founders)
        sample = tastes.take(rows[even_sample(len(rows), _SAMPLE)])
        axes = np.linalg.eigh(sample.T @ sample)[1][:, -_DIMENSIONS:]
        directions = _directions(tastes, rows, axes)
        count = min(_AUDIENCES, len(founders) // _FOUNDERS_EACH)
        with warnings.catch_warnings(action="ignore"):  # an empty cluster is never shown
            centres, _ = kmeans2(directions, count, iter=20, minit="points", rng=0)
        sizes = np.bincount(vq(directions, centres)[0], minlength=count)
        largest_first = centres[np.argsort(-sizes, kind="stable")]
        return cls(False, _Clusters(axes, largest_first, founders[-1].position))

    def sort(self, index: PhotoIndex, arrivals: Sequence[Arrival]) -> dict[str, list[Arrival]]:
        """Each audience's arrivals, by its name."""
        if self.by_subject:
            queues: dict[Subject | None, list[Arrival]] = {s: [] for s in RESTAURANT_SUBJECTS}
            for guest in arrivals:
                queues.setdefault(_favourite(index, guest.user_id), []).append(guest)
            return {audience_name(subject): queues[subject] for subject in RESTAURANT_SUBJECTS}
        if not (clusters := self.clusters):
            return {}
        tastes, rows = index.towers.models["taste"].users, _settled_rows(index, arrivals)
        labels = vq(_directions(tastes, rows, clusters.axes), clusters.centres)[0].tolist()
        members: list[list[Arrival]] = [[] for _ in clusters.centres]
        for guest, label in zip(arrivals, labels, strict=True):
            members[label].append(guest._replace(position=max(guest.position, clusters.founded_at)))
        return {f"audience-{name}": own for name, own in zip("abcd", members, strict=False)}


def _favourite(index: PhotoIndex, user_id: str) -> Subject | None:
    """The subject of most of the user's settled photos. Of equals, that of the first one."""
    photos = settled(index.authors[user_id].photos, index.manifest.position)
    subjects = (photo.labels.subject for photo in sorted(photos, key=lambda photo: photo.arrival))
    counts = Counter(subject for subject in subjects if subject in RESTAURANT_SUBJECTS)
    return max(counts, key=lambda subject: counts[subject], default=None)


def _settled_rows(index: PhotoIndex, arrivals: Sequence[Arrival]) -> Ints:
    return np.array([index.authors[guest.user_id].settled_row for guest in arrivals], int)


def _directions(tastes: Vectors, rows: Ints, axes: Floats) -> Floats:
    parts = np.array_split(rows, 1 + len(rows) // _SAMPLE)
    projected = np.vstack([tastes.take(part) @ axes for part in parts])
    return np.asarray(projected / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-9))
