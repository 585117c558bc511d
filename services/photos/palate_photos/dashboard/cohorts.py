"""The groups that an owner may see, and their scores. Always by `taste`, as it has settled."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit

from palate.arrays import Floats, even_sample
from palate_photos.dashboard.admission import Queue, admitted_sizes, guest_queues, queue_of
from palate_photos.dashboard.audiences import audience_queues, settled_rows
from palate_photos.models.heads import Method
from palate_photos.models.simhash import copies
from palate_photos.serving.albums import Album
from palate_photos.serving.groups import Members
from palate_photos.serving.index import PhotoIndex

_GALLERY_SAMPLE = 5_000


@dataclass(frozen=True)
class Cohort:
    """A group of five or more. `rows` has each member's row in `taste`."""

    rows: dict[str, int]
    members: Members

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, index: PhotoIndex, queue: Queue, key: Hashable) -> Self:
        rows = settled_rows(index, queue)
        by_user = {guest.user_id: row for guest, row in zip(queue, rows.tolist(), strict=True)}
        # In the order of their ids, so that two groups of the same people add up alike.
        ordered = np.array([by_user[user_id] for user_id in sorted(by_user)])
        return cls(by_user, Members({"taste": ordered}, key))

    def means(self, index: PhotoIndex, album: Album) -> Floats:
        """For each of the album's photos, the members' mean Pr(u, f), with its author neutral."""
        vectors = index.towers.models["taste"].photos.take(album.rows)
        authors = defaultdict(set)
        for photo in album.photos:
            authors[photo.digest].add(photo.user_id)
        sums = self.members.phi(index, album)
        return np.array(
            [
                self._mean(index, total, vector, authors[photo.digest])
                for photo, vector, total in zip(album.photos, vectors, sums, strict=True)
            ]
        )

    def trial_mean(
        self, index: PhotoIndex, vectors: Mapping[Method, Floats], authors: set[str]
    ) -> float:
        total = self.members.phi_of(index, vectors)[0]
        return self._mean(index, total, vectors["taste"][0], authors)

    def matches(self, index: PhotoIndex, album: Album, places: list[int]) -> Floats:
        """Pr(u, f) for a sample of the members, with NaN for their own photos: (sample, places)."""
        taste = index.towers.models["taste"]
        photos = taste.photos.take(album.rows)[places]
        authors = np.array([album.photos[at].user_id for at in places], str)
        sample = list(self.rows.items())[even_sample(len(self), _GALLERY_SAMPLE)]
        user_ids, rows = (np.array(column) for column in zip(*sample, strict=True))
        chances = expit(taste.users.take(rows) @ photos.T + taste.head.bias)
        return np.where(user_ids[:, None] == authors, np.nan, chances)

    def _mean(self, index: PhotoIndex, total: float, vector: Floats, authors: set[str]) -> float:
        """An author counts as a user of no known taste would, the same in every group. A smaller
        divisor, or a zero, would show which groups hold them.
        """
        taste = index.towers.models["taste"]
        for user_id in sorted(user_id for user_id in authors if user_id in self.rows):
            own = taste.head.probabilities(taste.users[self.rows[user_id]], vector[None])[0]
            total += expit(taste.head.bias) - own
        return float(total / len(self))


def cohorts(index: PhotoIndex, album: Album) -> dict[str, Cohort]:
    """The built-in groups and audiences that are large enough to show, by name."""
    city = index.city_state(album)
    everyone, audiences = index.cache(("queues", city), lambda: _city_queues(index, album))
    guests = index.cache(
        ("guests", album.item_id, album.revision),
        lambda: guest_queues(album.photos, index.schema.scale.liked_from),
    )
    queues: dict[str, Queue] = {"everyone": everyone, **guests, **audiences}
    sizes = index.cache(("sizes", city, album.item_id), lambda: admitted_sizes(queues))
    found = {}
    for name, size in sizes.items():
        if size:
            key = "cohort", name, size, (album.item_id, album.revision) if name in guests else city
            found[name] = index.cache(key, partial(Cohort.of, index, queues[name][:size], key))
    return found


def _city_queues(index: PhotoIndex, album: Album) -> tuple[Queue, dict[str, Queue]]:
    everyone = queue_of((photo.arrival, photo.user_id) for photo in index.city_photos(album.city))
    return everyone, audience_queues(index, everyone)


def authors_of_copies(index: PhotoIndex, features: Floats) -> set[str]:
    """Who has posted this picture, of any item. Trying it must not show which group they are in."""
    stored = index.towers.signatures
    signature = index.towers.simhash.signatures(features[None])
    is_copy = copies(stored.take(np.arange(stored.count)), signature)
    if not is_copy.any():
        return set()
    return {photo.user_id for photo in index.photos.values() if is_copy[photo.row]}
