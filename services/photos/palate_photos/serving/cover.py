"""An item's cover: the one photo for everybody."""

import numpy as np

from palate.arrays import Floats
from palate.limits import SMALLEST_GROUP
from palate_photos.serving.albums import Album
from palate_photos.serving.fitness import FIT_TO_SHOW, Eligibility
from palate_photos.serving.groups import panel
from palate_photos.serving.index import EVERYWHERE, PhotoIndex


def cover_scores(index: PhotoIndex, album: Album) -> Floats:
    """Each photo's score as a cover, (photos,): φ over the city's panel, times appeal.

    Owners see it, so a panel of only a few users is never used.
    """
    members = panel(index, album.city, "taste")
    if len(members) < SMALLEST_GROUP:
        members = panel(index, EVERYWHERE, "taste")
    phi = members.phi(index, album) if len(members) >= SMALLEST_GROUP else 1
    return np.asarray(phi * np.array([photo.labels.assumed_appeal for photo in album.photos]))


def pinned_cover(album: Album) -> int | None:
    """The place of the owner's pinned photo, or None if there is none or it is low-rated."""
    return next((at for at in album.well_rated.tolist() if album.photos[at].pinned), None)


def cover_of(index: PhotoIndex, album: Album, eligibility: Eligibility = FIT_TO_SHOW) -> int | None:
    """The cover's place in the album, or None where no photo is eligible."""

    def choose() -> int | None:
        pinned = pinned_cover(album)
        if pinned is not None and eligibility.subject in (
            None,
            album.photos[pinned].labels.subject,
        ):
            return pinned
        places = album.eligible(eligibility)
        return int(places[cover_scores(index, album)[places].argmax()]) if len(places) else None

    state = album.item_id, album.revision, album.displeased
    key = "cover", state, index.trained_revision, eligibility
    return index.cache(key, choose)
