"""Reading photos back as they are stored. Only their labels need a model."""

from sqlalchemy import Connection

from palate.answers.photos import HiddenPhotos, Report, Reports, StoredPhoto, UserPhotos
from palate.errors import NotFound
from palate.files.dates import as_iso
from palate.home import Home
from palate_photos.models.labels import Labels
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.links import Links, Signer
from palate_photos.storage.contents import read_image, read_vectors
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import (
    read_hidden_photos,
    read_photos,
    read_reported_photos,
    read_schema,
)
from palate_photos.storage.teacher_scores import read_scores


class Records:
    def __init__(self, home: Home, index: PhotoIndex | None, base_url: str | None) -> None:
        self._home = home
        self._index = index
        self._base_url = base_url

    def of_user(self, user_id: str) -> UserPhotos:
        with self._home.database.read() as connection:
            photos = list(read_photos(connection, "user", [user_id]))
            photos.sort(key=lambda photo: photo.recency, reverse=True)
            return UserPhotos(user_id=user_id, photos=self._described(connection, photos))

    def photo(self, photo_id: str, even_hidden: bool) -> StoredPhoto:
        served = self._index and self._index.photos.get(photo_id)
        is_visible = self._index and served and self._index.visible(served.item_id)
        with self._home.database.read() as connection:
            photos = list(read_photos(connection, "photo", [photo_id]))
            if not (photos and (is_visible or even_hidden)):
                raise NotFound(f"there is no photo {photo_id!r}")
            return self._described(connection, photos)[0]

    def image(self, photo_id: str, width: int | None) -> bytes:
        with self._home.database.read() as connection:
            photo = next(read_photos(connection, "photo", [photo_id]), None)
            schema = read_schema(connection)
        if not (photo and schema):
            raise NotFound(f"there is no photo {photo_id!r}")
        if not schema.space.has_images:
            raise NotFound(f"the photos were imported as {schema.space}, and have no images")
        return read_image(self._home.store, photo.digest, width)

    def hidden(self) -> HiddenPhotos:
        with self._home.database.read() as connection:
            return HiddenPhotos(photos=self._described(connection, read_hidden_photos(connection)))

    def reports(self) -> Reports:
        with self._home.database.read() as connection:
            photos = read_reported_photos(connection)
            described = self._described(connection, photos)
        reports: list[Report] = [
            {**fields, "reason": photo.report_reason, "reported_at": as_iso(photo.reported_at or 0)}
            for photo, fields in zip(photos, described, strict=True)
        ]
        return Reports(reports=reports)

    def _described(self, connection: Connection, photos: list[Photo]) -> list[StoredPhoto]:
        schema = read_schema(connection)
        if not (photos and schema):
            return []
        signer = Signer(connection, self._home.settings.link_seconds)
        links = Links(signer, self._base_url if schema.space.has_images else None)

        def describe(photo: Photo) -> StoredPhoto:
            labels = self._labels(connection, photo)
            return StoredPhoto(
                photo_id=photo.photo_id,
                url=None if photo.hidden else links.url_of(photo.item_id, signer.public_id(photo)),
                credit=photo.credit,
                subject=labels.subject,
                appeal=labels.appeal,
                flaw=labels.flaw,
                item_id=photo.item_id,
                review_id=photo.review_id,
                rating=photo.rating,
                date=None if photo.date is None else as_iso(photo.date),
                hidden=photo.hidden,
            )

        return list(map(describe, photos))

    def _labels(self, connection: Connection, photo: Photo) -> Labels:
        """A photo's labels. A hidden photo's are worked out here, to help staff judge it."""
        index, labels = self._index, Labels()
        if index and (served := index.photos.get(photo.photo_id)):
            return served.labels
        if index:
            vectors = dict(read_vectors(connection, [photo.digest]))
            scores = read_scores(connection, [photo.digest])
            labels = index.towers.label(vectors[photo.digest], scores.get(photo.digest))
        return labels.corrected(photo.subject, photo.flaw)
