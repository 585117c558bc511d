"""One published version, with every photo, album and author as they stand now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from sys import intern
from typing import Self

import numpy as np
from sqlalchemy import Connection

from palate.answers.items import ItemDetails
from palate.database.bulk import batched
from palate.database.journal import Changes
from palate.home import Home
from palate.items.records import read_items
from palate.registry.artifacts import Artifact, Manifest
from palate.replica.cache import Cache
from palate.replica.overlay import Overlay
from palate.replica.replica import Replica
from palate.settings import Settings
from palate_photos.models.heads import Method
from palate_photos.models.labels import Labels
from palate_photos.serving.albums import NOT_SEEN, Album, Author, IndexedPhoto, settled, showable
from palate_photos.serving.departed import Departed
from palate_photos.serving.links import Signer
from palate_photos.serving.towers import TowerStore
from palate_photos.storage import codec
from palate_photos.storage.contents import read_vectors
from palate_photos.storage.low_ratings import read_low_ratings
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import Schema, read_shown_photos
from palate_photos.storage.teacher_scores import read_scores

Photos = tuple[IndexedPhoto, ...]

# An item with no city is seen by the users of all.
EVERYWHERE = ""
_VECTORS_AT_ONCE = 1_000


@dataclass(frozen=True)
class PhotoIndex:
    """A published model with the current photos, albums and authors, ready to serve.

    `user_rows` and `item_rows` are the published ones. Revisions go into cache keys.
    `trained_revision` is that of the last change to a trained photo, or to an item's city, and
    `items_revision` that of the last change to an item's details. `low_ratings` is as
    `read_low_ratings` gives it.
    """

    manifest: Manifest
    schema: Schema
    default_method: Method
    towers: TowerStore
    signer: Signer
    cache: Cache
    user_rows: dict[str, int]
    item_rows: Overlay[int]
    photos: Overlay[IndexedPhoto]
    untrained: Overlay[IndexedPhoto]
    albums: Overlay[Album]
    authors: Overlay[Author]
    city_revisions: Overlay[int]
    low_ratings: Overlay[frozenset[str]]
    departed: Departed
    revision: int = 0
    trained_revision: int = 0
    items_revision: int = 0

    @classmethod
    def load(cls, artifact: Artifact, connection: Connection, settings: Settings) -> Self:
        """Build an index of the published photos that still stand. `updated` brings in the rest."""
        stored = codec.decode(artifact)
        user_rows, photo_rows = _rows_of(map(intern, stored.user_ids)), _rows_of(stored.photo_ids)
        signer = Signer(connection, settings.link_seconds)
        towers = TowerStore(stored, settings)
        photos = {}
        for photo in read_shown_photos(connection):
            row = photo_rows.get(photo.photo_id)  # none if it was hidden during the training
            if row is not None and photo.arrival <= artifact.manifest.position:
                public_id, labels = signer.public_id(photo), towers.labels_at(row)
                photo = Photo(stored.photo_ids[row], *photo[1:])  # one string, not two
                photos[photo.photo_id] = IndexedPhoto.of(photo, row, public_id, labels)
        authors = {}
        for user_id, own in _grouped(photos.values(), "user_id").items():
            row = user_rows[user_id]
            authors[user_id] = Author(row, row, row, False, own)
        index = cls(
            manifest=artifact.manifest,
            schema=stored.schema,
            default_method=stored.default_method,
            towers=towers,
            signer=signer,
            cache=Cache(),
            user_rows=user_rows,
            item_rows=Overlay(_rows_of(stored.item_ids)),
            photos=Overlay(photos),
            untrained=Overlay({}),
            albums=Overlay({}),
            authors=Overlay(authors),
            city_revisions=Overlay({}),
            low_ratings=Overlay(read_low_ratings(connection)),
            departed=Departed.read(connection),
        )
        by_item, items = _grouped(photos.values(), "item_id"), read_items(connection, "photos")
        albums = {key: index._album(key, item, by_item[key]) for key, item in items.items()}
        return replace(index, albums=Overlay(albums))

    def updated(self, connection: Connection, changes: Changes) -> Self:
        index = self._with_low_ratings(connection, changes)
        if not (changes.users or changes.items):
            return index
        # An item that starts again is not judged against the mean of its deleted photos.
        item_rows = self.item_rows.updated(dict.fromkeys(changes.deleted_items))
        revision = self.revision + 1
        departed = self.departed.updated(connection, changes, revision)
        following = replace(index, item_rows=item_rows, departed=departed, revision=revision)
        return following._with_changes(connection, changes)

    def warm(self) -> None:
        first = np.zeros(1, int)
        for model in self.towers.models.values():
            photos = model.photos.take(first)
            model.head.best(model.users[0], photos, first)
            model.head.probabilities(model.users[0], photos)
            model.phi(first, photos)

    @cached_property
    def from_cache(self) -> Self:
        """A view of this index that raises `NotCached` where it would compute a sum."""
        return replace(self, cache=self.cache.hits_only())

    def visible(self, item_id: str) -> Album | None:
        album = self.albums.get(item_id)
        return album if album and not album.item.get("hidden") else None

    def by_public_id(self, album: Album) -> dict[str, IndexedPhoto]:
        key = "public ids", album.item_id, album.revision
        return self.cache(key, lambda: {photo.public_id: photo for photo in album.photos})

    def city_state(self, album: Album) -> tuple[str, int | None]:
        """A cache key for the current photos and users of the item's city."""
        city = album.city
        return city, self.city_revisions.get(city)

    def city_photos(self, city: str) -> Iterator[IndexedPhoto]:
        for other in self.albums.values():
            if city == EVERYWHERE or other.city == city:
                yield from other.photos

    def method_for(self, author: Author, asked: Method | None) -> tuple[Method, int]:
        """The model that serves a user, and their row in it. ELVis cannot follow a change."""
        wanted = asked or ("taste" if author.changed else self.default_method)
        if wanted == "elvis" and author.elvis_row != NOT_SEEN:
            return "elvis", author.elvis_row
        return "taste", author.taste_row

    def _with_low_ratings(self, connection: Connection, changes: Changes) -> Self:
        """The index with its low ratings updated. No sum depends on them, so no revision moves."""
        user_ids = changes.users.union(filter(self.authors.get, changes.raters))
        found, none = read_low_ratings(connection, user_ids), frozenset[str]()
        changed = {
            key: found.get(key) for key in user_ids if found.get(key) != self.low_ratings.get(key)
        }
        if not changed:
            return self
        index, item_ids = replace(self, low_ratings=self.low_ratings.updated(changed)), set[str]()
        for user_id, low in changed.items():
            item_ids |= (low or none) ^ (self.low_ratings.get(user_id) or none)
        albums = {
            album.item_id: album.with_displeased(index._displeased(album.item_id, album.photos))
            for album in filter(None, map(self.albums.get, item_ids))
        }
        return replace(index, albums=self.albums.updated(albums))

    def _displeased(self, item_id: str, photos: Photos) -> frozenset[str]:
        unrated = {photo.user_id for photo in photos if photo.rating is None}
        return frozenset(key for key in unrated if item_id in (self.low_ratings.get(key) or ()))

    def _with_changes(self, connection: Connection, changes: Changes) -> Self:
        # A photo's change always names its author too, so the other authors' photos still stand.
        current = self._indexed(connection, read_shown_photos(connection, "user", changes.users))
        earlier = [
            photo
            for author in filter(None, map(self.authors.get, changes.users))
            for photo in author.photos
        ]
        photos: dict[str, IndexedPhoto | None] = dict.fromkeys(p.photo_id for p in earlier)
        photos |= {photo.photo_id: photo for photo in current}
        by_user = _grouped(current, "user_id")
        authors = {user_id: self._author(user_id, by_user[user_id]) for user_id in changes.users}
        albums = self._changed_albums(connection, changes, _grouped(current, "item_id"))
        before_and_after = filter(None, [*map(self.albums.get, albums), *albums.values()])
        cities = {EVERYWHERE, *(album.city for album in before_and_after)}
        has_moved = any(
            (old := self.albums.get(item_id)) and album and old.city != album.city
            for item_id, album in albums.items()
        )
        unsettled = has_moved or self._trained(earlier) != self._trained(current)
        is_described_anew = any(
            (old := self.albums.get(item_id)) and old.item != (album and album.item)
            for item_id, album in albums.items()
        )
        position = self.manifest.position
        untrained: dict[str, IndexedPhoto | None] = {
            photo.photo_id: None for photo in earlier if photo.arrival > position
        }
        untrained |= {photo.photo_id: photo for photo in current if photo.arrival > position}
        return replace(
            self,
            untrained=self.untrained.updated(untrained),
            items_revision=self.revision if is_described_anew else self.items_revision,
            trained_revision=self.revision if unsettled else self.trained_revision,
            photos=self.photos.updated(photos),
            albums=self.albums.updated(albums),
            authors=self.authors.updated(authors),
            city_revisions=self.city_revisions.updated(dict.fromkeys(cities, self.revision)),
        )

    def _trained(self, photos: Iterable[IndexedPhoto]) -> set[tuple[int, float | None, Labels]]:
        return {(p.row, p.rating, p.labels) for p in photos if p.arrival <= self.manifest.position}

    def _changed_albums(
        self, connection: Connection, changes: Changes, of_changed_users: dict[str, Photos]
    ) -> dict[str, Album | None]:
        albums: dict[str, Album | None] = dict.fromkeys(changes.items)
        for item_id in of_changed_users.keys() - changes.items:  # only a taste has moved
            albums[item_id] = replace(self.albums[item_id], revision=self.revision)
        for item_id, item in read_items(connection, "photos", changes.items).items():
            old = self.albums.get(item_id)
            kept = [p for p in old.photos if p.user_id not in changes.users] if old else []
            photos = tuple(sorted([*kept, *of_changed_users[item_id]]))
            albums[item_id] = self._album(item_id, item, photos)
        return albums

    def _indexed(self, connection: Connection, photos: Iterable[Photo]) -> list[IndexedPhoto]:
        indexed, fresh = [], []
        for photo in photos:
            known = self.photos.get(photo.photo_id)
            if known and known.arrival == photo.arrival:
                labels = self.towers.labels_at(known.row)
                indexed.append(IndexedPhoto.of(photo, known.row, known.public_id, labels))
            else:
                fresh.append(photo)
        for batch in batched(fresh, _VECTORS_AT_ONCE):
            digests = {photo.digest for photo in batch}
            vectors = dict(read_vectors(connection, digests))
            scores = read_scores(connection, digests)
            for photo in batch:
                row = self.towers.add_photo(
                    vectors[photo.digest],
                    scores.get(photo.digest),
                    self.item_rows.get(photo.item_id),
                )
                public_id, labels = self.signer.public_id(photo), self.towers.labels_at(row)
                indexed.append(IndexedPhoto.of(photo, row, public_id, labels))
        return indexed

    def _author(self, user_id: str, photos: Photos) -> Author | None:
        if not photos:
            return None
        first_arrival = min(photo.arrival for photo in photos)
        published = self.user_rows.get(user_id) if first_arrival <= self.manifest.position else None
        rows = [photo.row for photo in settled(photos, self.manifest.position)]
        taste_row = settled_row = self.towers.add_user(rows, published)
        if len(rows) < len(photos):
            taste_row = self.towers.add_user([photo.row for photo in photos])
        elvis_row = NOT_SEEN if published is None else published
        return Author(taste_row, settled_row, elvis_row, True, photos)

    def _album(self, item_id: str, item: ItemDetails, photos: Photos) -> Album:
        rows = self.towers.signatures.as_rows([photo.row for photo in photos])
        liked_from, displeased = self.schema.scale.liked_from, self._displeased(item_id, photos)
        places = np.arange(len(photos)), *showable(photos, liked_from, displeased)
        return Album(item_id, item, photos, rows, *places, self.revision, liked_from, displeased)


def photos_replica(home: Home, settings: Settings | None = None) -> Replica[PhotoIndex]:
    load = partial(PhotoIndex.load, settings=settings or home.settings)
    return Replica(home, "photos", load, PhotoIndex.warm, codec.FORMAT)


def _rows_of(ids: Iterable[str]) -> dict[str, int]:
    return {name: row for row, name in enumerate(ids)}


def _grouped(photos: Iterable[IndexedPhoto], by: str) -> dict[str, Photos]:
    groups = defaultdict(list)
    for photo in photos:
        groups[getattr(photo, by)].append(photo)
    return defaultdict(tuple, {key: tuple(sorted(group)) for key, group in groups.items()})
