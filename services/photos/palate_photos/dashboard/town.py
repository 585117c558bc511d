"""A city's queues: everyone, and each audience. An upload adds only to their backs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Ints
from palate_photos.dashboard.admission import Arrival, Queue, first_arrivals
from palate_photos.dashboard.audiences import FEWEST_FOUNDERS, Audiences, settled_rows
from palate_photos.serving.albums import Album
from palate_photos.serving.index import EVERYWHERE, PhotoIndex

EVERYONE = "everyone"


class Lined(NamedTuple):
    """A queue, with each user's settled row in `taste`."""

    queue: Queue
    rows: Ints

    @classmethod
    def of(cls, index: PhotoIndex, queue: Queue) -> Self:
        return cls(queue, settled_rows(index, queue.arrivals))

    def followed_by(self, later: "Lined") -> "Lined":
        queue = Queue.of(later.queue.arrivals, self.queue)
        return Lined(queue, np.concatenate([self.rows, later.rows]))


@dataclass(frozen=True)
class _Founded:
    audiences: Audiences
    queues: dict[str, Lined]

    @classmethod
    def by(cls, index: PhotoIndex, founders: list[Arrival]) -> Self:
        audiences = Audiences.found(index, founders)
        return cls(audiences, _lined(index, audiences, founders))


def town_queues(index: PhotoIndex, album: Album) -> dict[str, Lined]:
    """The founders are those whom the model knew, or else the first to come."""
    city = album.city

    def trained() -> _Founded:
        photos = (p for p in index.city_photos(city) if p.arrival <= index.manifest.position)
        return _Founded.by(index, first_arrivals((p.arrival, p.user_id) for p in photos))

    founded = index.cache(("founders", city, index.trained_revision), trained)
    known = founded.queues[EVERYONE].queue
    later = first_arrivals(
        (photo.arrival, photo.user_id)
        for photo in index.untrained.values()
        if photo.user_id not in known.places
        and city in (EVERYWHERE, index.albums[photo.item_id].city)
    )
    if (lacking := FEWEST_FOUNDERS - len(known)) > 0:
        founded, later = _Founded.by(index, [*known.arrivals, *later[:lacking]]), later[lacking:]
    backs = _lined(index, founded.audiences, later)
    return {name: front.followed_by(backs[name]) for name, front in founded.queues.items()}


def _lined(index: PhotoIndex, audiences: Audiences, arrivals: list[Arrival]) -> dict[str, Lined]:
    groups = {EVERYONE: arrivals, **audiences.sort(index, arrivals)}
    return {name: Lined.of(index, Queue.of(own)) for name, own in groups.items()}
