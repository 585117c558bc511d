"""For an owner: where an item stands against what diners expect."""

import numpy as np

from palate import limits
from palate.answers.criteria import CriterionGap, ItemExpectations
from palate.arrays import Floats
from palate.database.connection import Database
from palate.errors import NotFound
from palate_criteria.models.utility import DEFAULT_UTILITY
from palate_criteria.serving.live import LiveCriteria
from palate_criteria.storage import read_ratings

_DINERS = 300
_PEERS = 2_000
# With fewer, the comparison would describe one particular rival.
_FEWEST_PEERS = 3
# The improvement tried for each criterion, as a share of the scale: half a point on 1–5.
_STEP = 0.125


def item_expectations(live: LiveCriteria, database: Database, item_id: str) -> ItemExpectations:
    """Judged by the item's own diners. With too few of them, only counts of zero are given."""
    catalogue, scale = live.catalogue, live.schema.scale
    item, unknown = catalogue.find([item_id])
    if unknown:
        raise NotFound(f"there is no item {item_id!r}")
    with database.read() as connection:
        raters = sorted(rating.user_id for rating in read_ratings(connection, "item", [item_id]))
    span = scale.high - scale.low
    answer = ItemExpectations(
        model_version=live.manifest.version,
        method=DEFAULT_UTILITY,
        item_id=item_id,
        name=catalogue.items[item_id].name,
        ratings=0,
        diners=0,
        peers=0,
        scale=(scale.low, scale.high),
        step=_STEP * span,
        criteria=[],
        best_improvement=None,
    )
    if len(raters) < limits.SMALLEST_GROUP:
        return answer

    diners = [live.visitor(user_id).diner for user_id in raters[:: 1 + len(raters) // _DINERS]]
    well_rated = catalogue.model.interest.counts[0] >= limits.SMALLEST_GROUP
    peers = np.flatnonzero(catalogue.in_city(catalogue.items[item_id].city) & well_rated)
    peers = peers[peers != item[0]][:: 1 + len(peers) // _PEERS]
    if len(peers) < _FEWEST_PEERS:
        peers = peers[:0]
    compared = np.concatenate([item, peers]).astype(np.int32)
    width = len(live.schema.criteria)
    steps = (_STEP * np.eye(1 + width)).astype(np.float32)
    predicted: Floats = np.zeros((len(compared), width))
    gains: Floats = np.zeros(width)
    for diner in diners:
        ratings = catalogue.model.predict(diner, compared)
        # Row 0 raises only the overall rating, which utility ignores.
        utilities = diner.outlook.appraise((ratings[0] + steps).clip(0, 1))[0]
        predicted += ratings[:, 1:] / len(diners)
        gains += (utilities[1:] - utilities[0]) / len(diners)
    expected = np.mean([diner.outlook.expectation for diner in diners], axis=0, dtype=float)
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
        for at, name in enumerate(live.schema.criteria)
    ]
    answer["ratings"], answer["diners"], answer["peers"] = len(raters), len(diners), len(peers)
    if gains.max() > 0:
        answer["best_improvement"] = live.schema.criteria[int(gains.argmax())]
    return answer
