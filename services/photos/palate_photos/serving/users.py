"""Reading back all that is stored of one user."""

from palate.answers.photos import StoredPhoto, UserPhotos
from palate.files.dates import as_iso
from palate.home import Home
from palate_photos.serving.links import Links, Signer
from palate_photos.storage.photos import read_photos, read_schema


def photos_of(home: Home, user_id: str, base_url: str | None) -> UserPhotos:
    """From the database, so it needs no model."""
    with home.database.read() as connection:
        photos = list(read_photos(connection, "user", [user_id]))
        schema = read_schema(connection)
        if not (photos and schema):
            return UserPhotos(user_id=user_id, photos=[])
        signer = Signer(connection, home.settings.link_seconds)
    links = Links(signer, base_url if schema.space.has_images else None)
    return UserPhotos(
        user_id=user_id,
        photos=[
            StoredPhoto(
                photo_id=photo.photo_id,
                url=links.url_of(photo.item_id, signer.public_id(photo)),
                credit=photo.credit,
                item_id=photo.item_id,
                review_id=photo.review_id,
                rating=photo.rating,
                date=None if photo.date is None else as_iso(photo.date),
            )
            for photo in sorted(photos, key=lambda photo: photo.recency, reverse=True)
        ],
    )
