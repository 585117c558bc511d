"""A frontend's page: recommendations, each with its criteria and explaining photo."""

from typing import TypedDict

from palate.answers import ANSWER_IDS_JOINED_BY, Basis
from palate.answers.criteria import LeftOut, Recommendation, Recommendations
from palate.answers.photos import ExplainingPhoto, Explanations
from palate.errors import ServiceError


class PageItem(Recommendation):
    photo: ExplainingPhoto | None


class Page(TypedDict):
    """Where the photos service failed, `photos_error` says why and every `photo` is None.

    `answer_id` stands for both services' answers.
    """

    basis: Basis
    answer_id: str
    expectations: dict[str, float]
    items: list[PageItem]
    total: int
    left_out: list[LeftOut]
    unknown_items: list[str]
    photos_available: bool
    photos_error: str | None


def join(listed: Recommendations, explained: Explanations | ServiceError) -> Page:
    answers = [] if isinstance(explained, ServiceError) else [explained]
    photos = {item["item_id"]: item["photo"] for answer in answers for item in answer["items"]}
    return {
        "basis": listed["basis"],
        "answer_id": ANSWER_IDS_JOINED_BY.join(
            [listed["answer_id"], *(own["answer_id"] for own in answers)]
        ),
        "expectations": listed["expectations"],
        "items": [{**item, "photo": photos.get(item["item_id"])} for item in listed["items"]],
        "total": listed["total"],
        "left_out": listed["left_out"],
        "unknown_items": listed["unknown_items"],
        "photos_available": not isinstance(explained, ServiceError),
        "photos_error": str(explained) if isinstance(explained, ServiceError) else None,
    }
