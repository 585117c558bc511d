"""Taking people into an owner's groups five at a time.

A group is the front of a queue that only grows at its back, cut at a multiple of five. So two
groups of different sizes differ by five people or more, whenever each was seen. Where two of one
size would differ by fewer, the later one waits. Nothing is stored: replicas agree, and a deleted
guest is simply no longer in the queue.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

from palate.limits import SMALLEST_GROUP
from palate_photos.serving.albums import IndexedPhoto


class Arrival(NamedTuple):
    position: int
    user_id: str


@dataclass(frozen=True)
class Queue:
    """Each user once. It may go on from a `front`, so that a city's long queue is not copied."""

    arrivals: Sequence[Arrival]
    places: Mapping[str, int]
    front: "Queue | None" = None

    @classmethod
    def of(cls, arrivals: Sequence[Arrival], front: "Queue | None" = None) -> Self:
        numbered = enumerate(arrivals, len(front) if front else 0)
        return cls(arrivals, {guest.user_id: place for place, guest in numbered}, front)

    def __len__(self) -> int:
        return len(self.arrivals) + (len(self.front) if self.front else 0)

    def __getitem__(self, place: int) -> Arrival:
        ahead = len(self.front) if self.front else 0
        return self.front[place] if self.front and place < ahead else self.arrivals[place - ahead]

    def place_of(self, user_id: str) -> float:
        """Infinite for a user who is not in it."""
        if user_id in self.places:
            return self.places[user_id]
        return self.front.place_of(user_id) if self.front else math.inf


def first_arrivals(arrivals: Iterable[tuple[int, str]]) -> list[Arrival]:
    """Each user once, in order."""
    first: dict[str, int] = {}
    for position, user_id in arrivals:
        if position < first.get(user_id, math.inf):
            first[user_id] = position
    return sorted(map(Arrival, first.values(), first))


def guest_queues(photos: Sequence[IndexedPhoto], liked_from: float) -> dict[str, Queue]:
    """An item's likers, dislikers and photographers.

    A guest stays on the side of their first rating, since one who changed sides would stand out.
    Photographers are the likers, dislikers and unrated guests taken in so far, so that
    subtracting the other groups from them leaves whole fives.
    """
    ratings = sorted(
        (photo.rated_at, -photo.date, photo.first_rating, photo.user_id)
        for photo in photos
        if photo.first_rating is not None
    )
    first_ratings: dict[str, tuple[int, bool]] = {}
    for position, _, rating, user_id in ratings:
        first_ratings.setdefault(user_id, (position, rating >= liked_from))
    sides = defaultdict(list)
    for user_id, (position, liked) in first_ratings.items():
        sides[liked].append((position, user_id))
    likers, dislikers = first_arrivals(sides[True]), first_arrivals(sides[False])
    unrated = [
        guest
        for guest in first_arrivals((photo.arrival, photo.user_id) for photo in photos)
        if guest.user_id not in first_ratings or first_ratings[guest.user_id][0] > guest.position
    ]
    fives = sorted(five for queue in (likers, dislikers, unrated) for five in _fives(queue))
    photographers: dict[str, Arrival] = {}
    for position, user_ids in fives:
        for user_id in user_ids:
            photographers.setdefault(user_id, Arrival(position, user_id))
    groups = {"photographers": [*photographers.values()], "likers": likers, "dislikers": dislikers}
    return {name: Queue.of(arrivals) for name, arrivals in groups.items()}


def admitted_sizes(queues: Mapping[str, Queue]) -> dict[str, int]:
    """How many from the front of each queue an owner may see. A tie goes to the earlier name."""
    sizes = {}
    for name, queue in queues.items():
        size = len(queue) - len(queue) % SMALLEST_GROUP
        while size and name not in _shown_at(size, queues):
            size -= SMALLEST_GROUP
        sizes[name] = size
    return sizes


def _fives(queue: list[Arrival]) -> Iterable[tuple[int, list[str]]]:
    """Each full five, with the position at which it filled."""
    for end in range(SMALLEST_GROUP, len(queue) + 1, SMALLEST_GROUP):
        five = queue[end - SMALLEST_GROUP : end]
        yield five[-1].position, [guest.user_id for guest in five]


def _shown_at(size: int, queues: Mapping[str, Queue]) -> list[str]:
    """The groups that may be shown at this size, judged in the order in which they reached it."""
    reached = [name for name, queue in queues.items() if len(queue) >= size]
    reached.sort(key=lambda name: queues[name][size - 1].position)
    shown: list[str] = []
    for name in reached:
        if not any(_differ_by_a_few(queues[name], queues[other], size) for other in shown):
            shown.append(name)
    return shown


def _differ_by_a_few(first: Queue, second: Queue, size: int) -> bool:
    """Of the front of each. Counting from the back soon finds enough who are in one alone."""
    guests = (first[place] for place in reversed(range(size)))
    alone = (guest for guest in guests if second.place_of(guest.user_id) >= size)
    # For each of them, another is in the second alone.
    return 0 < 2 * len(list(islice(alone, SMALLEST_GROUP))) < SMALLEST_GROUP
