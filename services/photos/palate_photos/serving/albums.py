"""Photos in service, by item and by author."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from palate.answers.items import ItemDetails
from palate.arrays import Ints
from palate.text import folded
from palate_photos.storage.photos import Photo

NOT_SEEN = -1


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

    @classmethod
    def of(cls, photo: Photo, row: int, public_id: str) -> Self:
        return cls(
            photo.photo_id,
            *photo.identity,
            photo.rating,
            photo.credit,
            photo.date or 0,
            photo.arrival,
            photo.first_rating,
            photo.rated_at,
            row,
            public_id,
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


@dataclass(frozen=True, slots=True)
class Album:
    """An item's photos in the order of their ids, with their rows in the towers.

    `every` and `well_rated` are places among them. `revision` is that of the last change to the
    album, or to the taste of one of its photographers.
    """

    item_id: str
    item: ItemDetails
    photos: tuple[IndexedPhoto, ...]
    rows: Ints | slice
    every: Ints
    well_rated: Ints
    revision: int

    @property
    def city(self) -> str:
        return folded(self.item.get("city"))
