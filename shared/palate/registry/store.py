"""The object store for models and images: a folder or S3."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from palate.errors import BadInput, NotFound, Unavailable

_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=0.2), timedelta(seconds=2)
_CREATE_TRIES = 6


def image_key(digest: str) -> str:
    return f"images/{digest[:2]}/{digest}.jpg"


def s3_store(location: str) -> S3Store:
    return S3Store.from_url(
        location,
        # Plain HTTP is used only where AWS_ENDPOINT_URL asks for it.
        client_options={
            "allow_http": True,
            "connect_timeout": "3s",
            "read_timeout": "30s",
            "timeout": "300s",
        },
        retry_config={
            "max_retries": 5,
            "retry_timeout": timedelta(seconds=10),
            "backoff": {"init_backoff": _FIRST_PAUSE, "max_backoff": _LONGEST_PAUSE, "base": 3},
        },
    )


class Store:
    def __init__(self, location: str) -> None:
        self.folder: Path | None = None
        self._objects: LocalStore | S3Store
        url = urlsplit(location)
        with _translated(location):
            if url.scheme == "s3":
                self._objects = s3_store(location)
            elif url.scheme == "file" or "://" not in location:
                self.folder = Path(url2pathname(url.path) if url.scheme == "file" else location)
                self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                self._objects = LocalStore(self.folder, automatic_cleanup=False)
            else:
                raise BadInput("PALATE_STORE_URL must be s3://BUCKET/PREFIX or a folder")

    def put(self, key: str, content: bytes | Path) -> None:
        with _translated(key):
            self._objects.put(key, content)
            self._flush(key)

    def create(self, key: str, content: bytes) -> bool:
        """Write `key` only if it is absent, and say whether this call did."""
        with _translated(key):
            for tried in range(_CREATE_TRIES):
                with suppress(AlreadyExistsError):
                    self._objects.put(key, content, mode="create")
                    self._flush(key)
                    return True
                # Amazon also answers 409 to two puts at once, of which both may then fail.
                with suppress(FileNotFoundError):
                    self._objects.head(key)
                    return False
                time.sleep(_FIRST_PAUSE.total_seconds() * 2**tried)
        raise Unavailable(f"the store is unavailable: it keeps refusing to create {key}")

    def get(self, key: str) -> bytes:
        with _translated(key):
            return bytes(self._objects.get(key).bytes())

    def download(self, key: str, target: Path) -> None:
        def chunks() -> Iterator[bytes]:
            with _translated(key):
                yield from self._objects.get(key)

        try:
            with target.open("wb") as file:
                file.writelines(chunks())
        except OSError as error:
            raise Unavailable(
                f"the disk is unavailable: {target.parent}: {error.strerror}"
            ) from error

    def keys(self, prefix: str, after: str | None = None) -> dict[str, datetime]:
        """The keys under `prefix`, in order, with the time that each was written."""
        with _translated(prefix):
            listing = self._objects.list(prefix, offset=after).collect()
        return dict(sorted((entry["path"], entry["last_modified"]) for entry in listing))

    def delete(self, key: str) -> None:
        with suppress(NotFound), _translated(key):
            self._objects.delete(key)

    def _flush(self, key: str) -> None:
        """Sync a local file and its folder to disk, which obstore does not do."""
        if self.folder:
            for path in (self.folder / key, (self.folder / key).parent):
                descriptor = os.open(path, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


@contextmanager
def _translated(key: str) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if isinstance(error, FileNotFoundError) and "NoSuchBucket" not in str(error):
            raise NotFound(f"{key} is not in the store") from error
        raise Unavailable(f"the store is unavailable: {cause_of(error)}") from error


def cause_of(error: Exception) -> str:
    """A short cause for a store error: its first line, with S3's error code if it has one."""
    code = re.search(r"<Code>(\w+)</Code>", str(error))
    line = str(error).partition("\n")[0].partition("<?xml")[0].strip()
    return f"{code[1]} ({line})" if code else line
