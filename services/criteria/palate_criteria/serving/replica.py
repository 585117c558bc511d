"""The criteria service's replica, which runs each scoring path once before it serves."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from palate.errors import BadInput
from palate.home import Home
from palate.replica.replica import Replica
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.ratings import Ratings
from palate_criteria.methods import METHODS
from palate_criteria.online.fold_in import fold_in
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.serving import lists
from palate_criteria.serving.filters import Filters
from palate_criteria.storage import codec
from palate_criteria.utility.formula import UTILITY_METHODS


@dataclass
class _Visit:
    item_id: str
    overall: float | None


def criteria_replica(home: Home) -> Replica[CriteriaIndex]:
    return Replica(home, "criteria", CriteriaIndex.load, _warm, codec.FORMAT)


def _warm(index: CriteriaIndex) -> None:
    """Compile every scoring path, for one row and for two, since numba compiles each layout."""
    model, catalogue = index.published, index.catalogue
    for count in (1, 2):
        items = np.zeros(count, np.int32)
        values = model.predict(model.cold_start_user(), items)
        rows = Feedback.of_ratings(Ratings(items, items, values, 1, len(catalogue.ids), 0))
        for method in UTILITY_METHODS:
            fold_in(model, rows, method).utility_params.utility(values)
    model.user_state(0)
    # An item of its own, since all the others may be hidden or deleted.
    probe = "\0"
    index = index.with_catalogue(catalogue.with_details({probe: {"tags": ["any"]}}))
    history = [_Visit(probe, index.schema.scale.high)]
    for filters in (Filters(include_rated=True), Filters(item_ids=[probe], include_rated=True)):
        request = lists.ListRequest(filters=filters)
        lists.similar(index, probe, None, request)
        lists.for_users(index, ["", probe], "mean", request)
        for name in METHODS:
            with suppress(BadInput):
                lists.for_history(index, history, request._replace(method=name))
