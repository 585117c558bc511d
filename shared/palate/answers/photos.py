"""Answers of the photos service."""

from typing import Literal

from typing_extensions import TypedDict

from palate.answers import Answer, Basis, UserAnswer

Group = Literal["everyone", "photographers", "likers", "dislikers"]


class Scores(Answer):
    probabilities: list[float]
    bases: list[Basis]


class Picture(TypedDict):
    photo_id: str
    url: str | None
    credit: str | None


class RankedPhoto(Picture):
    probability: float


class Ranking(UserAnswer):
    photos: list[RankedPhoto]


class ExplainingPhoto(RankedPhoto):
    resembles: str | None


class Explanation(TypedDict):
    item_id: str
    photo: ExplainingPhoto | None


class Explanations(UserAnswer):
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
    item_id: str
    review_id: str | None
    rating: float | None
    date: str | None


class UserPhotos(TypedDict):
    """Newest first."""

    user_id: str
    photos: list[StoredPhoto]
