"""The groups that an owner may see, and their scores. Always by `taste`, as it has settled."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from palate.arrays import Floats, Ints, even_sample
from palate_photos.dashboard.admission import Queue, admitted_sizes, guest_queues
from palate_photos.dashboard.town import EVERYONE, Lined, town_queues
from palate_photos.models.heads import Method
from palate_photos.models.simhash import copies
from palate_photos.serving.albums import Album
from palate_photos.serving.groups import Members
from palate_photos.serving.index import PhotoIndex

_GALLERY_SAMPLE = 5_000


@dataclass(frozen=True)
class Cohort:
    """The front of a queue: five or more. `rows` has each one's row in `taste`."""

    queue: Queue
    rows: Ints
    members: Members

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, index: PhotoIndex, lined: Lined, size: int, key: Hashable) -> Self:
        queue, rows = lined.queue, lined.rows[:size]
        # In the order of their ids, so that two groups of the same people add up alike. The
        # published rows are in that order.
        is_published = rows < len(index.towers.models["taste"].users.published)
        newer = sorted(np.flatnonzero(~is_published).tolist(), key=lambda at: queue[at].user_id)
        ordered = np.concatenate([np.sort(rows[is_published]), rows[newer]])
        return cls(queue, rows, Members({"taste": ordered}, key))

    def means(self, index: PhotoIndex, album: Album) -> Floats:
        """For each of the album's photos, the members' mean Pr(u, f), with its author neutral."""
        vectors = index.towers.models["taste"].photos.take(album.rows)
        authors = defaultdict(set)
        for photo in album.photos:
            authors[photo.digest].add(photo.user_id)
        of_each = [authors[photo.digest] for photo in album.photos]
        return self._means(index, self.members.phi(index, album), vectors, of_each)

    def trial_mean(
        self, index: PhotoIndex, vectors: Mapping[Method, Floats], authors: set[str]
    ) -> float:
        sums = self.members.phi_of(index, vectors)
        return float(self._means(index, sums, vectors["taste"], [authors])[0])

    def matches(self, index: PhotoIndex, album: Album, places: list[int]) -> Floats:
        """Pr(u, f) for a sample of the members, with NaN for their own photos: (sample, places)."""
        taste, sample = index.towers.models["taste"], even_sample(len(self), _GALLERY_SAMPLE)
        photos = taste.photos.take(np.array([album.photos[at].row for at in places], int))
        authors = np.array([self.queue.place_of(album.photos[at].user_id) for at in places])
        chances = expit(taste.users.take(self.rows[sample]) @ photos.T + taste.head.bias)
        return np.where(np.arange(len(self))[sample, None] == authors, np.nan, chances)

    def _means(
        self, index: PhotoIndex, sums: Floats, vectors: Floats, authors: list[set[str]]
    ) -> Floats:
        """An author counts as a user of no known taste would, the same in every group. A smaller
        divisor, or a zero, would show which groups hold them.
        """
        taste = index.towers.models["taste"]
        pairs = [
            (at, place)
            for at, own in enumerate(authors)
            for place in map(self.queue.place_of, sorted(own))
            if place < len(self.rows)
        ]
        photos, members = np.array(pairs, int).reshape(-1, 2).T
        products = np.vecdot(taste.users.take(self.rows[members]), vectors[photos])
        excess = expit(products.astype(float) + taste.head.bias) - expit(taste.head.bias)
        return np.asarray((sums - np.bincount(photos, excess, len(sums))) / len(self))


def cohorts(index: PhotoIndex, album: Album) -> dict[str, Cohort]:
    """The built-in groups and audiences that are large enough to show, by name."""

    def line_up() -> dict[str, Lined]:
        queues = guest_queues(album.photos, index.schema.scale.liked_from)
        return {name: Lined.of(index, queue) for name, queue in queues.items()}

    town, own = town_queues(index, album), (album.item_id, album.revision)
    guests = index.cache(("guests", own), line_up)
    lined = {EVERYONE: town[EVERYONE]} | guests | town
    sizes = admitted_sizes({name: queue for name, (queue, _) in lined.items()})
    found = {}
    for name, size in sizes.items():
        if size:
            key = "cohort", name, size, own if name in guests else index.city_state(album)
            found[name] = Cohort.of(index, lined[name], size, key)
    return found


def authors_of_copies(index: PhotoIndex, features: Floats) -> set[str]:
    """Who has posted this picture, of any item. Trying it must not show which group they are in."""
    stored = index.towers.signatures
    signature = index.towers.simhash.signatures(features[None])
    is_copy = copies(stored.take(np.arange(stored.count)), signature)
    if not is_copy.any():
        return set()
    return {photo.user_id for photo in index.photos.values() if is_copy[photo.row]}
