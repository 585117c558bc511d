"""Answers for one user."""

from collections.abc import Mapping, Sequence

import numpy as np

from palate.answers.criteria import (
    Expectations,
    Penalties,
    Predictions,
    Recommendation,
    Recommendations,
    Situation,
    Utilities,
    Utility,
)
from palate.arrays import Floats, Ints
from palate_criteria.models.recommender import RankingMethod
from palate_criteria.models.utility import DEFAULT_UTILITY, UTILITY_METHODS, UtilityMethod
from palate_criteria.serving.live import LiveCriteria, Visitor

Stated = Mapping[str, float] | None

_SITUATIONS: dict[float, Situation] = {1: "over", -1: "under", 0: "met"}


def predictions(live: LiveCriteria, user_id: str, item_ids: Sequence[str]) -> Predictions:
    catalogue, visitor = live.catalogue, live.visitor(user_id)
    items, unknown = catalogue.find(item_ids)
    rows = _on_scale(live, catalogue.model.predict(visitor.diner, items)).tolist()
    return {
        "model_version": live.manifest.version,
        "method": "mf",
        "basis": visitor.basis,
        "items": [
            {"item_id": catalogue.ids[item], "overall": row[0], "criteria": _named(live, row[1:])}
            for item, row in zip(items.tolist(), rows, strict=True)
        ],
        "unknown_items": unknown,
    }


def utilities(
    live: LiveCriteria, user_id: str, item_ids: Sequence[str], stated: Stated, method: UtilityMethod
) -> Utilities:
    catalogue, visitor = live.catalogue, _visitor(live, user_id, method, stated)
    items, unknown = catalogue.find(dict.fromkeys(item_ids))
    predicted = catalogue.model.predict(visitor.diner, items)
    appraisals = visitor.diner.outlook.appraise(predicted).T.tolist()
    results = [
        Utility(
            item_id=catalogue.ids[item],
            utility=utility,
            similarity=similarity,
            penalty=penalty,
            situation=_SITUATIONS[side],
            criteria=_named(live, row[1:]),
        )
        for item, row, (utility, similarity, penalty, side) in zip(
            items.tolist(), _on_scale(live, predicted).tolist(), appraisals, strict=True
        )
    ]
    return {
        "model_version": live.manifest.version,
        "method": method,
        "basis": visitor.basis,
        "expectations": _expected(live, visitor),
        "items": sorted(results, key=lambda result: (-result["utility"], result["item_id"])),
        "unknown_items": unknown,
    }


def recommendations(
    live: LiveCriteria,
    user_id: str,
    limit: int = 10,
    method: RankingMethod = "blend",
    city: str | None = None,
    item_ids: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    stated: Stated = None,
) -> Recommendations:
    catalogue = live.catalogue
    utility = method if method in UTILITY_METHODS else DEFAULT_UTILITY
    visitor = _visitor(live, user_id, utility, stated)
    allowed, size, unknown = catalogue.in_city(city), limit, list[str]()
    if item_ids is not None:
        candidates, unknown = catalogue.find(item_ids)
        allowed, size = allowed & (np.bincount(candidates, None, len(allowed)) > 0), len(candidates)
    if exclude or visitor.newer_rated:
        allowed = allowed.copy()
        allowed[catalogue.find([*exclude, *visitor.newer_rated])[0]] = False
    ranking = catalogue.model.rank(visitor.diner, allowed, size, method)
    best = _best_first(ranking.scores, ranking.items, catalogue.ids, limit)
    expected = _expected(live, visitor)
    results: list[Recommendation] = []
    for item, score, item_utility, row in zip(
        ranking.items[best].tolist(),
        ranking.scores[best].tolist(),
        ranking.appraisal[0, best].tolist(),
        _on_scale(live, ranking.predicted[best, 1:]).tolist(),
        strict=True,
    ):
        criteria, exceeds, misses = {}, [], []
        for (name, expectation), rating in zip(expected.items(), row, strict=True):
            criteria[name] = rating
            if rating > expectation:
                exceeds.append(name)
            elif rating < expectation:
                misses.append(name)
        item_id = catalogue.ids[item]
        results.append(
            {
                "item_id": item_id,
                "name": catalogue.items[item_id].name,
                "score": score,
                "utility": item_utility,
                "criteria": criteria,
                "exceeds": exceeds,
                "misses": misses,
            }
        )
    return {
        "model_version": live.manifest.version,
        "method": method,
        "basis": visitor.basis,
        "expectations": expected,
        "items": results,
        "unknown_items": unknown,
    }


def expectations(live: LiveCriteria, user_id: str, method: UtilityMethod) -> Expectations:
    visitor = live.visitor(user_id, method)
    outlook = visitor.diner.outlook
    over, under = outlook.penalties[:2].tolist()
    excess, shortfall = (outlook.penalties[2:].reshape(2, -1) / len(outlook.expectation)).tolist()
    return {
        "model_version": live.manifest.version,
        "method": method,
        "basis": visitor.basis,
        "expectations": _expected(live, visitor),
        "cluster": outlook.cluster,
        "penalties": {"over": over, "under": under},
        "criterion_penalties": {
            name: Penalties(over=above, under=0 - below)
            for name, above, below in zip(live.schema.criteria, excess, shortfall, strict=True)
        },
    }


def _visitor(live: LiveCriteria, user_id: str, method: UtilityMethod, stated: Stated) -> Visitor:
    """Stated expectations replace the learned ones, criterion by criterion."""
    visitor = live.visitor(user_id, method)
    if not stated:
        return visitor
    outlook = visitor.diner.outlook
    given = live.schema.scale.to_unit(live.schema.vector(stated, "body.expectations"))
    outlook = outlook._replace(expectation=np.where(np.isnan(given), outlook.expectation, given))
    return visitor._replace(diner=visitor.diner._replace(outlook=outlook))


def _best_first(scores: Floats, items: Ints, ids: list[str], limit: int) -> Ints:
    order = (-scores).argsort()
    leading = scores[order[: limit + 1]].tolist()
    if len(set(leading)) < len(leading):  # a tie: break it by id, among all that could make it
        contenders = np.flatnonzero(scores >= leading[-1]).tolist()
        order = np.array(sorted(contenders, key=lambda at: (-scores[at], ids[items[at]])))
    return order[:limit]


def _on_scale(live: LiveCriteria, unit: Floats) -> Floats:
    return live.schema.scale.from_unit(unit.astype(np.float64))


def _named(live: LiveCriteria, ratings: list[float]) -> dict[str, float]:
    return dict(zip(live.schema.criteria, ratings, strict=True))


def _expected(live: LiveCriteria, visitor: Visitor) -> dict[str, float]:
    scale, unit = live.schema.scale, visitor.diner.outlook.expectation.tolist()
    return _named(live, [scale.from_unit(value) for value in unit])
