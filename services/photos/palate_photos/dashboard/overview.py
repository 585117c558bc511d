"""An owner's answers. Each draws on the photos that are not low-rated, and holds no user id."""

from collections.abc import Iterable

import numpy as np

from palate.answers.dashboard import AlbumPage, GroupView, Overview
from palate.answers.photos import Group, GroupRanking, Picture
from palate.arrays import Floats
from palate.errors import Forbidden
from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.cohorts import METHOD, cohorts
from palate_photos.dashboard.contrast import contrast
from palate_photos.dashboard.subjects import missing_photos, subject_shares
from palate_photos.dashboard.wording import GROUP_LABELS, audience_name, group_label
from palate_photos.models.labels import RESTAURANT_SUBJECTS
from palate_photos.serving.albums import Album
from palate_photos.serving.answers import by_phi
from palate_photos.serving.cover import cover_of, cover_scores, pinned_cover
from palate_photos.serving.fitness import FIT_TO_SHOW, Eligibility
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.links import Links
from palate_photos.serving.selection import Selection

_SHOWN = 12
_GALLERY, _GALLERY_CANDIDATES = 4, 200
_AUDIENCES_SUBJECTS = {audience_name(subject): subject for subject in RESTAURANT_SUBJECTS}


def overview(index: PhotoIndex, links: Links, album: Album) -> Overview:
    groups = cohorts(index, album)
    means = {group: cohort.means(index, album) for group, cohort in groups.items()}

    def pictures(places: Iterable[int]) -> list[Picture]:
        return [links.picture(album.photos[at]) for at in places]

    def view(group: str) -> GroupView:
        label = group_label(group)
        if group not in groups:
            return GroupView(group=group, label=label, size=None, photos=[])
        best = Selection(_SHOWN, eligibility=listed_for(group)).pick(index, album, means[group])
        return GroupView(group=group, label=label, size=len(groups[group]), photos=pictures(best))

    cover, gallery, sides = cover_of(index, album), [], None
    if "everyone" in groups and len(album.fit):
        varied = Selection(_GALLERY_CANDIDATES, skip_duplicates=True, eligibility=FIT_TO_SHOW)
        candidates = varied.pick(index, album, means["everyone"])
        picks = _gallery(np.nan_to_num(groups["everyone"].matches(index, album, candidates)))
        gallery = pictures(candidates[at] for at in picks)
    if "likers" in groups and "dislikers" in groups:
        sides = contrast(index, links, album, groups["likers"], groups["dislikers"])
    shares = subject_shares(index, album)
    return Overview(
        model_version=index.manifest.version,
        method=METHOD,
        name=album.item.get("name"),
        city=album.item.get("city"),
        photo_count=len(album.well_rated),
        takes_uploads=index.schema.space.has_images,
        cover=None if cover is None else links.picture(album.photos[cover]),
        cover_is_pinned=pinned_cover(album) is not None,
        gallery=gallery,
        groups=[view(group) for group in GROUP_LABELS],
        audiences=[view(group) for group in groups if group not in GROUP_LABELS],
        contrast=sides,
        subjects=shares.subjects,
        peers_are=shares.peers_are,
        findings=shares.findings,
        why_no_findings=shares.why_no_findings,
        missing=missing_photos(album, groups),
    )


def listed_for(group: str) -> Eligibility:
    """Which photos a group's list holds. An audience's has only those of its subject."""
    return FIT_TO_SHOW._replace(subject=_AUDIENCES_SUBJECTS.get(group))


def _gallery(matches: Floats) -> list[int]:
    """Greedily pick the columns of (users, photos) that most raise each user's best match."""
    best, picked = np.zeros((len(matches), 1)), list[int]()
    for _ in range(min(_GALLERY, matches.shape[1])):
        totals = np.maximum(matches, best).sum(0)
        totals[picked] = -1
        picked.append(int(totals.argmax()))
        best = np.maximum(best, matches[:, picked[-1:]])
    return picked


def album_page(index: PhotoIndex, links: Links, album: Album, offset: int, limit: int) -> AlbumPage:
    """One page of the photos that an owner may see: fit ones first, then by cover score."""
    places = album.well_rated
    is_fit, scores = np.isin(places, album.fit), cover_scores(index, album)[places]
    page = places[np.lexsort((-scores, ~is_fit))][offset : offset + limit]
    photos = [links.picture(album.photos[at]) for at in page.tolist()]
    return AlbumPage(total=len(places), photos=photos)


def owners_ranking(
    index: PhotoIndex, links: Links, album: Album, group: Group, selection: Selection
) -> GroupRanking:
    cohort = cohorts(index, album).get(group)
    if cohort is None:
        raise Forbidden(f"this group waits for more people; they join {SMALLEST_GROUP} at a time")
    phi = cohort.means(index, album) * len(cohort)
    selection = selection._replace(eligibility=selection.eligibility._replace(skip_low_rated=True))
    return by_phi(index, links, album, phi, len(cohort), selection, METHOD)
