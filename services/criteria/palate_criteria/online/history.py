"""A logged-out visitor, whose history comes with the request and is stored nowhere."""

import math
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.online.fold_in import fold_in
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.online.item_updates import deltas_by
from palate_criteria.ranking.user import UserState
from palate_criteria.utility.formula import UtilityMethod


class Visited(Protocol):
    """One entry of a visitor's history: a rating, or a visit if `overall` is None."""

    item_id: str
    overall: float | None


def with_history(
    index: CriteriaIndex, history: Sequence[Visited], method: UtilityMethod
) -> tuple[CriteriaIndex, UserState, list[str]]:
    """The index and the user as they would be with these rows stored, and the unknown items."""
    catalogue, model, scale = index.catalogue, index.published, index.schema.scale
    overall: dict[int, float] = {}
    unknown = []
    for at, entry in enumerate(history):
        if entry.overall is not None:
            scale.check(entry.overall, f"body.history.{at}.overall")
        item = catalogue.number(entry.item_id)
        if item is None:
            unknown.append(entry.item_id)
        elif entry.overall is not None or item not in overall:
            overall[item] = math.nan if entry.overall is None else entry.overall
    if not overall:
        return index, model.cold_start_user(method), unknown
    rows = _rows(index, overall)
    catalogue = catalogue.with_deltas(rows.items, deltas_by(model, rows))
    return index.with_catalogue(catalogue), fold_in(model, rows, method), unknown


def _rows(index: CriteriaIndex, overall: dict[int, float]) -> Feedback:
    """A visitor's feedback in item id order, from each item's rating, or NaN for a visit."""
    trained, count = index.published.history, len(overall)
    items = sorted(overall, key=index.catalogue.ids.__getitem__)
    stars = np.full((count, 1 + len(index.schema.criteria)), np.nan, np.float32)
    stars[:, 0] = [overall[item] for item in items]
    kinds = [Kind.VISIT if math.isnan(overall[item]) else Kind.RATING for item in items]
    return Feedback(
        users=np.zeros(count, np.int32),
        items=np.array(items, np.int32),
        values=index.schema.scale.to_unit(stars),
        user_count=1,
        item_count=len(index.catalogue.ids),
        liked_from=index.schema.scale.to_unit(index.schema.scale.liked_from),
        kinds=np.array(kinds, np.int8),
        dates=np.full(count, time.time()),
        target_from=trained.target_from,
        poor_up_to=trained.poor_up_to,
    )
