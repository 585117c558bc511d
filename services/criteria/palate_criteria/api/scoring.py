"""Routes that score and rank."""

from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import Query, Request
from pydantic import BeforeValidator, Field

from palate.answers.criteria import (
    Expectations,
    ItemExpectations,
    Predictions,
    Recommendations,
    Utilities,
)
from palate.web.access import EVERYONE, READERS, caller
from palate.web.fields import FewCriteria, Id, Limit, ListedIds, Number, ScoredIds, Strict, Text
from palate.web.routes import v1_router
from palate_criteria.api.context import context_of, index_of
from palate_criteria.dashboard.expectations import item_expectations
from palate_criteria.models.methods import DEFAULT_METHOD, METHODS
from palate_criteria.models.utility import DEFAULT_UTILITY, UtilityMethod
from palate_criteria.serving import answers
from palate_criteria.serving.filters import Filters

# A `+` typed into a query arrives as a space.
_Plus = BeforeValidator(lambda method: "pem+" if method == "pem " else method)
if TYPE_CHECKING:
    RankingMethod = str
else:
    RankingMethod = Literal[*METHODS]
Stated = Annotated[dict[Text, Number], FewCriteria]


class PredictionsBody(Strict):
    user_id: Id
    item_ids: ScoredIds
    method: Literal["mf"] = "mf"


class UtilitiesBody(Strict):
    user_id: Id
    item_ids: ScoredIds
    expectations: Stated | None = None
    method: UtilityMethod = DEFAULT_UTILITY


class RecommendationsQuery(Strict):
    user_id: Id
    limit: Limit = 10
    city: Text | None = None
    method: Annotated[RankingMethod, _Plus] = DEFAULT_METHOD


class RecommendationsBody(RecommendationsQuery):
    item_ids: ScoredIds | None = None
    exclude: ListedIds = Field(default_factory=list)
    expectations: Stated | None = None


class ExpectationsQuery(Strict):
    user_id: Id
    method: Annotated[UtilityMethod, _Plus] = DEFAULT_UTILITY


busiest, readers, everyone = v1_router(READERS), v1_router(READERS), v1_router(EVERYONE)


@busiest.get("/recommendations")
async def recommend(
    request: Request, query: Annotated[RecommendationsQuery, Query()]
) -> Recommendations:
    """The best items that the user has not rated, booked or visited."""
    filters = Filters(city=query.city)
    return answers.recommendations(
        index_of(request), query.user_id, query.limit, query.method, filters
    )


@busiest.post("/recommendations")
async def recommend_among(request: Request, body: RecommendationsBody) -> Recommendations:
    """The same, with candidates, exclusions or stated expectations."""
    filters = Filters(body.city, body.item_ids, body.exclude)
    return answers.recommendations(
        index_of(request), body.user_id, body.limit, body.method, filters, body.expectations
    )


@readers.post("/predictions")
async def predict(request: Request, body: PredictionsBody) -> Predictions:
    """Predicted overall and criterion ratings, in the order asked."""
    return answers.predictions(index_of(request), body.user_id, body.item_ids)


@readers.post("/utilities")
async def utilities(request: Request, body: UtilitiesBody) -> Utilities:
    """The items by utility, best first."""
    return answers.utilities(
        index_of(request), body.user_id, body.item_ids, body.expectations, body.method
    )


@readers.get("/expectations")
async def expectations(
    request: Request, query: Annotated[ExpectationsQuery, Query()]
) -> Expectations:
    """What the user expects of each criterion, and their cluster's penalties."""
    return answers.expectations(index_of(request), query.user_id, query.method)


@everyone.get("/item-expectations")
async def compare_item(request: Request, item_id: Id) -> ItemExpectations:
    """One item against its diners' expectations and against other items."""
    key, context = caller(request), context_of(request)
    key.check_item(item_id)
    return await context.computing.run(
        item_expectations, index_of(request), context.home.database, item_id, key.is_owner
    )
