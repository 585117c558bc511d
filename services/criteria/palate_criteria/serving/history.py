"""A logged-out visitor, whose history comes with the request and is stored nowhere."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from palate_criteria.models.recommender import UserState
from palate_criteria.models.utility import UtilityMethod
from palate_criteria.serving.changed_users import changed_users, shifts_of
from palate_criteria.serving.index import CriteriaIndex
from palate_criteria.storage.events import Event
from palate_criteria.storage.ratings import Rating

_VISITOR = "visitor"


class Visited(Protocol):
    """With no rating, it is a visit."""

    item_id: str
    overall: float | None


def with_history(
    index: CriteriaIndex, history: Sequence[Visited], method: UtilityMethod
) -> tuple[CriteriaIndex, UserState, list[str]]:
    """The index and the user as they would be with these rows stored, and the unknown items."""
    catalogue, now = index.catalogue, time.time()
    ratings, visits, unknown = {}, [], []
    for at, entry in enumerate(history):
        if entry.overall is not None:
            scores = index.schema.encode(entry.overall, {}, f"body.history.{at}")
        if catalogue.number(entry.item_id) is None:
            unknown.append(entry.item_id)
        elif entry.overall is None:
            visits.append(Event(_VISITOR, entry.item_id, "visit", now))
        else:
            ratings[entry.item_id] = Rating(_VISITOR, entry.item_id, scores, now)
    if not (ratings or visits):
        return index, index.model.cold_start_user(method), unknown
    visitor = changed_users(ratings.values(), visits, index.schema, catalogue, 0)[_VISITOR]
    catalogue = catalogue.with_shifts(*shifts_of(catalogue, [visitor]))
    user = index.model.fold_in(visitor.rows, method)._replace(items=visitor.items_in(catalogue))
    return replace(index, catalogue=catalogue), user, unknown
