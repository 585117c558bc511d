"""The criteria service's replica, which runs each scoring path once before it serves."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np

from palate.answers.items import ItemDetails
from palate.errors import BadInput
from palate.home import Home
from palate.replica.replica import Replica
from palate_criteria.components.ignored_views import Views
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.ratings import Ratings
from palate_criteria.methods import METHODS
from palate_criteria.online.fold_in import fold_in
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.fatigue import fatigue
from palate_criteria.serving import lists
from palate_criteria.serving.filters import Filters, Near
from palate_criteria.storage import codec
from palate_criteria.utility.formula import UTILITY_METHODS

# Items of its own, since all the others may be hidden or deleted.
_PROBES = {
    f"\0{north}": ItemDetails(
        tags=["any"], chain="any", latitude=north, longitude=1, time_zone="UTC"
    )
    for north in (1, 45)
}


@dataclass
class _Visit:
    item_id: str
    overall: float | None


def criteria_replica(home: Home) -> Replica[CriteriaIndex]:
    load = partial(CriteriaIndex.load, reach_km=home.settings.reach_km)
    return Replica(home, "criteria", load, _warm, codec.FORMAT)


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
    probe = next(iter(_PROBES))
    index = index.with_catalogue(catalogue.with_details(_PROBES))
    history = [_Visit(probe, index.schema.scale.high)]
    everything = Filters(include_rated=True)
    for request in (
        lists.ListRequest(filters=everything),
        lists.ListRequest(filters=everything._replace(item_ids=[probe])),
        lists.ListRequest(
            filters=Filters(near=Near(1, 1, None)), variety=1.0, at=datetime.now(UTC)
        ),
    ):
        lists.similar(index, probe, None, request)
        lists.for_users(index, ["", probe], "mean", request)
        for name in METHODS:
            with suppress(BadInput):
                lists.for_history(index, history, request._replace(method=name))
    # Only some users need it.
    seen = Views(items, np.zeros(len(items)))
    fatigue(model, model.cold_start_user()._replace(ignored=seen), items)
