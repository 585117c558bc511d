"""An owner's answers. Each draws on the photos that are not low-rated, and holds no user id."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from palate.answers.criteria import ItemExpectations
from palate.answers.dashboard import Contrast, GroupView, Overview, Placing, Trial
from palate.answers.photos import Group, GroupRanking, Picture
from palate.arrays import Floats
from palate.errors import Forbidden
from palate.limits import SMALLEST_GROUP
from palate_photos.dashboard.cohorts import AUDIENCES, authors_of_copies, cohorts
from palate_photos.models.heads import Method
from palate_photos.serving.albums import Album
from palate_photos.serving.answers import by_phi
from palate_photos.serving.cover import cover_of
from palate_photos.serving.fitness import FIT_TO_SHOW, Eligibility
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.links import Links
from palate_photos.serving.selection import Selection

# With a choice of methods, two answers could differ by the few whom ELVis has not seen.
_METHOD: Method = "taste"
_TIED_WITHIN = 1e-5
_SHOWN = 12
_GALLERY, _GALLERY_CANDIDATES = 4, 200
_CONTRASTED = 3
_LABELS = {
    "everyone": "Everyone in town",
    "photographers": "Your photographers",
    "likers": "Guests who liked you",
    "dislikers": "Guests who did not",
}


def _label(group: str) -> str:
    return _LABELS.get(group) or group.replace("-", " ").title()


def overview(index: PhotoIndex, links: Links, album: Album, shown: int = _SHOWN) -> Overview:
    groups = cohorts(index, album)
    means = {group: cohort.means(index, album) for group, cohort in groups.items()}

    def pictures(places: list[int]) -> list[Picture]:
        return [links.picture(album.photos[at]) for at in places]

    def best(values: Floats, limit: int, skip_duplicates: bool) -> list[int]:
        return Selection(limit, skip_duplicates, Eligibility(skip_low_rated=True)).pick(
            index, album, values
        )

    def view(group: str) -> GroupView:
        if group not in groups:
            return GroupView(group=group, label=_label(group), size=None, photos=[])
        photos = pictures(best(means[group], shown, skip_duplicates=False))
        return GroupView(group=group, label=_label(group), size=len(groups[group]), photos=photos)

    def standing_out(lead: Floats) -> list[Picture]:
        lead = lead - lead[album.well_rated].mean()
        return pictures(
            [at for at in best(lead, _CONTRASTED, skip_duplicates=True) if lead[at] > 0]
        )

    cover, gallery, contrast = None, [], None
    if (at := cover_of(index, album)) is not None:
        cover = links.picture(album.photos[at])
    if "everyone" in groups and len(album.fit):
        varied = Selection(_GALLERY_CANDIDATES, skip_duplicates=True, eligibility=FIT_TO_SHOW)
        candidates = varied.pick(index, album, means["everyone"])
        picks = _gallery(groups["everyone"].matches(index, album, candidates))
        gallery = pictures([candidates[at] for at in picks])
    if "likers" in groups and "dislikers" in groups and len(album.well_rated):
        lead = means["likers"] - means["dislikers"]
        contrast = Contrast(likers=standing_out(lead), dislikers=standing_out(-lead))
    return Overview(
        model_version=index.manifest.version,
        method=_METHOD,
        name=album.item.get("name"),
        city=album.item.get("city"),
        photo_count=len(album.well_rated),
        takes_uploads=index.schema.space.has_images,
        cover=cover,
        gallery=gallery,
        groups=[view(group) for group in _LABELS],
        audiences=[view(group) for group in AUDIENCES if group in groups],
        contrast=contrast,
    )


def _gallery(matches: Floats) -> list[int]:
    """Greedily, the columns of (users, photos) that most raise each user's best match."""
    best, picked = np.zeros((len(matches), 1)), list[int]()
    for _ in range(min(_GALLERY, matches.shape[1])):
        totals = np.maximum(matches, best).sum(0)
        totals[picked] = -1
        picked.append(int(totals.argmax()))
        best = np.maximum(best, matches[:, picked[-1:]])
    return picked


def owners_ranking(
    index: PhotoIndex, links: Links, album: Album, group: Group, selection: Selection
) -> GroupRanking:
    cohort = cohorts(index, album).get(group)
    if cohort is None:
        raise Forbidden(f"this group waits for more people; they join {SMALLEST_GROUP} at a time")
    phi = cohort.means(index, album) * len(cohort)
    selection = selection._replace(eligibility=selection.eligibility._replace(skip_low_rated=True))
    return by_phi(index, links, album, phi, len(cohort), selection, _METHOD)


def trial(index: PhotoIndex, album: Album, features: Floats) -> Trial:
    vectors = index.towers.embed(features, index.item_rows.get(album.item_id))
    authors, placings = authors_of_copies(index, features), []
    for group, cohort in cohorts(index, album).items():
        rivals = cohort.means(index, album)[album.well_rated]
        ahead = rivals > cohort.trial_mean(index, vectors, authors) * (1 + _TIED_WITHIN)
        placings.append(Placing(group=group, label=_label(group), rank=1 + int(ahead.sum())))
    return Trial(
        model_version=index.manifest.version,
        method=_METHOD,
        out_of=len(album.well_rated) + 1,
        placings=placings,
    )


def export_rows(
    photos: Overview | None, expectations: ItemExpectations | None
) -> Iterator[list[Any]]:
    name = (photos and photos["name"]) or (expectations and expectations["name"])
    yield ["restaurant", "topic", "people", "rank", "photo_id", "credit", "predicted", "expected"]
    if photos:
        lists = [
            (v["label"], v["size"], v["photos"]) for v in photos["groups"] + photos["audiences"]
        ]
        for label, size, pictures in [("Gallery", None, photos["gallery"]), *lists]:
            for rank, picture in enumerate(pictures, 1):
                yield [name, label, size, rank, picture["photo_id"], picture["credit"], None, None]
    if expectations:
        for gap in expectations["criteria"]:
            figures = round(gap["predicted"], 2), round(gap["expected"], 2)
            yield [name, gap["criterion"], expectations["ratings"], None, None, None, *figures]
