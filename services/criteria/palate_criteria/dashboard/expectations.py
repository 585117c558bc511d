"""For an owner: where an item stands against what diners expect."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from palate import limits
from palate.answers.criteria import CriterionGap, ItemExpectations
from palate.arrays import Floats, Ints, even_sample
from palate.database.connection import Database
from palate.errors import NotFound
from palate_criteria.models.item_totals import Total
from palate_criteria.models.recommender import UserState
from palate_criteria.models.utility import DEFAULT_UTILITY
from palate_criteria.serving.index import CriteriaIndex
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.storage.withholding import shown_scores

_DINERS = 300
_PEERS = 2_000
# With fewer, the comparison would describe one particular rival.
_FEWEST_PEERS = 3
# The improvement tried for each criterion, as a share of the scale: half a point on 1–5.
_STEP = 0.125
# A twentieth of a point on 1–5.
_OWNERS_GRAIN = 1 / 80
_OWNERS_GAIN_DIGITS = 3


class _Raters(NamedTuple):
    """How many rated an item, those who judge it, and their predictions: (states, heads)."""

    total: int
    states: list[UserState]
    predicted: Floats


def _all_raters(index: CriteriaIndex, connection: Connection, item_id: str) -> _Raters:
    catalogue = index.catalogue
    user_ids = sorted(rating.user_id for rating in read_ratings(connection, "item", [item_id]))
    states = [index.resolve(user_id) for user_id in user_ids[even_sample(len(user_ids), _DINERS)]]
    item, _ = catalogue.find([item_id])
    predicted = [row for user_state in states for row in catalogue.model.predict(user_state, item)]
    return _Raters(len(user_ids), states, np.array(predicted))


def _shown_raters(index: CriteriaIndex, connection: Connection, item_id: str) -> _Raters:
    """For an owner. The item's trained terms would tell of ratings that are still withheld, so
    an average item's predictions are moved toward the ratings shown.
    """
    scores = shown_scores(connection, item_id)
    values = index.schema.decode(scores.values())
    states = [index.published_user(user) for user in compress(scores, ~np.isnan(values[:, 0]))]
    if not states:
        return _Raters(0, [], values[:0])
    model = index.model.with_item_rows(lambda rows: np.insert(rows, len(rows), 0, axis=0))
    average_item = np.array([index.catalogue.trained_count], np.int32)
    baseline = np.vstack([model.predict(user_state, average_item) for user_state in states])
    given = (~np.isnan(values)).sum(0)
    shift = np.nansum(values - baseline.mean(0), axis=0) / (given + model.mf.item_l2)
    shift[given < limits.SMALLEST_GROUP] = 0
    return _Raters(len(states), states, (baseline + shift).clip(0, 1).astype(np.float32))


def _peers(index: CriteriaIndex, item_id: str) -> Ints:
    """Trained items alone, since a newer one moves with each rating."""
    catalogue = index.catalogue
    local = catalogue.in_city(catalogue.items[item_id].get("city"))[: catalogue.trained_count]
    rating_counts = index.model.totals.table[:, Total.RATINGS]
    peers = np.flatnonzero(local & (rating_counts >= limits.SMALLEST_GROUP))
    peers = peers[peers != catalogue.trained_numbers.get(item_id)][even_sample(len(peers), _PEERS)]
    return np.asarray(peers if len(peers) >= _FEWEST_PEERS else [], np.int32)


def item_expectations(
    index: CriteriaIndex, database: Database, item_id: str, owner: bool
) -> ItemExpectations:
    """Judged by the item's own diners. With too few of them, only counts of zero are given."""
    catalogue, scale = index.catalogue, index.schema.scale
    _, unknown = catalogue.find([item_id])
    if unknown:
        raise NotFound(f"there is no item {item_id!r}")
    with database.read() as connection:
        raters = (_shown_raters if owner else _all_raters)(index, connection, item_id)
    span = scale.high - scale.low
    answer = ItemExpectations(
        model_version=index.manifest.version,
        method=DEFAULT_UTILITY,
        item_id=item_id,
        name=catalogue.items[item_id].get("name"),
        ratings=0,
        diners=0,
        peers=0,
        scale=(scale.low, scale.high),
        step=_STEP * span,
        criteria=[],
        best_improvement=None,
    )
    if raters.total < limits.SMALLEST_GROUP:
        return answer
    if not index.schema.criteria:
        answer["ratings"] = raters.total
        return answer

    states, peers = raters.states, _peers(index, item_id)
    width = len(index.schema.criteria)
    steps = (_STEP * np.eye(1 + width)).astype(np.float32)
    gains: Floats = np.zeros(width)
    for user_state, ratings in zip(states, raters.predicted, strict=True):
        # Row 0 raises only the overall rating, which utility ignores.
        utilities = user_state.utility_params.utility((ratings + steps).clip(0, 1))
        gains += (utilities[1:] - utilities[0]) / len(states)
    mean_bias = np.mean([user_state.bias for user_state in states], axis=0)
    mean_factors = np.mean([user_state.factors for user_state in states], axis=0)
    of_peers = index.model.mf.predict(mean_bias, mean_factors, peers)
    predicted = np.vstack([raters.predicted.mean(0, dtype=float), of_peers])[:, 1:]
    expected = np.mean(
        [user_state.utility_params.expectation for user_state in states], axis=0, dtype=float
    )
    best = int(gains.argmax()) if gains.max() > 0 else None
    if owner:  # a new model moves these a little with any one rating
        predicted, expected = (
            np.round(part / _OWNERS_GRAIN) * _OWNERS_GRAIN for part in (predicted, expected)
        )
        gains = gains.round(_OWNERS_GAIN_DIGITS)
    gaps = (predicted - expected) * span
    answer["criteria"] = [
        CriterionGap(
            criterion=name,
            predicted=scale.from_unit(float(predicted[0, at])),
            expected=scale.from_unit(float(expected[at])),
            gap=float(gaps[0, at]),
            peer_gap=float(np.median(gaps[1:, at])) if len(peers) else None,
            ahead_of=float((gaps[1:, at] < gaps[0, at]).mean()) if len(peers) else None,
            utility_gain=float(gains[at]),
        )
        for at, name in enumerate(index.schema.criteria)
    ]
    answer["ratings"], answer["diners"], answer["peers"] = raters.total, len(states), len(peers)
    if best is not None:
        answer["best_improvement"] = index.schema.criteria[best]
    return answer
