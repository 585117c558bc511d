"""Sets of users, and φ for an album over each."""

import heapq
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np

from palate.answers.photos import Group
from palate.arrays import Floats, Ints
from palate_photos.models.heads import METHODS, Method
from palate_photos.serving.albums import Album
from palate_photos.serving.index import PhotoIndex

# Their mean probability is within about .01 of the whole city's.
PANEL_USERS = 1_000


@dataclass(frozen=True)
class Members:
    """A set of users, as rows in the models that serve them. φ is cached if it has a `key`."""

    rows: Mapping[Method, Ints]
    key: Hashable = None

    def __len__(self) -> int:
        return sum(map(len, self.rows.values()))

    @classmethod
    def of(
        cls, index: PhotoIndex, user_ids: Iterable[str], method: Method | None, key: Hashable = None
    ) -> Self:
        """These users as members, in id order so that every replica adds in the same order."""
        rows: dict[Method, list[int]] = {name: [] for name in METHODS}
        for author in filter(None, map(index.authors.get, sorted(set(user_ids)))):
            name, row = index.method_for(author, method)
            rows[name].append(row)
        return cls({name: np.array(rows[name], int) for name in rows}, key)

    def phi_of(self, index: PhotoIndex, photos: Mapping[Method, Floats]) -> Floats:
        models = index.towers.models
        sums = [
            models[name].phi(rows, photos[name]) for name, rows in self.rows.items() if len(rows)
        ]
        return np.asarray(sum(sums, np.zeros(len(photos["taste"]))))

    def phi(self, index: PhotoIndex, album: Album) -> Floats:
        def compute() -> Floats:
            models = index.towers.models
            return self.phi_of(
                index, {name: models[name].photos.take(album.rows) for name in models}
            )

        if self.key is None:
            return compute()
        return index.cache(("phi", self.key, album.item_id, album.revision), compute)


def built_in(index: PhotoIndex, album: Album, group: Group, method: Method | None) -> Members:
    state = index.city_state(album) if group == "everyone" else (album.item_id, album.revision)
    key = group, method, state
    return index.cache(key, lambda: Members.of(index, _user_ids(index, album, group), method, key))


def fallback_chances(index: PhotoIndex, album: Album, method: Method | None) -> Floats:
    """Each photo's probability for an unknown user: its mean over the item's likers or city."""

    def means_of(members: Members) -> Floats:
        return members.phi(index, album) / max(len(members), 1)

    def steady() -> Floats | None:
        """The means over the item's likers or a large city's panel, or None with neither.

        Other users' uploads do not move these.
        """
        if likers := built_in(index, album, "likers", method):
            return means_of(likers)
        sample = panel(index, album.city, method or index.default_method)
        return means_of(sample) if len(sample) == PANEL_USERS else None

    key = "fallback", album.item_id, album.revision, index.trained_revision, method
    means = index.cache(key, steady)
    return means_of(built_in(index, album, "everyone", method)) if means is None else means


def panel(index: PhotoIndex, city: str, method: Method) -> Members:
    """A sample of a city's users as the model was trained on them. No upload changes it."""
    key = "panel", city, method, index.trained_revision

    def draw() -> Members:
        trained = (p for p in index.city_photos(city) if p.arrival <= index.manifest.position)
        user_ids = {photo.user_id for photo in trained if photo.user_id in index.user_rows}
        # By a hash, so that a deletion changes one member and not the whole sample.
        drawn = heapq.nsmallest(PANEL_USERS, user_ids, lambda name: (crc32(name.encode()), name))
        authors = (index.authors[user_id] for user_id in drawn)
        rows = [a.elvis_row if method == "elvis" else a.settled_row for a in authors]
        return Members({method: np.array(rows, int)}, key)

    return index.cache(key, draw)


def _user_ids(index: PhotoIndex, album: Album, group: Group) -> Iterable[str]:
    if group == "everyone":
        return (photo.user_id for photo in index.city_photos(album.city))
    if group == "photographers":
        return (photo.user_id for photo in album.photos)
    by_age = sorted(album.photos, key=lambda photo: (photo.date, photo.arrival))
    latest = {photo.user_id: photo.rating for photo in by_age if photo.rating is not None}
    liked_from = index.schema.scale.liked_from
    return (
        user for user, rating in latest.items() if (rating >= liked_from) == (group == "likers")
    )
