"""Photos in service, by item and by author."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from palate.answers.items import ItemDetails
from palate.arrays import Ints
from palate.text import folded
from palate_photos.models.labels import Labels
from palate_photos.serving.fitness import FIT_TO_SHOW, Eligibility
from palate_photos.storage.photo import Photo

NOT_SEEN = -1

# Most photos repeat a few ratings and positions, so they can share the objects.
_shared = lru_cache(maxsize=1_024, typed=True)(lambda value: value)


class IndexedPhoto(NamedTuple):
    """A photo in service. `row` numbers its vectors."""

    photo_id: str
    user_id: str
    item_id: str
    digest: str
    rating: float | None
    credit: str | None
    date: float
    arrival: int
    first_rating: float | None
    rated_at: int
    row: int
    public_id: str
    labels: Labels
    pinned: bool
    ticket: int

    @classmethod
    def of(cls, photo: Photo, row: int, public_id: str, labels: Labels) -> Self:
        return cls(
            photo.photo_id,
            *photo.identity,
            _shared(photo.rating),
            photo.credit,
            photo.date or 0,
            _shared(photo.arrival),
            _shared(photo.first_rating),
            _shared(photo.rated_at),
            row,
            public_id,
            labels.corrected(photo.subject, photo.flaw),
            photo.pinned,
            photo.ticket,
        )


class Author(NamedTuple):
    """A user with photos. `changed` means that ELVis does not know all that they have done.

    `settled_row` is their taste as owners see it, which their further uploads do not move.
    """

    taste_row: int
    settled_row: int
    elvis_row: int
    changed: bool
    photos: tuple[IndexedPhoto, ...]


def settled(photos: Sequence[IndexedPhoto], trained_until: int) -> list[IndexedPhoto]:
    """The user's photos that training saw or, if it saw none, the first to arrive."""
    until = max(min(photo.arrival for photo in photos), trained_until)
    return [photo for photo in photos if photo.arrival <= until]


def showable(
    photos: Sequence[IndexedPhoto], liked_from: float, displeased: frozenset[str]
) -> tuple[Ints, Ints]:
    """The places of the photos that are not low-rated, and of those fit to show."""
    well_rated = np.flatnonzero(
        [
            photo.user_id not in displeased if photo.rating is None else photo.rating >= liked_from
            for photo in photos
        ]
    )
    return well_rated, FIT_TO_SHOW.narrow(well_rated, [photo.labels for photo in photos])


@dataclass(frozen=True, slots=True)
class Album:
    """An item's photos in the order of their ids, with their rows in the towers.

    `every`, `well_rated` and `fit` are places among them. `revision` is that of the last change
    to the album, or to the taste of one of its photographers.

    `displeased` are the authors who rated the item low in the criteria service. Their photos that
    have no rating are low-rated for diners, but not in `owners_view`, which would give that away.
    """

    item_id: str
    item: ItemDetails
    photos: tuple[IndexedPhoto, ...]
    rows: Ints | slice
    every: Ints
    well_rated: Ints
    fit: Ints
    revision: int
    liked_from: float
    displeased: frozenset[str] = frozenset()

    @property
    def owners_view(self) -> Self:
        return self.with_displeased(frozenset())

    def with_displeased(self, displeased: frozenset[str]) -> Self:
        if displeased == self.displeased:
            return self
        well_rated, fit = showable(self.photos, self.liked_from, displeased)
        return replace(self, well_rated=well_rated, fit=fit, displeased=displeased)

    @property
    def city(self) -> str:
        return folded(self.item.get("city"))

    def eligible(self, eligibility: Eligibility) -> Ints:
        if eligibility == FIT_TO_SHOW:
            return self.fit
        places = self.well_rated if eligibility.skip_low_rated else self.every
        if not (eligibility.skip_unfit or eligibility.subject):
            return places
        return eligibility.narrow(places, [photo.labels for photo in self.photos])

    def not_by(self, user_id: str, places: Ints) -> Ints:
        """Those of `places` whose photos are by other users, or all of them if there are none."""
        others = [at for at in places.tolist() if self.photos[at].user_id != user_id]
        return np.array(others) if others else places
