"""For an owner: where an item stands against what its diners expect, and against its peers."""

from bisect import bisect_left

import numpy as np

from palate.answers.criteria import CriterionGap, ItemExpectations, Standing
from palate.arrays import Floats, even_sample
from palate.database.connection import Database
from palate.errors import NotFound
from palate.limits import SMALLEST_GROUP
from palate.peers import FEWEST_PEERS
from palate_criteria.dashboard.advice import advise, label_of, no_advice
from palate_criteria.dashboard.diagnosis import LEAST_DIFFERENCE, Mean, overall_slopes, trend
from palate_criteria.dashboard.evidence import Evidence, gather
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.utility.formula import DEFAULT_UTILITY

# The improvement behind `utility_gain`, as a share of the scale: half a point on 1–5.
_STEP = 0.125
_UTILITY_JUDGES = 50
_SLOPE_RATINGS = 50_000
# A twentieth of a point on 1–5. A new model moves the figures a little with any one rating.
_OWNERS_GRAIN = 1 / 80
_DECIMALS, _SHARE_DECIMALS = 6, 2
_OWNERS_DECIMALS, _OWNERS_UTILITY_DECIMALS = 2, 3
_OVERALL = 0


def item_expectations(
    index: CriteriaIndex, database: Database, item_id: str, owner: bool
) -> ItemExpectations:
    """An item's figures and advice. With under five ratings, it has only counts of zero."""
    catalogue, scale = index.catalogue, index.schema.scale
    _, unknown = catalogue.find([item_id])
    if unknown:
        raise NotFound(f"there is no item {item_id!r}")
    with database.read() as connection:
        evidence = gather(index, connection, item_id, owner)
    answer = ItemExpectations(
        model_version=index.manifest.version,
        method=DEFAULT_UTILITY,
        item_id=item_id,
        name=catalogue.items[item_id].get("name"),
        ratings=0,
        diners=0,
        peers=0,
        peers_are=None,
        scale=(scale.low, scale.high),
        step=_STEP * (scale.high - scale.low),
        overall=None,
        criteria=[],
        unrated=index.schema.criteria,
        best_improvement=None,
        advice=no_advice("Too few ratings to say. To protect your diners, we wait for five."),
    )
    if evidence.total < SMALLEST_GROUP:
        return answer

    figures = _Figures(index, evidence, _OWNERS_GRAIN if owner else 0)
    is_rated = (~np.isnan(evidence.values[:, 1:])).sum(0) >= SMALLEST_GROUP
    rated: list[int] = np.flatnonzero(is_rated).tolist()
    answer["ratings"], answer["diners"] = evidence.total, len(evidence.user_ids)
    answer["peers"] = len(evidence.of_peers)
    answer["peers_are"] = evidence.peers_are if answer["peers"] else None
    answer["overall"] = overall = figures.standing(_OVERALL)
    answer["criteria"] = [figures.criterion(at) for at in rated]
    answer["unrated"] = [index.schema.criteria[at] for at in np.flatnonzero(~is_rated)]
    ratings = evidence.values[:, 1:][:, rated]
    expected, slopes = np.array(list(map(evidence.expectation, rated))), _slopes(index)[rated]
    answer["advice"] = advise(overall, answer["criteria"], ratings, expected, slopes, scale)
    answer["best_improvement"] = answer["advice"]["criterion"]
    return answer


def _slopes(index: CriteriaIndex) -> Floats:
    values = index.published.history.values
    sample = values[even_sample(len(values), _SLOPE_RATINGS)]
    return index.cache("slopes", lambda: overall_slopes(sample, len(index.schema.criteria)))


class _Figures:
    """Builds an item's figures on the data's own scale, in steps of `grain` unless that is 0."""

    def __init__(self, index: CriteriaIndex, evidence: Evidence, grain: float) -> None:
        self._index, self._evidence, self._grain = index, evidence, grain
        self._scale = index.schema.scale
        # An owner's figures are just as the page shows them, so that they add up there.
        self._decimals = _OWNERS_DECIMALS if grain else _DECIMALS

    def standing(self, column: int) -> Standing:
        values, peers = self._evidence.values[:, column], self._evidence.of_peers[:, column]
        mean, change = Mean.of(values), trend(values, self._evidence.dates)
        standing = Standing(
            predicted=self._rating(mean.value),
            margin=self._points(mean.margin),
            ratings=mean.size,
            trend=None if change is None else self._points(change),
            peer_rating=None,
            ahead_of=None,
        )
        peers = peers[~np.isnan(peers)]
        if len(peers) >= FEWEST_PEERS:
            ordered = np.sort(peers).tolist()
            behind = bisect_left(ordered, standing["predicted"], key=self._rating)
            standing["peer_rating"] = self._rating(float(np.median(peers)))
            standing["ahead_of"] = round(behind / len(peers), _SHARE_DECIMALS)
        return standing

    def criterion(self, at: int) -> CriterionGap:
        standing, expected = self.standing(1 + at), self._rating(self._evidence.expectation(at))
        lead = round(standing["predicted"] - expected, _DECIMALS)
        # Judged on the figures as shown, so that an owner can check it.
        is_real = abs(lead) > standing["margin"] and abs(lead) >= self._points(LEAST_DIFFERENCE)
        peer_rating = standing["peer_rating"]
        return {
            "criterion": self._index.schema.criteria[at],
            "label": label_of(self._index.schema.criteria[at]),
            **standing,
            "expected": expected,
            "gap": lead if is_real else 0.0,
            "peer_gap": None if peer_rating is None else round(peer_rating - expected, _DECIMALS),
            "utility_gain": self._utility_gain(at),
        }

    def _utility_gain(self, at: int) -> float:
        """Sampled diners' mean utility gain from a step up in `at`, with the rest as expected."""
        user_ids = self._evidence.user_ids
        own = self._rounded(Mean.of(self._evidence.values[:, 1 + at]).value)
        gains = []
        for user_id in user_ids[even_sample(len(user_ids), _UTILITY_JUDGES)]:
            params = self._index.published_user(user_id).utility_params
            ratings = np.tile(np.insert(params.expectation, _OVERALL, 0), (2, 1))
            ratings[:, 1 + at] = own, min(own + _STEP, 1)
            before, after = params.utility(ratings)
            gains.append(after - before)
        return round(float(np.mean(gains)), _OWNERS_UTILITY_DECIMALS if self._grain else _DECIMALS)

    def _rounded(self, unit: float) -> float:
        return round(unit / self._grain) * self._grain if self._grain else unit

    def _points(self, unit: float) -> float:
        return round(self._rounded(unit) * (self._scale.high - self._scale.low), self._decimals)

    def _rating(self, unit: float) -> float:
        return round(self._scale.from_unit(self._rounded(unit)), self._decimals)
