"""Signed, expiring image links, which an <img> can load without a key.

A link names its photo by a public id, since a stored id or a digest could give away the author.
"""

import hmac
import time
from functools import lru_cache
from urllib.parse import quote

from sqlalchemy import Connection

from palate.answers.photos import Picture
from palate.errors import Forbidden
from palate_photos.serving.albums import IndexedPhoto
from palate_photos.storage.identifiers import KeyedHash
from palate_photos.storage.photo import Photo

IMAGE_PATH = "/images"

_SIGNATURE_BYTES = 16
_quoted = lru_cache(maxsize=2**16)(quote)


class Signer:
    """Signs and checks image links. The secret is in the database, so every replica shares it."""

    def __init__(self, connection: Connection, lifetime: int) -> None:
        self._public_id = KeyedHash.read(connection, b"public")
        self._signature = KeyedHash.read(connection, b"link", _SIGNATURE_BYTES)
        self._lifetime = lifetime

    def public_id(self, photo: Photo) -> str:
        return self._public_id(photo.digest + photo.photo_id)

    def expiry(self) -> int:
        """When a new link expires: one to two lifetimes from now.

        It stays the same for a whole lifetime, so that browsers can cache the image.
        """
        return (int(time.time()) // self._lifetime + 2) * self._lifetime

    def sign(self, public_id: str, expires: int) -> str:
        return self._signature(f"{expires}:{public_id}")

    def check(self, public_id: str, expires: int, signature: str) -> None:
        if not hmac.compare_digest(self.sign(public_id, expires).encode(), signature.encode()):
            raise Forbidden("the link's signature is wrong")
        if expires < time.time():
            raise Forbidden("the link has expired")


class Links:
    """Builds the image links and photo fields of one answer.

    With no `base_url` every `url` is null. An owner is given public ids.
    """

    def __init__(
        self,
        signer: Signer,
        base_url: str | None = None,
        owner: bool = False,
        expires: int | None = None,
    ) -> None:
        self._signer = signer
        self._owner = owner
        self._expires = expires or signer.expiry()
        self._start = base_url and f"{base_url}{IMAGE_PATH}?expires={self._expires}"

    def url_of(self, item_id: str, public_id: str) -> str | None:
        if not self._start:
            return None
        signature = self._signer.sign(public_id, self._expires)
        return (
            f"{self._start}&signature={signature}&item_id={_quoted(item_id)}&photo_id={public_id}"
        )

    def picture(self, photo: IndexedPhoto) -> Picture:
        photo_id = photo.public_id if self._owner else photo.photo_id
        subject, appeal, flaw, _ = photo.labels
        return {
            "photo_id": photo_id,
            "url": self.url_of(photo.item_id, photo.public_id),
            "credit": photo.credit,
            "subject": subject,
            "appeal": appeal,
            "flaw": flaw,
        }
