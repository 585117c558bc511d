"""A city's queues: everyone, and each audience. An upload adds only to their backs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Ints
from palate.text import folded
from palate_photos.dashboard.audiences import FEWEST_FOUNDERS, Audiences
from palate_photos.dashboard.queues import Arrival, Queue, first_arrivals
from palate_photos.serving.albums import NOT_SEEN, IndexedPhoto
from palate_photos.serving.index import EVERYWHERE, PhotoIndex
from palate_photos.storage.departures import Departure

EVERYONE = "everyone"


class Lined(NamedTuple):
    """A queue, with each user's settled row in `taste`. An empty place has none."""

    queue: Queue
    rows: Ints

    @classmethod
    def of(cls, index: PhotoIndex, queue: Queue) -> Self:
        authors = (index.authors.get(guest.user_id) for guest in queue.arrivals)
        return cls(queue, np.array([own.settled_row if own else NOT_SEEN for own in authors], int))

    def followed_by(self, later: "Lined") -> "Lined":
        queue = Queue.of(later.queue.arrivals, self.queue)
        return Lined(queue, np.concatenate([self.rows, later.rows]))


@dataclass(frozen=True)
class _Founded:
    audiences: Audiences
    queues: dict[str, Lined]

    @classmethod
    def by(cls, index: PhotoIndex, founders: list[Arrival], city: str) -> Self:
        audiences = Audiences.found(index, undisturbed(index, founders, city))
        return cls(audiences, _lined(index, audiences, founders, city))


def town_queues(index: PhotoIndex, city: str) -> dict[str, Lined]:
    """A city's queues by name: one for everyone, and one for each audience.

    The audiences are founded on the users whom the model knew, or else on the first to come.
    """
    trained_until = index.manifest.position

    def trained() -> _Founded:
        photos = chain(index.city_photos(city), _departed_from(index, city))
        founders = first_arrivals(photo for photo in photos if photo.arrival <= trained_until)
        return _Founded.by(index, founders, city)

    key = "founders", city, index.trained_revision, index.departed.revision
    founded = index.cache(key, trained)
    known = founded.queues[EVERYONE].queue
    untrained = (photo for photo in index.untrained.values() if is_in_city(index, photo, city))
    photos = chain(untrained, _departed_from(index, city))
    later = first_arrivals(photo for photo in photos if photo.user_id not in known.places)
    if (lacking := FEWEST_FOUNDERS - len(known)) > 0:
        founded = _Founded.by(index, [*known.arrivals, *later[:lacking]], city)
        later = later[lacking:]
    backs = _lined(index, founded.audiences, later, city)
    return {name: front.followed_by(backs[name]) for name, front in founded.queues.items()}


def is_in_city(index: PhotoIndex, photo: IndexedPhoto | Departure, city: str) -> bool:
    if isinstance(photo, Departure) and photo.item_id is None:
        return city in (EVERYWHERE, folded(photo.city))
    return city in (EVERYWHERE, index.albums[photo.item_id or ""].city)


def _departed_from(index: PhotoIndex, city: str) -> Iterator[IndexedPhoto | Departure]:
    departed = chain.from_iterable(index.departed.by_item.values())
    return (photo for photo in departed if is_in_city(index, photo, city))


def undisturbed(index: PhotoIndex, arrivals: list[Arrival], city: str) -> list[Arrival]:
    """The arrivals who may join an audience. One whose photo left waits for the next training."""
    trained_until, departed = index.manifest.position, index.departed.by_user

    def is_trained_since(user_id: str) -> bool:
        author = index.authors.get(user_id)
        if not author or any(photo.left_at > trained_until for photo in departed[user_id]):
            return False
        return any(p.arrival <= trained_until and is_in_city(index, p, city) for p in author.photos)

    return [g for g in arrivals if g.user_id not in departed or is_trained_since(g.user_id)]


def _lined(
    index: PhotoIndex, audiences: Audiences, arrivals: list[Arrival], city: str
) -> dict[str, Lined]:
    groups = {EVERYONE: arrivals, **audiences.sort(index, undisturbed(index, arrivals, city))}
    return {name: Lined.of(index, Queue.of(own)) for name, own in groups.items()}
