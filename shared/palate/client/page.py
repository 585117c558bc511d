"""A frontend's page: recommendations, each with its criteria and explaining photo."""

from dataclasses import replace
from typing import TypedDict

from palate.answers import Basis
from palate.answers.criteria import Recommendation, Recommendations
from palate.answers.photos import ExplainingPhoto, Explanations
from palate.client import calls
from palate.client.transport import Call
from palate.errors import ServiceError


class PageItem(Recommendation):
    photo: ExplainingPhoto | None


class Page(TypedDict):
    """Where the photos service failed, `photos_error` says why and every `photo` is None."""

    basis: Basis
    expectations: dict[str, float]
    items: list[PageItem]
    photos_available: bool
    photos_error: str | None


def photos_call(
    user_id: calls.Id, listed: Recommendations, skip_low_rated: bool, timeout: float
) -> Call[Explanations]:
    item_ids = [item["item_id"] for item in listed["items"]]
    call = calls.explanations(user_id, item_ids, skip_low_rated=skip_low_rated)
    return replace(call, options={**call.options, "timeout": timeout})


def join(listed: Recommendations, explained: Explanations | ServiceError) -> Page:
    found = [] if isinstance(explained, ServiceError) else explained["items"]
    photos = {item["item_id"]: item["photo"] for item in found}
    return {
        "basis": listed["basis"],
        "expectations": listed["expectations"],
        "items": [{**item, "photo": photos.get(item["item_id"])} for item in listed["items"]],
        "photos_available": not isinstance(explained, ServiceError),
        "photos_error": str(explained) if isinstance(explained, ServiceError) else None,
    }
