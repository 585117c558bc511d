"""Routes that give a ranked list."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

from fastapi import Query, Request
from pydantic import Field, model_validator

from palate import limits
from palate.answers.criteria import Recommendations, Strategy
from palate.details import Price, Tags
from palate.web.auth.access import READERS
from palate.web.fields import (
    EXAMPLE_USER,
    Id,
    ItemId,
    Latitude,
    Limit,
    ListedIds,
    Longitude,
    Number,
    Offset,
    ScoredIds,
    Strict,
    Text,
    TextId,
    UserId,
    example,
)
from palate.web.routes import v1_router
from palate_criteria.api.context import computed, context_of, index_of
from palate_criteria.api.fields import MealTime, Plus, PreferenceFields
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.serving import lists
from palate_criteria.serving.filters import Filters, Near
from palate_criteria.serving.lists import ListRequest

if TYPE_CHECKING:
    RankingMethod = str
else:
    RankingMethod = Literal[*METHODS]

# A list with more pairs of a user and a candidate, and excluded ids, leaves the event loop.
_QUICK_PAIRS = 1_600
_QUICK_CARDS = 100
_PAIRS_A_SCHEDULE = 5


class NearFields(Strict):
    latitude: Latitude
    longitude: Longitude
    km: Annotated[Number, Field(ge=0)] | None = None


class FilterFields(Strict):
    tags: Tags | None = None
    exclude_tags: Tags | None = None
    max_price: Price | None = None
    near: NearFields | None = None
    open: bool = False

    def added_to(self, filters: Filters) -> Filters:
        return filters._replace(
            tags=self.tags or (),
            exclude_tags=self.exclude_tags or (),
            max_price=self.max_price,
            near=Near(**self.near.model_dump()) if self.near else None,
            open=self.open,
        )


class Paged(Strict):
    limit: Limit = 10
    offset: Offset = 0
    city: Text | None = None
    include_rated: bool = False
    variety: Annotated[float, Field(ge=0, le=1)] | None = None
    at: MealTime | None = None

    def asked(self, method: str | None = None) -> ListRequest:
        page = self.limit, self.offset, method or DEFAULT_METHOD, self.filters()
        return ListRequest(*page, variety=self.variety, at=self.at)

    def filters(self) -> Filters:
        return Filters(self.city, include_rated=self.include_rated)


class Filtered(Paged):
    item_ids: ScoredIds | None = None
    exclude: ListedIds = Field(default_factory=list)
    filter: FilterFields | None = None

    def filters(self) -> Filters:
        filters = Filters(self.city, self.item_ids, self.exclude, include_rated=self.include_rated)
        return self.filter.added_to(filters) if self.filter else filters


class RecommendationsQuery(Paged):
    user_id: UserId
    method: Annotated[RankingMethod, Plus] | None = None


class HistoryEntry(Strict):
    item_id: Id
    overall: Number | None = None


_History = Annotated[list[HistoryEntry], Field(max_length=limits.HISTORY, fail_fast=True)]
_Party = Annotated[list[Id], Field(min_length=1, max_length=limits.PARTY, fail_fast=True)]


class RecommendationsBody(Filtered, PreferenceFields):
    """Give one of `user_id`, `history` and `user_ids`, or none for a stranger's list."""

    model_config = example(user_id="diner-1", limit=3, filter={"max_price": 3})
    user_id: Id | None = None
    history: _History | None = None
    user_ids: _Party | None = None
    strategy: Strategy = "mean"
    method: Annotated[RankingMethod, Plus] | None = None

    @model_validator(mode="after")
    def _says_for_whom(self) -> Self:
        if [self.user_id, self.history, self.user_ids].count(None) < 2:
            raise ValueError("give only one of user_id, history and user_ids")
        return self


class SimilarQuery(Paged):
    item_id: ItemId
    user_id: Annotated[TextId | None, EXAMPLE_USER] = None
    method: Literal["similar"] = "similar"


class SimilarBody(Filtered):
    model_config = example(item_id="place-1", user_id="diner-1", limit=3, filter={"max_price": 3})
    item_id: Id
    user_id: Id | None = None
    method: Literal["similar"] = "similar"


busiest = v1_router(READERS)


def _assigned(request: Request, user_id: str, asked: ListRequest) -> ListRequest:
    experiment = context_of(request).experiment
    # A training or a rollback can bring a model that lacks one of its methods.
    if not (experiment and lists.can_serve(index_of(request), experiment.methods)):
        return asked
    own = experiment.assign(user_id)
    return asked._replace(method=own.method, answer_id=own.answer_id)


async def _run(
    request: Request,
    answer: Callable[[ListRequest], Recommendations],
    asked: ListRequest,
    users: int = 1,
) -> Recommendations:
    scored = lists.items_scored(index_of(request), asked)
    work = scored * users + len(asked.filters.exclude)
    if asked.filters.open or asked.at:  # the first for an hour asks the parser of each schedule
        work += _PAIRS_A_SCHEDULE * len(index_of(request).settled.schedules)
    is_small = work <= _QUICK_PAIRS and min(asked.limit, scored) <= _QUICK_CARDS
    return await computed(request, partial(answer, asked), is_small)


@busiest.get("/recommendations")
async def recommend(
    request: Request, query: Annotated[RecommendationsQuery, Query()]
) -> Recommendations:
    """The best items that the user has not rated, booked or visited, each with its reasons."""
    answer = partial(lists.for_user, index_of(request), query.user_id)
    asked = query.asked(query.method)
    return await _run(
        request,
        answer,
        asked if query.method else _assigned(request, query.user_id, asked),
    )


@busiest.post("/recommendations")
async def search(request: Request, body: RecommendationsBody) -> Recommendations:
    """The same, with filters and wishes; for a user, a logged-out visitor or a party."""
    index, asked = (
        index_of(request),
        body.asked(body.method)._replace(preferences=body.preferences),
    )
    if body.user_id:
        answer = partial(lists.for_user, index, body.user_id)
        # Not every method follows stated preferences, so such a request is in no experiment.
        if not (body.method or body.weights or body.expectations):
            asked = _assigned(request, body.user_id, asked)
    elif body.user_ids:
        answer = partial(lists.for_users, index, body.user_ids, body.strategy)
    else:
        answer = partial(lists.for_history, index, body.history or [])
    return await _run(request, answer, asked, len(body.user_ids or ()) or 1)


@busiest.get("/similar")
async def similar(request: Request, query: Annotated[SimilarQuery, Query()]) -> Recommendations:
    """Places like this one. With `user_id`, those that suit the user and are new to them."""
    answer = partial(lists.similar, index_of(request), query.item_id, query.user_id)
    return await _run(request, answer, query.asked())


@busiest.post("/similar")
async def search_similar(request: Request, body: SimilarBody) -> Recommendations:
    """The same, with filters."""
    answer = partial(lists.similar, index_of(request), body.item_id, body.user_id)
    return await _run(request, answer, body.asked())
