"""Taking people into an owner's groups, and out of them, five at a time.

A group is made of its queue's full fives. When a member's photo leaves, their whole five leaves,
and the others return with the next five newcomers. So two states of one group differ by five
people or more. Where a state would differ by fewer from an earlier one of another group, it waits.
Each group's history is replayed from the photos and their departures, so replicas agree.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

import numpy as np

from palate.arrays import Ints
from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.queues import Queue

# A position, and the place in the queue whose five is broken then.
Break = tuple[int, int]
# Whether a user had a photo that counts for the group, at a position.
Presence = Callable[[str, int], bool]

_NEVER = np.iinfo(np.int64).max


class History:
    """A group's membership over time, as a series of steps.

    Each step takes five people in or out, with the guests who returned along with them. `positions`
    and `sizes` have each step's position, and the group's size after it.
    """

    def __init__(self, queue: Queue, breaks: Iterable[Break], is_present: Presence) -> None:
        self.queue, filled_at = queue, queue.filled_at
        broken_at, waiting = _replayed(queue, breaks)
        self._returned = {
            five: [at for at in places if is_present(queue[at].user_id, filled_at[five])]
            for five, places in waiting.items()
        }
        self._returned_in = defaultdict(list)
        five_sizes = np.full(len(filled_at), SMALLEST_GROUP)
        for five, places in self._returned.items():
            five_sizes[five] += len(places)
            for place in places:
                self._returned_in[place].append(five)

        ends = np.full(len(filled_at), _NEVER)
        ends[list(broken_at)] = list(broken_at.values())
        entering = np.flatnonzero(filled_at < ends)
        leaving = entering[ends[entering] < _NEVER]
        positions = np.concatenate([ends[leaving], filled_at[entering]])
        order = positions.argsort(kind="stable")
        self._changes = np.concatenate([-five_sizes[leaving], five_sizes[entering]])[order]
        self.positions, self.sizes = positions[order], self._changes.cumsum()
        self._left, self._entered = np.full((2, len(filled_at)), _NEVER)
        self._left[leaving], self._entered[entering] = np.split(order.argsort(), [len(leaving)])

    def places_at(self, step: int) -> Ints:
        """The members' places in the queue, in order."""
        is_in = (self._entered <= step) & (step < self._left)
        is_member = is_in.repeat(SMALLEST_GROUP)
        for five, places in self._returned.items():
            is_member[places] |= is_in[five]
        return np.flatnonzero(is_member)

    def holds(self, user_id: str, step: int) -> bool:
        place = self.queue.place_of(user_id)
        if place is None or place // SMALLEST_GROUP >= len(self._entered):
            return False
        fives = place // SMALLEST_GROUP, *self._returned_in.get(place, ())
        return any(self._entered[five] <= step < self._left[five] for five in fives)

    def showable_steps(self) -> Iterator[int]:
        """The steps that an owner may see, latest first, back to the last time that a five left."""
        for step in reversed(range(len(self.sizes))):
            if self.sizes[step]:
                yield step
            if self._changes[step] < 0:
                return


def _replayed(queue: Queue, breaks: Iterable[Break]) -> tuple[dict[int, int], dict[int, list[int]]]:
    """When each broken five broke, and for each five the places of those who waited for it."""
    filled_at, broken_at = queue.filled_at, dict[int, int]()
    waiting: dict[int, list[int]] = {}
    moved_to: dict[int, int | None] = {}

    def next_five(five: int, position: int) -> int | None:
        later = range(max(five + 1, int(filled_at.searchsorted(position))), len(filled_at))
        side = queue[five * SMALLEST_GROUP].side
        whole = (other for other in later if other not in broken_at)
        return next((other for other in whole if queue[other * SMALLEST_GROUP].side == side), None)

    for position, place in sorted(breaks):
        five = moved_to.get(place, place // SMALLEST_GROUP)
        if five is None or five >= len(filled_at):
            continue
        if place in moved_to and position <= filled_at[five]:  # they had not returned yet
            continue
        broken_at[five], first = position, five * SMALLEST_GROUP
        members = [*range(first, first + SMALLEST_GROUP), *waiting.get(five, ())]
        following = next_five(five, position)
        moved_to |= dict.fromkeys(members, following)
        if following is not None:
            waiting.setdefault(following, []).extend(members)
    return broken_at, waiting


def admitted_steps(histories: Mapping[str, History]) -> dict[str, int]:
    """The step of each group that an owner may see, if any. A tie goes to the earlier group."""
    steps, ranked = {}, list(histories.values())
    for rank, (name, history) in enumerate(histories.items()):
        for step in history.showable_steps():
            position = history.positions[step]
            # Those ranked ahead count at the same position too.
            rivals = ((other, position + (at < rank)) for at, other in enumerate(ranked))
            if not any(_is_near(history, step, *own) for own in rivals if own[0] is not history):
                steps[name] = step
                break
    return steps


def _is_near(history: History, step: int, other: History, before: int) -> bool:
    """Whether a state differs by one to four people from one of `other`'s before that position."""
    size = history.sizes[step]
    is_alike = (abs(other.sizes - size) < SMALLEST_GROUP) & (other.positions < before)
    for others_step in np.flatnonzero(is_alike).tolist():
        # Counting from the back soon finds enough who are in this one alone.
        members = (history.queue[place].user_id for place in history.places_at(step)[::-1])
        alone = (user_id for user_id in members if not other.holds(user_id, others_step))
        count = len(list(islice(alone, SMALLEST_GROUP)))
        in_other_alone = other.sizes[others_step] - (size - count)
        if count < SMALLEST_GROUP and 0 < count + in_other_alone < SMALLEST_GROUP:
            return True
    return False
