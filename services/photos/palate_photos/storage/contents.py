"""Feature vectors and web images, stored once for each distinct content."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

import numpy as np
from sqlalchemy import Connection, delete, select

from palate.arrays import Floats
from palate.database.bulk import batched, delete_in, select_in, upsert
from palate.database.connection import Lock, Write
from palate.errors import NotFound, Unavailable
from palate.home import Home
from palate.registry.store import Store, image_key
from palate_photos.storage.tables import addresses, features, photos, teacher_scores, trash
from palate_photos.vision.extractor import Extracted
from palate_photos.vision.images import narrowed
from palate_photos.vision.space import FeatureSpace

_STORE_CALLS = 8
_SWEPT_AT_ONCE = 100


def digest_of(space: FeatureSpace, content: bytes) -> str:
    return hashlib.sha256(f"{space.backbone}/{space.precision}/".encode() + content).hexdigest()[
        :32
    ]


def stored_digests(connection: Connection, digests: Iterable[str]) -> set[str]:
    rows = select_in(connection, select(features.c.digest), features.c.digest, digests)
    return {digest for (digest,) in rows}


def read_vectors(
    connection: Connection, digests: Iterable[str] | None
) -> Iterator[tuple[str, Floats]]:
    for digest, vector in select_in(connection, select(features), features.c.digest, digests):
        yield digest, np.frombuffer(vector, "<f4")


def read_image(store: Store, digest: str, width: int | None = None) -> bytes:
    """The web image, at most `width` pixels wide."""
    content = store.get(image_key(digest))
    return narrowed(content, width) if width else content


def read_images(store: Store, digests: Iterable[str]) -> dict[str, bytes]:
    """The web images by digest, leaving out any that were deleted meanwhile."""
    images = {}
    for digest in digests:
        with suppress(NotFound):
            images[digest] = read_image(store, digest)
    return images


def read_backbone(store: Store, space: FeatureSpace) -> bytes:
    try:
        return store.get(space.graph_key)
    except NotFound as error:
        raise Unavailable("the backbone is missing from the store") from error


@contextmanager
def images_stored(home: Home, contents: Mapping[str, Extracted]) -> Iterator[None]:
    """Store new images, and keep `sweep` off them while the block commits `store_vectors`."""
    with home.database.sharing(Lock.IMAGES):
        with home.database.read() as connection:
            new = contents.keys() - stored_digests(connection, contents)
        images = {
            image_key(digest): image for digest in new if (image := contents[digest].web_image)
        }
        with ThreadPoolExecutor(_STORE_CALLS) as pool:
            list(pool.map(home.store.put, images, images.values()))
        yield


def store_vectors(write: Write, contents: Mapping[str, Extracted]) -> None:
    rows = (
        {"digest": digest, "vector": content.vector.astype("<f4").tobytes()}
        for digest, content in contents.items()
    )
    upsert(write.connection, features, rows, overwrite=False)


def discard_unused(write: Write, digests: Iterable[str]) -> int:
    unused = set(digests)
    used = select_in(write.connection, select(photos.c.digest), photos.c.digest, sorted(unused))
    unused -= {digest for (digest,) in used}
    for table in (features, teacher_scores, addresses):
        delete_in(write.connection, delete(table), table.c.digest, unused)
    upsert(write.connection, trash, ({"digest": digest} for digest in unused))
    return len(unused)


def sweep(home: Home) -> None:
    """Remove discarded images from the store. Safe to stop and to repeat."""
    with home.database.read() as connection:
        discarded = connection.execute(select(trash.c.digest)).scalars().all()
    for digests in batched(discarded, _SWEPT_AT_ONCE):
        with home.database.alone(Lock.IMAGES) as idle:
            if not idle:  # an image may be arriving again; the next sweep will know
                return
            with home.database.read() as connection:
                unused = set(digests) - stored_digests(connection, digests)
            with ThreadPoolExecutor(_STORE_CALLS) as pool:
                list(pool.map(home.store.delete, map(image_key, unused)))
            with home.database.write("photos") as write:
                # One that was in use just now may have been discarded again since.
                settled = unused | stored_digests(write.connection, digests)
                delete_in(write.connection, delete(trash), trash.c.digest, settled)


def prune_contents(home: Home) -> int | None:
    """Remove what a stopped import or upload stored for photos that never arrived.

    Returns how many contents went, or None if an import is running, whose photos may yet arrive.
    """
    in_store = {PurePosixPath(key).stem for key in home.store.keys("images")}
    count = None
    with home.database.alone(Lock.IMPORTS) as idle:
        if idle:
            with home.database.write("photos") as write:
                cached = set(write.connection.execute(select(features.c.digest)).scalars())
                count = discard_unused(write, in_store | cached)
    sweep(home)
    return count
