"""Groups of users with a similar taste in photos."""

import warnings
from collections import Counter, defaultdict

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from palate.answers.photos import Subject
from palate.arrays import Floats, Ints, even_sample
from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.admission import Arrival, Queue
from palate_photos.dashboard.wording import audience_name
from palate_photos.models.labels import RESTAURANT_SUBJECTS
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.vectors import Vectors

_AUDIENCES = 4
_FOUNDERS_EACH = 2 * SMALLEST_GROUP
_DIMENSIONS = 8
_SAMPLE = 5_000


def audience_queues(index: PhotoIndex, everyone: Queue) -> dict[str, Queue]:
    """By the subject that each user favours; where photos have no such subjects, by taste."""
    if not index.cache("shows restaurants", index.towers.shows_restaurants):
        clusters = _clusters(index, everyone)
        return {f"audience-{name}": queue for name, queue in zip("abcd", clusters, strict=False)}
    queues: dict[Subject | None, list[Arrival]] = defaultdict(list)
    for guest in everyone:
        queues[_favourite(index, guest.user_id)].append(guest)
    return {audience_name(subject): queues[subject] for subject in RESTAURANT_SUBJECTS}


def _favourite(index: PhotoIndex, user_id: str) -> Subject | None:
    """The subject of most of the user's settled photos. Of equals, that of the first one."""
    photos = sorted(index.authors[user_id].photos, key=lambda photo: photo.arrival)
    settled_by = max(photos[0].arrival, index.manifest.position)
    settled = (photo.labels for photo in photos if photo.arrival <= settled_by)
    counts = Counter(own.subject for own in settled if own.subject in RESTAURANT_SUBJECTS)
    return max(counts, key=lambda subject: counts[subject], default=None)


def _clusters(index: PhotoIndex, everyone: Queue) -> list[Queue]:
    """K-Means over a city's tastes, the largest cluster first.

    The founders, whom the model knew or else the first to come, fix the centres. A newcomer joins
    the nearest and moves nobody.
    """
    published = sum(guest.position <= index.manifest.position for guest in everyone)
    founders = max(published, 2 * _FOUNDERS_EACH)
    if len(everyone) < founders:
        return []
    tastes = index.towers.models["taste"].users
    rows = settled_rows(index, everyone)
    sample = tastes.take(rows[even_sample(founders, _SAMPLE)])
    axes = np.linalg.eigh(sample.T @ sample)[1][:, -_DIMENSIONS:]
    founding = _directions(tastes, rows[:founders], axes)
    count = min(_AUDIENCES, founders // _FOUNDERS_EACH)
    with warnings.catch_warnings(action="ignore"):  # an empty cluster is never shown
        centres, labels = kmeans2(founding, count, iter=20, minit="points", rng=0)
    later = vq(_directions(tastes, rows[founders:], axes), centres)[0]
    founded_at = everyone[founders - 1].position
    queues: list[list[Arrival]] = [[] for _ in range(count)]
    for guest, label in zip(everyone, [*labels, *later], strict=True):
        queues[label].append(Arrival(max(guest.position, founded_at), guest.user_id))
    largest_first = np.argsort(-np.bincount(labels, minlength=count), kind="stable")
    return [queues[label] for label in largest_first]


def settled_rows(index: PhotoIndex, queue: Queue) -> Ints:
    return np.array([index.authors[guest.user_id].settled_row for guest in queue], int)


def _directions(tastes: Vectors, rows: Ints, axes: Floats) -> Floats:
    parts = np.array_split(rows, 1 + len(rows) // _SAMPLE)
    projected = np.vstack([tastes.take(part) @ axes for part in parts])
    return np.asarray(projected / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-9))
