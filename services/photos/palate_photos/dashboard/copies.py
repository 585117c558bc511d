"""Recognising a tried picture among the stored photos, even if saved again or made smaller."""

import io
from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image

from palate.arrays import Floats
from palate.errors import Unavailable
from palate.registry.store import Store
from palate_photos.models.simhash import are_near
from palate_photos.serving.albums import Album
from palate_photos.serving.index import PhotoIndex
from palate_photos.storage.contents import read_images
from palate_photos.vision.extractor import Extracted

# Cosines in `taste`. A full-sized copy has over 0.8, and a thumbnail 0.6 or more.
_LEAST_LIKENESS, _SURE_LIKENESS = 0.5, 0.8
# Two uploads of one picture are this close in their likeness to a third.
_TIED_WITHIN = 0.03
_COMPARED_PHOTOS, _COMPARED_WIDTH = 3, 160
# A root mean square, of 255. Saving again makes under 5, and a slight crop or a blur over 14.
_SAME_PIXELS = 6


def authors_of_copies(index: PhotoIndex, features: Floats) -> set[str]:
    """The users who may have posted this picture, of any item. A trial must not show their group.

    They are the authors of the photo most like it in `taste`, and of any sure copy. Taking all that
    merely resemble it would leave out the very users who like such a picture, and so rank it last.
    """
    stored, taste = index.towers.signatures, index.towers.models["taste"]
    signature = index.towers.simhash.signatures(features[None])
    # A copy is near, but so are many photos of a like subject.
    is_near = are_near(stored.take(np.arange(stored.count)), signature)
    if not is_near.any():
        return set()

    @cache
    def as_photo_of(item_id: str) -> Floats:
        return _taste_vector(index, features, item_id)

    likeness = [
        (float(taste.photos[photo.row] @ as_photo_of(photo.item_id)), photo.user_id)
        for photo in index.photos.values()
        if is_near[photo.row]
    ]
    nearest = max((cosine for cosine, _ in likeness), default=0)
    least = np.clip(nearest - _TIED_WITHIN, _LEAST_LIKENESS, _SURE_LIKENESS)
    return {user_id for cosine, user_id in likeness if cosine >= least}


def place_in_album(index: PhotoIndex, store: Store, album: Album, tried: Extracted) -> int | None:
    """The place of the same picture among the photos that the owner sees, judged by its pixels."""
    vectors = index.towers.models["taste"].photos.take(album.rows)[album.well_rated]
    likeness = vectors @ _taste_vector(index, tried.vector, album.item_id)
    nearest = np.argsort(-likeness, kind="stable")[:_COMPARED_PHOTOS]
    places: list[int] = album.well_rated[nearest[likeness[nearest] >= _LEAST_LIKENESS]].tolist()
    with suppress(Unavailable):  # without the store, it is ranked as a new picture
        for at in places:
            for image in read_images(store, [album.photos[at].digest]).values():
                if tried.web_image and _are_same(image, tried.web_image):
                    return at
    return None


def _taste_vector(index: PhotoIndex, features: Floats, item_id: str) -> Floats:
    return np.asarray(index.towers.embed(features, index.item_rows.get(item_id))["taste"][0])


def _are_same(*web_images: bytes) -> bool:
    images = [Image.open(io.BytesIO(content), formats=["JPEG"]) for content in web_images]
    # At half the size or less, where the noise of JPEG has averaged out.
    width = max(1, min(_COMPARED_WIDTH, *(image.width // 2 for image in images)))
    size = width, max(1, width * images[0].height // images[0].width)
    first, second = (
        np.asarray(image.resize(size, Image.Resampling.LANCZOS), float) for image in images
    )
    return bool(np.sqrt(((first - second) ** 2).mean()) <= _SAME_PIXELS)
