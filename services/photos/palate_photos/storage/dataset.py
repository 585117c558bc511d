"""Stored photos as the arrays that training and evaluation take."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from palate.arrays import Ints
from palate.database.connection import Database
from palate.database.journal import read_position
from palate.errors import BadInput
from palate_photos.models.photo_set import PhotoSet
from palate_photos.storage.contents import read_vectors
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import Schema, read_schema, read_shown_photos


@dataclass(frozen=True)
class Dataset:
    """The stored photos that are not hidden, as training and evaluation take them.

    Rows are sorted by item and photo id, so each item's photos lie together.
    """

    schema: Schema
    rows: list[Photo]
    user_ids: list[str]
    item_ids: list[str]
    photos: PhotoSet
    position: int

    @classmethod
    def read(cls, database: Database) -> Self:
        with database.read() as connection:
            schema, position = read_schema(connection), read_position(connection, "photos").own
            rows = sorted(read_shown_photos(connection), key=lambda p: (p.item_id, p.photo_id))
            if not (schema and rows):
                raise BadInput("there are no photos; run `palate photos import FILE` first")
            places = defaultdict(list)
            for at, photo in enumerate(rows):
                places[photo.digest].append(at)
            features = np.empty((len(rows), schema.space.width), np.float32)
            for digest, vector in read_vectors(connection, None):
                for at in places.get(digest, ()):
                    features[at] = vector
        user_ids, users = _numbered([photo.user_id for photo in rows])
        item_ids, items = _numbered([photo.item_id for photo in rows])
        _, reviews = _numbered([(p.user_id, p.item_id, p.review_id or "") for p in rows])
        _, recency = _numbered([photo.recency for photo in rows])
        photos = PhotoSet(
            users,
            items,
            reviews,
            recency,
            features,
            schema.space.blocks,
            len(user_ids),
            len(item_ids),
        )
        return cls(schema, rows, user_ids, item_ids, photos, position)


def _numbered(values: list[Any]) -> tuple[list[Any], Ints]:
    distinct = sorted(set(values))
    numbers = {value: number for number, value in enumerate(distinct)}
    return distinct, np.array([numbers[value] for value in values])
