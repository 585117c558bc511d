"""What the model predicts for one user, and what they expect."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from palate.answers import Basis
from palate.answers.criteria import (
    Expectations,
    Penalties,
    Predictions,
    Situation,
    Utilities,
    Utility,
)
from palate.errors import BadInput
from palate_criteria.explain.facts import margins
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.query import Need
from palate_criteria.ranking.user import UserState
from palate_criteria.utility.formula import DEFAULT_UTILITY, OVER, UNDER, UtilityMethod, slopes
from palate_criteria.utility.preferences import StatedPreferences


class NamedPreferences(NamedTuple):
    """Stated preferences by the criteria's names, as a request gives them."""

    expectations: Mapping[str, float] | None = None
    weights: Mapping[str, float] | None = None


NO_PREFERENCES = NamedPreferences()

_SITUATIONS: dict[float, Situation] = {1: "over", -1: "under", 0: "met"}


def predictions(index: CriteriaIndex, user_id: str, item_ids: Sequence[str]) -> Predictions:
    require(index, "ratings", "predictions")
    catalogue, user = index.catalogue, index.resolve(user_id)
    items, unknown = catalogue.find(item_ids)
    rows = index.on_scale(catalogue.model.predict(user, items)).tolist()
    return {
        "model_version": index.manifest.version,
        "method": "mf",
        "basis": basis_of(user),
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
    preferences: NamedPreferences,
    method: UtilityMethod,
) -> Utilities:
    require(index, "criteria", "utilities")
    if preferences.weights and method != DEFAULT_UTILITY:
        raise BadInput(f"body.weights: the method {method} takes none")
    catalogue, user = (
        index.catalogue,
        index.resolve(user_id, method).stating(stated(index, preferences)),
    )
    items, unknown = catalogue.find(dict.fromkeys(item_ids))
    predicted = catalogue.model.predict(user, items)
    found = user.utility_params.terms(predicted)
    if user.utility_params.monotone:  # the paper's methods have no margin
        surplus = (predicted[:, 1:] - user.utility_params.expectation).mean(1)
        found = found._replace(
            side=np.sign(surplus) * (abs(surplus) > margins(catalogue.model, items).mean(1))
        )
    terms = np.transpose(found).tolist()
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
            items.tolist(), index.on_scale(predicted).tolist(), terms, strict=True
        )
    ]
    return {
        "model_version": index.manifest.version,
        "method": method,
        "basis": basis_of(user),
        "expectations": expected(index, user),
        "items": sorted(results, key=lambda result: (-result["utility"], result["item_id"])),
        "unknown_items": unknown,
    }


def expectations(index: CriteriaIndex, user_id: str, method: UtilityMethod) -> Expectations:
    user = index.resolve(user_id, method)
    utility_params = user.utility_params
    over, under = utility_params.penalties[[OVER, UNDER]].tolist()
    count = max(len(utility_params.expectation), 1)
    excess, shortfall = (part.tolist() for part in slopes(utility_params.penalties / count))
    return {
        "model_version": index.manifest.version,
        "method": method,
        "basis": basis_of(user),
        "expectations": expected(index, user),
        "cluster": utility_params.cluster,
        "penalties": {"over": over, "under": under},
        "criterion_penalties": {
            name: Penalties(over=above, under=0 - below)
            for name, above, below in zip(index.schema.criteria, excess, shortfall, strict=True)
        },
    }


def require(index: CriteriaIndex, need: Need, purpose: str) -> None:
    if not index.published.has_ratings or (need == "criteria" and not index.schema.criteria):
        raise BadInput(f"the model was trained with no {need}, so it cannot give {purpose}")


def basis_of(*users: UserState) -> Basis:
    return "personal" if sum([len(user.items) for user in users]) else "fallback"


def stated(index: CriteriaIndex, preferences: NamedPreferences) -> StatedPreferences | None:
    if not (preferences.expectations or preferences.weights):
        return None
    schema = index.schema
    levels = schema.scale.to_unit(
        schema.vector(preferences.expectations or {}, "body.expectations")
    )
    weights = np.ones(len(schema.criteria), np.float32)
    for name, weight in (preferences.weights or {}).items():
        weights[schema.column(name, "body.weights")] = weight
    if not weights.any():
        raise BadInput("body.weights: all are 0")
    return StatedPreferences(levels, weights / weights.mean())


def expected(index: CriteriaIndex, user: UserState) -> dict[str, float]:
    scale, unit = index.schema.scale, user.utility_params.expectation.tolist()
    return _named(index, [scale.from_unit(value) for value in unit])


def _named(index: CriteriaIndex, ratings: list[float]) -> dict[str, float]:
    return dict(zip(index.schema.criteria, ratings, strict=True))
