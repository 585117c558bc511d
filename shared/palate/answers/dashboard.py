"""Answers of the dashboard's routes."""

from typing_extensions import TypedDict

from palate.answers import Answer
from palate.answers.criteria import ItemExpectations
from palate.answers.photos import Flaw, Picture, Subject


class GroupView(TypedDict):
    """`size` is null, and there are no photos, for a group that waits for more people."""

    group: str
    label: str
    size: int | None
    photos: list[Picture]


class Contrast(TypedDict):
    """The photos and the subject that each side really favours more than the other does."""

    likers: list[Picture]
    dislikers: list[Picture]
    likers_favour: Subject | None
    dislikers_favour: Subject | None
    text: str


class SubjectShare(TypedDict):
    """`difference` is `share` − `peer_share`, or 0 unless that is real."""

    subject: Subject
    label: str
    photos: int
    share: float
    peer_share: float | None
    difference: float


class Overview(Answer):
    """`findings` puts the real differences among `subjects` in words; `missing`, what to add.

    Where there are peers but no findings, `why_no_findings` tells too few photos from like shares.
    """

    name: str | None
    city: str | None
    photo_count: int
    takes_uploads: bool
    cover: Picture | None
    cover_is_pinned: bool
    gallery: list[Picture]
    groups: list[GroupView]
    audiences: list[GroupView]
    contrast: Contrast | None
    subjects: list[SubjectShare]
    peers_are: str | None
    findings: list[str]
    why_no_findings: str | None
    missing: list[str]


class AlbumPage(TypedDict):
    total: int
    photos: list[Picture]


class FreshLinks(TypedDict):
    """By photo id. One that has been removed is left out."""

    urls: dict[str, str]


class Placing(TypedDict):
    """Among the photos of the group's list and the tried one. Unless `is_fit`, it is not listed."""

    group: str
    label: str
    rank: int
    out_of: int
    is_fit: bool


class Trial(Answer):
    """`text` says what the photo shows, and why diners would not see it unless it `is_fit`.

    `out_of` counts the photos fit to show and the tried one, once if it `is_in_album` already.
    """

    subject: Subject | None
    appeal: float | None
    flaw: Flaw | None
    is_fit: bool
    is_in_album: bool
    text: str
    out_of: int
    placings: list[Placing]


class Expected(TypedDict):
    """`expectations` is null with no ratings or no criteria model, or where `service_down`."""

    expectations: ItemExpectations | None
    service_down: bool


class Photographed(TypedDict):
    """`overview` is null where the photos service does not know the item.

    `reported` has the ids of the page's photos that wait for staff to look at them.
    """

    overview: Overview | None
    reported: list[str]
    takes_trials: bool
