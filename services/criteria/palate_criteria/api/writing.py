"""Routes that write, read back and delete."""

from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import Body, Query, Request
from pydantic import Field

from palate import limits
from palate.answers.criteria import EventCounts, EventType, RatingCounts, UserFeedback
from palate.errors import BadInput
from palate.web.auth.access import WRITERS
from palate.web.fields import FewCriteria, Id, Number, Strict, Text, TextId, UserId, example
from palate.web.routes import v1_router
from palate_criteria.api.context import context_of
from palate_criteria.storage.ratings import delete_ratings
from palate_criteria.storage.users import feedback_of


class Pair(Strict):
    user_id: Id
    item_id: Id


class RatingFields(Pair):
    overall: Number
    criteria: Annotated[dict[Text, Number | None], FewCriteria] = Field(default_factory=dict)
    date: datetime | None = None


class RatingsBody(Strict):
    model_config = example(
        ratings=[
            {"user_id": "example", "item_id": "place-1", "overall": 5, "criteria": {"food": 5}}
        ]
    )
    ratings: list[RatingFields] = Field(max_length=limits.WRITTEN_ROWS, fail_fast=True)


class PairsBody(Strict):
    ratings: list[Pair] = Field(max_length=limits.WRITTEN_ROWS, fail_fast=True)


class EventFields(Pair):
    type: EventType
    date: datetime | None = None
    event_id: Id | None = None
    answer_id: Id | None = None
    photo_id: Id | None = None
    at: datetime | None = None


class EventsBody(Strict):
    model_config = example(events=[{"user_id": "example", "item_id": "place-2", "type": "book"}])
    events: list[EventFields] = Field(max_length=limits.WRITTEN_ROWS, fail_fast=True)


_EXAMPLE_PAIR = {"user_id": "example", "item_id": "place-1"}

busiest, writers = v1_router(WRITERS), v1_router(WRITERS)


@busiest.put("/ratings")
async def write_ratings(request: Request, body: RatingsBody) -> RatingCounts:
    """Store ratings. Each replaces that user's whole rating of the item, unless it is older."""
    return await context_of(request).write_ratings(request, body.ratings)


@busiest.post("/events")
async def write_events(request: Request, body: EventsBody) -> EventCounts:
    """Store views, clicks, saves, bookings and visits. With an `event_id`, a retry is safe."""
    return await context_of(request).write_events(request, body.events)


@writers.get("/users")
async def read_user(request: Request, user_id: UserId) -> UserFeedback:
    """All of a user's ratings and events."""
    context = context_of(request)
    return await context.waiting.run(feedback_of, context.home.database, user_id)


@writers.delete("/ratings", status_code=204)
async def remove_ratings(
    request: Request,
    user_id: Annotated[TextId | None, Query()] = None,
    item_id: Annotated[TextId | None, Query()] = None,
    body: Annotated[PairsBody | Pair | None, Body(examples=[_EXAMPLE_PAIR])] = None,
) -> None:
    """Delete one rating, named in the query or the body, or a list of them."""
    if (user_id is None) != (item_id is None) or not (body or user_id):
        raise BadInput("give user_id and item_id in the query, or ratings in the body")
    listed = body.ratings if isinstance(body, PairsBody) else [body] if body else []
    pairs = {(pair.user_id, pair.item_id) for pair in listed}
    if user_id and item_id:
        pairs.add((user_id, item_id))
    await context_of(request).write(request, partial(delete_ratings, pairs=pairs))
