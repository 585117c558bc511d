"""The groups that an owner may see, and their scores. Always by `taste`, as it has settled."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from palate.arrays import Floats, Ints, even_sample
from palate_photos.dashboard.admission import History, admitted_steps
from palate_photos.dashboard.histories import guests_history, town_histories
from palate_photos.dashboard.queues import Queue, guest_queues
from palate_photos.dashboard.town import EVERYONE, Lined, town_queues
from palate_photos.models.heads import Method
from palate_photos.serving.albums import Album
from palate_photos.serving.groups import Members
from palate_photos.serving.index import PhotoIndex

# With a choice of methods, two answers could differ by the few whom ELVis has not seen.
METHOD: Method = "taste"
_GALLERY_SAMPLE = 5_000
_NO_MEMBER = -1


@dataclass(frozen=True)
class Cohort:
    """A group of five or more users that an owner may see.

    `places` has each member's place in the queue, and `rows` their row in `taste`.
    """

    queue: Queue
    places: Ints
    rows: Ints
    members: Members

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, index: PhotoIndex, lined: Lined, places: Ints, key: Hashable) -> Self:
        queue, rows = lined.queue, lined.rows[places]
        # In the order of their ids, so that two groups of the same people add up alike. The
        # published rows are in that order.
        is_published = rows < len(index.towers.models["taste"].users.published)
        newer = np.flatnonzero(~is_published).tolist()
        newer.sort(key=lambda at: queue[places.item(at)].user_id)
        ordered = np.concatenate([np.sort(rows[is_published]), rows[newer]])
        return cls(queue, places, rows, Members({"taste": ordered}, key))

    def numbers_of(self, user_ids: Iterable[str]) -> Ints:
        """Each user's number among the members, or _NO_MEMBER."""
        found = map(self.queue.place_of, user_ids)
        places = np.array([_NO_MEMBER if place is None else place for place in found], int)
        numbers = self.places.searchsorted(places).clip(max=len(self) - 1)
        return np.where(self.places[numbers] == places, numbers, _NO_MEMBER)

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
        authors = self.numbers_of(album.photos[at].user_id for at in places)
        chances = expit(taste.users.take(self.rows[sample]) @ photos.T + taste.head.bias)
        return np.where(np.arange(len(self))[sample, None] == authors, np.nan, chances)

    def _means(
        self, index: PhotoIndex, sums: Floats, vectors: Floats, authors: list[set[str]]
    ) -> Floats:
        """Turn each photo's sum of Pr(u, f) over the members into a mean, with its authors neutral.

        An author counts as a user of no known taste would, the same in every group. A smaller
        divisor, or a zero, would show which groups hold them.
        """
        taste = index.towers.models["taste"]
        numbers = self.numbers_of(user_id for own in authors for user_id in sorted(own))
        of_photo = np.arange(len(authors)).repeat([len(own) for own in authors])
        photos, members = of_photo[numbers != _NO_MEMBER], numbers[numbers != _NO_MEMBER]
        products = np.vecdot(taste.users.take(self.rows[members]), vectors[photos])
        excess = expit(products.astype(float) + taste.head.bias) - expit(taste.head.bias)
        return np.asarray((sums - np.bincount(photos, excess, len(sums))) / len(self))


def cohorts(index: PhotoIndex, album: Album) -> dict[str, Cohort]:
    """The built-in groups and audiences that are large enough to show, by name."""

    def line_up() -> dict[str, tuple[Lined, History]]:
        departed = index.departed.by_item.get(album.item_id, ())
        queues = guest_queues(album.photos, departed, index.schema.scale.liked_from)
        return {
            name: (Lined.of(index, queue), guests_history(index, queue, album.item_id))
            for name, queue in queues.items()
        }

    own, departures = (album.item_id, album.revision), index.departed.revision
    guests, town = index.cache(("guests", own, departures), line_up), town_queues(index, album.city)
    of_town = town_histories(index, {name: queue for name, (queue, _) in town.items()}, album.city)
    townsfolk = {name: (town[name], of_town[name]) for name in town}
    groups = {EVERYONE: townsfolk[EVERYONE]} | guests | townsfolk
    found = {}
    for name, step in admitted_steps({name: past for name, (_, past) in groups.items()}).items():
        lined, history = groups[name]
        key = "cohort", name, step, departures, own if name in guests else index.city_state(album)
        found[name] = Cohort.of(index, lined, history.places_at(step), key)
    return found
