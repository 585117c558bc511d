"""Routes that predict ratings and compare them with expectations."""

from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Request

from palate.answers.criteria import Expectations, ItemExpectations, Predictions, Utilities
from palate.web.auth.access import EVERYONE, READERS, caller
from palate.web.fields import Id, ItemId, ScoredIds, Strict, UserId, example
from palate.web.routes import v1_router
from palate_criteria.api.context import computed, context_of, index_of
from palate_criteria.api.fields import Plus, PreferenceFields
from palate_criteria.dashboard.expectations import item_expectations
from palate_criteria.serving import answers
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod

_QUICK_ITEMS = 500


class PredictionsBody(Strict):
    model_config = example(user_id="diner-1", item_ids=["place-1", "place-2"])
    user_id: Id
    item_ids: ScoredIds
    method: Literal["mf"] = "mf"


class UtilitiesBody(PreferenceFields):
    model_config = example(user_id="diner-1", item_ids=["place-1", "place-2"], weights={"food": 3})
    user_id: Id
    item_ids: ScoredIds
    method: UtilityMethod = DEFAULT_UTILITY


class ExpectationsQuery(Strict):
    user_id: UserId
    method: Annotated[UtilityMethod, Plus] = DEFAULT_UTILITY


readers, everyone = v1_router(READERS), v1_router(EVERYONE)


@readers.post("/predictions")
async def predict(request: Request, body: PredictionsBody) -> Predictions:
    """Predicted overall and criterion ratings, in the order asked."""
    answer = partial(answers.predictions, index_of(request), body.user_id, body.item_ids)
    return await computed(request, answer, len(body.item_ids) <= _QUICK_ITEMS)


@readers.post("/utilities")
async def utilities(request: Request, body: UtilitiesBody) -> Utilities:
    """The items by utility, best first."""
    asked = body.user_id, body.item_ids, body.preferences, body.method
    answer = partial(answers.utilities, index_of(request), *asked)
    return await computed(request, answer, len(body.item_ids) <= _QUICK_ITEMS)


@readers.get("/expectations")
async def expectations(
    request: Request, query: Annotated[ExpectationsQuery, Query()]
) -> Expectations:
    """What the user expects of each criterion, and their cluster's penalties."""
    return answers.expectations(index_of(request), query.user_id, query.method)


@everyone.get("/item-expectations")
async def compare_item(request: Request, item_id: ItemId) -> ItemExpectations:
    """One item against its diners' expectations and against other items."""
    key, context = caller(request), context_of(request)
    key.check_item(item_id)
    return await context.computing.run(
        item_expectations, index_of(request), context.home.database, item_id, key.is_owner
    )
