"""The queues in which people wait to join an owner's groups.

A queue only grows at its back: a guest whose photo has left keeps their place, empty.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Ints
from palate.limits import SMALLEST_GROUP
from palate_photos.serving.albums import IndexedPhoto
from palate_photos.storage.departures import Departure


class Arrival(NamedTuple):
    """A user's entry in a queue, at a `position` in time. `ticket` orders those of one position.

    A photographer comes from another queue, their `side`, having `waited` there for some positions.
    """

    position: int
    ticket: int
    user_id: str
    side: str = ""
    waited: int = 0


@dataclass(frozen=True)
class Queue:
    """Users in order of arrival, each once.

    It may continue a `front` queue, so that a city's long queue is not copied. `filled_at` has the
    position at which each of its fives was complete.
    """

    arrivals: Sequence[Arrival]
    places: Mapping[str, int]
    filled_at: Ints
    front: "Queue | None" = None

    @classmethod
    def of(cls, arrivals: Sequence[Arrival], front: "Queue | None" = None) -> Self:
        ahead = len(front) if front else 0
        places = {guest.user_id: place for place, guest in enumerate(arrivals, ahead)}
        fifths = arrivals[-(ahead + 1) % SMALLEST_GROUP :: SMALLEST_GROUP]
        filled_at = np.array([guest.position for guest in fifths], int)
        if front:
            filled_at = np.concatenate([front.filled_at, filled_at])
        return cls(arrivals, places, filled_at, front)

    def __len__(self) -> int:
        return len(self.arrivals) + (len(self.front) if self.front else 0)

    def __getitem__(self, place: int) -> Arrival:
        ahead = len(self.front) if self.front else 0
        return self.front[place] if self.front and place < ahead else self.arrivals[place - ahead]

    def place_of(self, user_id: str) -> int | None:
        if user_id in self.places:
            return self.places[user_id]
        return self.front.place_of(user_id) if self.front else None


def first_arrivals(photos: Iterable[IndexedPhoto | Departure]) -> list[Arrival]:
    """Each user's first arrival among these photos, earliest first."""
    first: dict[str, tuple[float, int]] = {}
    for photo in photos:
        if (photo.arrival, photo.ticket) < first.get(photo.user_id, (math.inf, 0)):
            first[photo.user_id] = photo.arrival, photo.ticket
    return sorted(Arrival(int(at), ticket, user_id) for user_id, (at, ticket) in first.items())


def guest_queues(
    photos: Sequence[IndexedPhoto], departed: Sequence[Departure], liked_from: float
) -> dict[str, Queue]:
    """The queues of an item's likers, dislikers and photographers, by name.

    A guest stays on the side of their first rating, since one who changed sides would stand out.
    Photographers are the likers, dislikers and unrated guests taken in so far, so that subtracting
    the other groups from them leaves whole fives.
    """
    verdicts: list[tuple[IndexedPhoto | Departure, bool]] = [
        *((p, p.first_rating >= liked_from) for p in photos if p.first_rating is not None),
        *((p, p.liked) for p in departed if p.liked is not None),
    ]
    ratings = sorted(
        Arrival(photo.rated_at, photo.ticket, photo.user_id, "likers" if liked else "dislikers")
        for photo, liked in verdicts
    )
    rated: dict[str, Arrival] = {}
    for guest in ratings:
        rated.setdefault(guest.user_id, guest)
    sides = {
        side: [guest for guest in rated.values() if guest.side == side]
        for side in ("likers", "dislikers")
    }
    unrated = [
        guest
        for guest in first_arrivals([*photos, *departed])
        if guest.user_id not in rated or rated[guest.user_id].position > guest.position
    ]
    fives = [five for queue in (*sides.values(), unrated) for five in _fives(queue)]
    photographers: dict[str, Arrival] = {}
    for five in sorted(fives, key=lambda five: (five[-1].position, five[0].ticket)):
        for guest in five:
            joined = guest._replace(position=five[-1].position)
            waited = joined.position - guest.position
            photographers.setdefault(guest.user_id, joined._replace(waited=waited))
    groups = {"photographers": [*photographers.values()], **sides}
    return {name: Queue.of(arrivals) for name, arrivals in groups.items()}


def _fives(queue: list[Arrival]) -> Iterable[list[Arrival]]:
    """The queue in groups of five, leaving out an incomplete last one."""
    ends = range(SMALLEST_GROUP, len(queue) + 1, SMALLEST_GROUP)
    return (queue[end - SMALLEST_GROUP : end] for end in ends)
