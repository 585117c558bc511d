"""Signed, expiring image links, which an <img> can load without a key."""

import hashlib
import hmac
import re
import secrets
import time
from urllib.parse import quote

from palate.answers.photos import Picture
from palate.database.connection import Database
from palate.database.journal import read_fact, record_fact
from palate.errors import Forbidden
from palate_photos.serving.live import Shot

IMAGE_PATH = "/images"

# Several times as quick as quoting an id that needs none.
_is_plain = re.compile(r"[A-Za-z0-9_.-]+").fullmatch


class Signer:
    """The secret is made once and kept in the database, so any replica honours any link."""

    def __init__(self, database: Database, lifetime: int) -> None:
        with database.read() as connection:
            secret = read_fact(connection, "photos", "link_secret")
        if secret is None:
            with database.write("photos") as write:
                secret = record_fact(write, "link_secret", secrets.token_hex(32))
        self._keyed = hashlib.blake2s(key=bytes.fromhex(secret), digest_size=16)
        self._lifetime = lifetime

    def expiry(self) -> int:
        """One to two lifetimes away, and the same for a whole lifetime, so that browsers cache."""
        return (int(time.time()) // self._lifetime + 2) * self._lifetime

    def sign(self, photo_id: str, digest: str, expires: int) -> str:
        mac = self._keyed.copy()
        mac.update(f"{expires}:{digest}:{photo_id}".encode())
        return mac.hexdigest()

    def check(self, photo_id: str, digest: str, expires: int, signature: str) -> None:
        if not hmac.compare_digest(
            self.sign(photo_id, digest, expires).encode(), signature.encode()
        ):
            raise Forbidden("the link's signature is wrong")
        if expires < time.time():
            raise Forbidden("the link has expired")


class Links:
    """For one answer. With no signer there are no images, and every `url` is null."""

    def __init__(self, signer: Signer | None = None, base_url: str = "") -> None:
        self._signer = signer
        self._expires = signer.expiry() if signer else 0
        self._start = f"{base_url}{IMAGE_PATH}?expires={self._expires}"

    def url(self, shot: Shot) -> str | None:
        if self._signer is None:
            return None
        signature = self._signer.sign(shot.photo_id, shot.digest, self._expires)
        photo_id = shot.photo_id if _is_plain(shot.photo_id) else quote(shot.photo_id, safe="")
        return f"{self._start}&digest={shot.digest}&signature={signature}&photo_id={photo_id}"

    def picture(self, shot: Shot) -> Picture:
        return {"photo_id": shot.photo_id, "url": self.url(shot), "credit": shot.credit}
