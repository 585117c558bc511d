"""What the client's methods take."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NotRequired
from uuid import uuid4

from typing_extensions import TypedDict

from palate.answers.criteria import EventType
from palate.answers.items import ItemDetails

Id = str | int
Ids = Sequence[Id]


class NewRating(TypedDict):
    user_id: Id
    item_id: Id
    overall: float
    criteria: NotRequired[Mapping[str, float | None]]
    date: NotRequired[datetime | str | None]


class NewEvent(TypedDict):
    user_id: Id
    item_id: Id
    type: EventType
    date: NotRequired[datetime | str | None]
    event_id: NotRequired[Id | None]
    answer_id: NotRequired[str | None]
    photo_id: NotRequired[Id | None]
    at: NotRequired[datetime | str | None]


def with_text_date(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row with each datetime as ISO text."""
    return {
        name: own.isoformat() if isinstance(own, datetime) else own for name, own in row.items()
    }


def as_sent(event: NewEvent) -> dict[str, Any]:
    """With an id, so that a retry does not count twice."""
    sent = with_text_date(event)
    if event.get("date") is None and event.get("event_id") is None:
        sent["event_id"] = uuid4().hex
    return sent


class HistoryEntry(TypedDict):
    item_id: Id
    overall: NotRequired[float | None]


class Near(TypedDict):
    latitude: float
    longitude: float
    km: NotRequired[float | None]


class Filter(TypedDict, total=False):
    tags: list[str]
    exclude_tags: list[str]
    max_price: float | str | None
    near: Near | None
    open: bool


class ItemFields(ItemDetails):
    item_id: Id
