"""Each of an owner's groups as a history: its queue, and what departures have done to it."""

from collections.abc import Callable, Iterator

from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.admission import Break, History, Presence
from palate_photos.dashboard.queues import Queue
from palate_photos.dashboard.town import EVERYONE, is_in_city
from palate_photos.serving.albums import IndexedPhoto
from palate_photos.serving.index import PhotoIndex
from palate_photos.storage.departures import Departure


def guests_history(index: PhotoIndex, queue: Queue, item_id: str) -> History:
    is_present = _presence(index, lambda photo: photo.item_id == item_id)
    return History(queue, _breaks(index, queue), is_present)


def town_histories(index: PhotoIndex, queues: dict[str, Queue], city: str) -> dict[str, History]:
    is_present = _presence(index, lambda photo: is_in_city(index, photo, city))
    breaks = sorted(set(_breaks(index, queues[EVERYONE])))
    recent = [position for position, _ in breaks if position > index.manifest.position]
    return {
        name: History(queue, breaks, is_present) if name == EVERYONE else _audience(queue, recent)
        for name, queue in queues.items()
    }


def _audience(queue: Queue, departed_at: list[int]) -> History:
    """An audience's history, in which each departure from the town removes its oldest five.

    Which audience a guest was in is deleted with their photos, so none keeps an empty place. The
    oldest five go instead, since all earlier states had them. They return when a training founds
    the audiences anew.
    """
    breaks = [(position, five * SMALLEST_GROUP) for five, position in enumerate(departed_at)]
    return History(queue, breaks, lambda *_: False)


def _breaks(index: PhotoIndex, queue: Queue) -> Iterator[Break]:
    """The position and queue place of each departure of a member's photo.

    A departure from any item counts, since it changes the member's taste.
    """
    for user_id, departures in index.departed.by_user.items():
        if (place := queue.place_of(user_id)) is not None:
            since = queue[place].position - queue[place].waited
            yield from ((own.left_at, place) for own in departures if own.left_at >= since)


def _presence(index: PhotoIndex, counts: Callable[[IndexedPhoto | Departure], bool]) -> Presence:
    def is_present(user_id: str, position: int) -> bool:
        if not (departed := index.departed.by_user.get(user_id)):
            return True
        author = index.authors.get(user_id)
        stayed = [photo for photo in departed if position < photo.left_at]
        photos: list[IndexedPhoto | Departure] = [*(author.photos if author else ()), *stayed]
        return any(photo.arrival <= position and counts(photo) for photo in photos)

    return is_present
