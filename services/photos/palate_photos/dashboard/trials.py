"""Trying a photo: what it shows, and where it would stand in each of the page's lists."""

import numpy as np

from palate.answers.dashboard import Placing, Trial
from palate.registry.store import Store
from palate_photos.dashboard.cohorts import METHOD, Cohort, cohorts
from palate_photos.dashboard.copies import authors_of_copies, place_in_album
from palate_photos.dashboard.overview import listed_for
from palate_photos.dashboard.wording import describe, group_label
from palate_photos.ingest.uploads import ProcessedUpload
from palate_photos.models.labels import Labels
from palate_photos.serving.albums import Album
from palate_photos.serving.fitness import FIT_TO_SHOW, Eligibility
from palate_photos.serving.index import PhotoIndex
from palate_photos.vision.extractor import Extracted

_TIED_WITHIN = 1e-5


def trial(index: PhotoIndex, store: Store, album: Album | None, upload: ProcessedUpload) -> Trial:
    """What an uploaded picture shows, and where it would rank for each group.

    A picture that the album already has counts as that photo, and is no rival to itself. `album` is
    the owner's view, or None for a restaurant that has never had a photo.
    """
    tried = upload.extracted
    place = place_in_album(index, store, album, tried) if album else None
    if album and place is not None:
        labels = album.photos[place].labels
    else:
        labels = index.towers.label(tried.vector, upload.scores)
    is_fit = _passes(FIT_TO_SHOW, album, place, labels) if album else FIT_TO_SHOW.admits(labels)
    return Trial(
        model_version=index.manifest.version,
        method=METHOD,
        subject=labels.subject,
        appeal=labels.appeal,
        flaw=labels.flaw,
        is_fit=is_fit,
        is_in_album=place is not None,
        text=describe(labels, is_outdone=FIT_TO_SHOW.admits(labels) and not is_fit),
        out_of=1 + (int((album.fit != place).sum()) if album else 0),
        placings=_placings(index, album, tried, place, labels) if album else [],
    )


def _placings(
    index: PhotoIndex, album: Album, tried: Extracted, place: int | None, labels: Labels
) -> list[Placing]:
    vectors = index.towers.embed(tried.vector, index.item_rows.get(album.item_id))
    authors = authors_of_copies(index, tried.vector) if place is None else set()

    def placing(group: str, cohort: Cohort) -> Placing:
        means, listed = cohort.means(index, album), album.eligible(listed_for(group))
        own = cohort.trial_mean(index, vectors, authors) if place is None else means[place]
        rivals = means[listed[listed != place]]
        return Placing(
            group=group,
            label=group_label(group),
            rank=1 + int((rivals > own * (1 + _TIED_WITHIN)).sum()),
            out_of=1 + len(rivals),
            is_fit=_passes(listed_for(group), album, place, labels),
        )

    return [placing(group, cohort) for group, cohort in cohorts(index, album).items()]


def _passes(eligibility: Eligibility, album: Album, place: int | None, labels: Labels) -> bool:
    """Whether the tried picture is among the album's eligible photos, or would be if added."""
    if place is not None:
        return place in album.eligible(eligibility)
    added, with_it = len(album.photos), [*(photo.labels for photo in album.photos), labels]
    return added in eligibility.narrow(np.append(album.well_rated, added).astype(int), with_it)
