"""What an item's photos show, against its peers', and what its town would like to see."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from palate.answers.dashboard import SubjectShare
from palate.arrays import Floats
from palate.peers import PeerIndex
from palate_photos.dashboard.cohorts import Cohort
from palate_photos.dashboard.wording import SUBJECT_WORDS, audience_name, fraction
from palate_photos.models.labels import RESTAURANT_SUBJECTS, SUBJECTS
from palate_photos.serving.albums import Album, IndexedPhoto
from palate_photos.serving.fitness import FIT_TO_SHOW
from palate_photos.serving.index import PhotoIndex

# In each tail, for each of the four subjects that are compared.
_RISK = 0.01
_LEAST_DIFFERENCE = 0.05
# Shares this far apart, or from fewer guests, are not called alike when the test finds nothing.
_PLAIN_DIFFERENCE, _FEWEST_GUESTS = 0.15, 10
_FEWEST_PEER_PHOTOS = 30
_SMALLEST_AUDIENCE = 0.075
_DECIMALS = 2


class Shares(NamedTuple):
    subjects: list[SubjectShare]
    peers_are: str | None
    findings: list[str]
    why_no_findings: str | None = None


def subject_shares(index: PhotoIndex, album: Album) -> Shares:
    photos = _sound(album)
    counts = _counts(photos)
    if not counts.any():
        return Shares([], None, [])
    usual, peers_are = _peers_shares(index, album)
    # One guest's many photos are not many opinions.
    by_guest = np.array(list(Counter(photo.user_id for photo in photos).values()))
    guests = round(len(photos) ** 2 / (by_guest**2).sum())
    subjects = []
    for at, subject in enumerate(SUBJECTS):
        share = round(float(counts[at] / counts.sum()), _DECIMALS)
        peer_share = None if usual is None else round(float(usual[at]), _DECIMALS)
        difference = 0.0
        if peer_share is not None and subject in RESTAURANT_SUBJECTS:
            difference = _real_difference(share, peer_share, guests)
        if counts[at] or (peer_share and subject in RESTAURANT_SUBJECTS):
            subjects.append(
                SubjectShare(
                    subject=subject,
                    label=SUBJECT_WORDS[subject].capitalize(),
                    photos=int(counts[at]),
                    share=share,
                    peer_share=peer_share,
                    difference=difference,
                )
            )
    if usual is None:
        return Shares(subjects, None, [])
    findings = [_finding(own, peers_are) for own in subjects if own["difference"]]
    reason = None if findings else _why_no_findings(subjects, guests, peers_are)
    return Shares(subjects, peers_are, findings, reason)


def missing_photos(album: Album, groups: Mapping[str, Cohort]) -> list[str]:
    """A sentence for each large audience that the item has no fit photo for, largest first."""
    lacking = []
    for subject in RESTAURANT_SUBJECTS:
        audience = groups.get(audience_name(subject))
        share = len(audience) / len(groups["everyone"]) if audience and "everyone" in groups else 0
        wanted = FIT_TO_SHOW._replace(subject=subject)
        if share >= _SMALLEST_AUDIENCE and not len(album.eligible(wanted)):
            has_spoilt = len(album.eligible(wanted._replace(skip_unfit=False)))
            lack = "none that is fit to show" if has_spoilt else "none"
            words = SUBJECT_WORDS[subject]
            lacking.append(
                (share, f"{fraction(share)} of your town favours {words}, and you have {lack}.")
            )
    return [text for _, text in sorted(lacking, reverse=True)]


def _sound(album: Album) -> list[IndexedPhoto]:
    well_rated = (album.photos[at] for at in album.well_rated.tolist())
    return [photo for photo in well_rated if not photo.labels.flaw]


def _counts(photos: Sequence[IndexedPhoto]) -> Floats:
    counts = Counter(photo.labels.subject for photo in photos)
    return np.array([counts[subject] for subject in SUBJECTS], float)


def _peers_shares(index: PhotoIndex, album: Album) -> tuple[Floats | None, str]:
    """Each subject's share of the peers' photos (None if too few), and who the peers are.

    Only trained photos count, so that a rival's new guest moves nothing.
    """

    def count_trained() -> dict[str, Floats]:
        position = index.manifest.position
        trained = {
            item_id: [photo for photo in _sound(other.owners_view) if photo.arrival <= position]
            for item_id, other in index.albums.items()
        }
        return {item_id: _counts(photos) for item_id, photos in trained.items() if photos}

    def index_peers() -> tuple[PeerIndex, Floats]:
        counts = index.cache(("subject counts", index.trained_revision), count_trained)
        visible = filter(None, map(index.visible, counts))
        peers = PeerIndex.of({other.item_id: other.item for other in visible})
        return peers, np.array([counts[name] for name in peers.item_ids]).reshape(-1, len(SUBJECTS))

    peers, counts = index.cache(
        ("peers", index.trained_revision, index.items_revision), index_peers
    )
    places, description = peers.peers_of(album.item_id, album.item)
    totals = counts[places].sum(0)
    return (totals / totals.sum() if totals.sum() >= _FEWEST_PEER_PHOTOS else None), description


def _real_difference(share: float, usual: float, guests: int) -> float:
    chance = np.clip(usual, _RISK, 1 - _RISK)
    fewest, most = bdtr(np.arange(guests + 1), guests, chance).searchsorted([_RISK, 1 - _RISK])
    is_real = (
        not fewest <= round(share * guests) <= most and abs(share - usual) >= _LEAST_DIFFERENCE
    )
    return round(share - usual, _DECIMALS) if is_real else 0.0


def _why_no_findings(subjects: Sequence[SubjectShare], guests: int, peers_are: str) -> str:
    compared = (own for own in subjects if own["subject"] in RESTAURANT_SUBJECTS)
    widest = max((abs(own["share"] - (own["peer_share"] or 0)) for own in compared), default=0)
    if guests < _FEWEST_GUESTS or widest >= _PLAIN_DIFFERENCE:
        return (
            "Too few guests have shared photos to tell whether yours really differ from those of "
            f"{peers_are}."
        )
    return f"Your guests photograph much the same things as guests of {peers_are}."


def _finding(own: SubjectShare, peers_are: str) -> str:
    how = "more" if own["difference"] > 0 else "less"
    return (
        f"Your guests photograph {SUBJECT_WORDS[own['subject']]} {how} often than guests of "
        f"{peers_are}: {own['share']:.0%} of photos, against {own['peer_share']:.0%}."
    )
