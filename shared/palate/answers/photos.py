"""Answers of the photos service."""

from typing import Literal

from typing_extensions import TypedDict

from palate.answers import Answer, Basis, Quotable, UserAnswer

Group = Literal["everyone", "photographers", "likers", "dislikers"]
Subject = Literal["food", "drink", "inside", "outside", "menu", "people", "other"]
# `document` is a receipt or a screenshot.
Flaw = Literal["dark", "blown_out", "blurred", "blank", "document"]


class Scores(Answer):
    probabilities: list[float]
    bases: list[Basis]


class Picture(TypedDict):
    """`subject` and `appeal` are null for a vector, and until a training has had its teacher."""

    photo_id: str
    url: str | None
    credit: str | None
    subject: Subject | None
    appeal: float | None
    flaw: Flaw | None


class RankedPhoto(Picture):
    probability: float


class Ranking(UserAnswer):
    photos: list[RankedPhoto]


class ExplainingPhoto(RankedPhoto):
    resembles: str | None


class Explanation(TypedDict):
    item_id: str
    photo: ExplainingPhoto | None


class Explanations(Quotable):
    items: list[Explanation]
    unknown_items: list[str]


class GroupPhoto(Picture):
    phi: float
    mean: float


class GroupRanking(Answer):
    group_size: int
    unknown_users: list[str]
    photos: list[GroupPhoto]


class Uploaded(TypedDict):
    photo_id: str


class StoredPhoto(Picture):
    """A hidden photo has no `url`."""

    item_id: str
    review_id: str | None
    rating: float | None
    date: str | None
    hidden: bool


class HiddenPhotos(TypedDict):
    photos: list[StoredPhoto]


class Report(StoredPhoto):
    reason: str | None
    reported_at: str


class Reports(TypedDict):
    """Oldest first."""

    reports: list[Report]


class UserPhotos(TypedDict):
    """Newest first."""

    user_id: str
    photos: list[StoredPhoto]
