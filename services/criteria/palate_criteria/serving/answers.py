"""Answers for one user."""

from collections.abc import Mapping, Sequence

import numpy as np

from palate.answers import Basis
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
from palate.arrays import Floats
from palate.errors import BadInput
from palate_criteria.models.methods import DEFAULT_METHOD, METHODS
from palate_criteria.models.pipeline import Need, Query, score_candidates, top_n
from palate_criteria.models.recommender import UserState
from palate_criteria.models.utility import OVER, UNDER, UtilityMethod, slopes
from palate_criteria.serving.filters import NO_FILTERS, Filters, allowed_items
from palate_criteria.serving.index import CriteriaIndex

Stated = Mapping[str, float] | None

_SITUATIONS: dict[float, Situation] = {1: "over", -1: "under", 0: "met"}


def predictions(index: CriteriaIndex, user_id: str, item_ids: Sequence[str]) -> Predictions:
    _require(index, "ratings", "predictions")
    catalogue, user = index.catalogue, index.resolve(user_id)
    items, unknown = catalogue.find(item_ids)
    rows = _on_scale(index, catalogue.model.predict(user, items)).tolist()
    return {
        "model_version": index.manifest.version,
        "method": "mf",
        "basis": _basis(user),
        "items": [
            {"item_id": catalogue.ids[item], "overall": row[0], "criteria": _named(index, row[1:])}
            for item, row in zip(items.tolist(), rows, strict=True)
        ],
        "unknown_items": unknown,
    }


def utilities(
    index: CriteriaIndex,
    user_id: str,
    item_ids: Sequence[str],
    stated: Stated,
    method: UtilityMethod,
) -> Utilities:
    _require(index, "criteria", "utilities")
    catalogue, user = index.catalogue, _resolved(index, user_id, method, stated)
    items, unknown = catalogue.find(dict.fromkeys(item_ids))
    predicted = catalogue.model.predict(user, items)
    terms = np.transpose(user.utility_params.terms(predicted)).tolist()
    results = [
        Utility(
            item_id=catalogue.ids[item],
            utility=utility,
            similarity=similarity,
            penalty=penalty,
            situation=_SITUATIONS[side],
            criteria=_named(index, row[1:]),
        )
        for item, row, (utility, similarity, penalty, side) in zip(
            items.tolist(), _on_scale(index, predicted).tolist(), terms, strict=True
        )
    ]
    return {
        "model_version": index.manifest.version,
        "method": method,
        "basis": _basis(user),
        "expectations": _expected(index, user),
        "items": sorted(results, key=lambda result: (-result["utility"], result["item_id"])),
        "unknown_items": unknown,
    }


def recommendations(
    index: CriteriaIndex,
    user_id: str,
    limit: int = 10,
    method_name: str = DEFAULT_METHOD,
    filters: Filters = NO_FILTERS,
    stated: Stated = None,
) -> Recommendations:
    catalogue, method = index.catalogue, METHODS[method_name]
    state = index.model.method_states.get(method_name, {})
    if method.fit and not state:
        raise BadInput(f"the model is older than the method {method_name}: train it again")
    if method.needs:
        _require(index, method.needs, f"the method {method_name}")
    user = _resolved(index, user_id, method.utility, stated)
    allowed, unknown = allowed_items(catalogue, filters, user.been_to)
    query = Query(catalogue.model, user, allowed, limit, state, filters.item_ids is not None)
    candidates, scores = score_candidates(method, query)
    best = top_n(scores, candidates.items, catalogue.ids, limit)
    expected = _expected(index, user)
    results: list[Recommendation] = []
    for item, score, utility, row in zip(
        candidates.items[best].tolist(),
        scores[best].tolist(),
        candidates.utility[best].tolist(),
        _on_scale(index, candidates.predicted[best, 1:]).tolist(),
        strict=True,
    ):
        item_id = catalogue.ids[item]
        criteria, exceeds, misses = _reasons(expected, row)
        results.append(
            {
                "item_id": item_id,
                "name": catalogue.items[item_id].get("name"),
                "score": score,
                "utility": utility if expected else None,
                "criteria": criteria,
                "exceeds": exceeds,
                "misses": misses,
            }
        )
    return {
        "model_version": index.manifest.version,
        "method": method_name,
        "basis": _basis(user),
        "expectations": expected,
        "items": results,
        "unknown_items": unknown,
    }


def _reasons(
    expected: Mapping[str, float], ratings: list[float]
) -> tuple[dict[str, float], list[str], list[str]]:
    """An item's criteria by name, and those that exceed and that miss the user's expectations."""
    criteria, exceeds, misses = {}, [], []
    for at, (name, expectation) in enumerate(expected.items()):
        criteria[name] = rating = ratings[at]
        if rating > expectation:
            exceeds.append(name)
        elif rating < expectation:
            misses.append(name)
    return criteria, exceeds, misses


def expectations(index: CriteriaIndex, user_id: str, method: UtilityMethod) -> Expectations:
    user = index.resolve(user_id, method)
    utility_params = user.utility_params
    over, under = utility_params.penalties[[OVER, UNDER]].tolist()
    count = max(len(utility_params.expectation), 1)
    excess, shortfall = (part.tolist() for part in slopes(utility_params.penalties / count))
    return {
        "model_version": index.manifest.version,
        "method": method,
        "basis": _basis(user),
        "expectations": _expected(index, user),
        "cluster": utility_params.cluster,
        "penalties": {"over": over, "under": under},
        "criterion_penalties": {
            name: Penalties(over=above, under=0 - below)
            for name, above, below in zip(index.schema.criteria, excess, shortfall, strict=True)
        },
    }


def _require(index: CriteriaIndex, need: Need, purpose: str) -> None:
    if not index.model.has_ratings or (need == "criteria" and not index.schema.criteria):
        raise BadInput(f"the model was trained with no {need}, so it cannot give {purpose}")


def _basis(user: UserState) -> Basis:
    return "personal" if len(user.items) else "fallback"


def _resolved(
    index: CriteriaIndex, user_id: str, method: UtilityMethod, stated: Stated
) -> UserState:
    """Stated expectations replace the learned ones, criterion by criterion."""
    user = index.resolve(user_id, method)
    if not stated:
        return user
    utility_params = user.utility_params
    given = index.schema.scale.to_unit(index.schema.vector(stated, "body.expectations"))
    utility_params = utility_params._replace(
        expectation=np.where(np.isnan(given), utility_params.expectation, given)
    )
    return user._replace(utility_params=utility_params)


def _on_scale(index: CriteriaIndex, unit: Floats) -> Floats:
    return index.schema.scale.from_unit(unit.astype(np.float64))


def _named(index: CriteriaIndex, ratings: list[float]) -> dict[str, float]:
    return dict(zip(index.schema.criteria, ratings, strict=True))


def _expected(index: CriteriaIndex, user: UserState) -> dict[str, float]:
    scale, unit = index.schema.scale, user.utility_params.expectation.tolist()
    return _named(index, [scale.from_unit(value) for value in unit])
