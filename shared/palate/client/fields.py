"""What the client's methods take."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NotRequired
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


class NewEvent(TypedDict):
    user_id: Id
    item_id: Id
    type: EventType
    date: NotRequired[datetime | str | None]
    event_id: NotRequired[Id | None]
    answer_id: NotRequired[str | None]
    photo_id: NotRequired[Id | None]


def as_sent(event: NewEvent) -> NewEvent:
    """With a date as text, and with an id, so that a retry does not count twice."""
    sent, date = event.copy(), event.get("date")
    if isinstance(date, datetime):
        sent["date"] = date.isoformat()
    if date is None and event.get("event_id") is None:
        sent["event_id"] = uuid4().hex
    return sent


class ItemFields(ItemDetails):
    item_id: Id
