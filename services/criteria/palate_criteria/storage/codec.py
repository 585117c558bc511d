"""A criteria model as stored arrays, and back. Stored keys are spelt out here and nowhere else.

Format 3 has the whole history, with events and dates, and weighs it. Format 2 has only overall
ratings, each of weight 1. Format 1 also leaves the blend's features to their positions.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Arrays
from palate.database.journal import Position
from palate.errors import UnusableModel
from palate.registry.artifacts import Artifact, Manifest, Validation
from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import STAT_COUNT, TRENDS, ItemStats, Stat
from palate_criteria.components.low_rank import LowRank
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.feedback import UNDATED, Feedback, Kind
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.ranking.features.columns import FEATURE_NAMES
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import BY_SHARE_ALONE, LEAST_LIKENESS_WEIGHT, Blend
from palate_criteria.storage.schema import Schema
from palate_criteria.utility.formula import UtilityMethod, UtilityModel

FORMAT = 3

_FORMAT_1_FEATURES = [
    "walk",
    "walk_peak",
    "walk_breadth",
    "log_ease",
    "ease",
    "ease_by_rating",
    "popularity",
    "liked_share",
    "light_user_share",
    "activity",
    "typicality",
]

# For each part: its field, then its stored key.
_HISTORY = {
    "items": "items",
    "values": "values",
    "kinds": "kinds",
    "dates": "dates",
    "liked_from": "liked_from",
    "target_from": "goal_from",
}
_WEIGHING = {"event_weights": "worth", "poor_weight": "poor_weight", "clock": "clock"}
_TOTALS = {
    "table": "table",
    "smoothed_popularity": "smoothed_popularity",
    "liked_share": "liked_share",
    "trained_trends": "trained_trends",
    "usual_satisfaction": "usual_gladness",
    "least_satisfaction": "least_gladness",
}
_BLEND = {
    "bias": "bias",
    "outer": "outer",
    "liking": "liking",
    "liking_weight": "liking_weight",
    "likeness_weight": "likeness_weight",
}
_LOW_RANK = {"vectors": "vectors", "scales": "scales"}
_MF = {
    "mean": "mean",
    "deviation": "deviation",
    "pooling": "pooling",
    "user_bias": "user_bias",
    "user_factors": "user_factors",
    "item_bias": "item_bias",
    "item_factors": "item_factors",
    "factor_l2": "factor_l2",
    "user_l2": "user_l2",
    "item_l2": "item_l2",
}
_ITEM_KNN = {"neighbours": "neighbours", "weights": "weights"}
_UTILITY = {
    "expectations": "expectations",
    "clusters": "clusters",
    "centres": "centres",
    "priors": "priors",
    "shifts": "shifts",
    "penalties": "penalties",
    "anchor_l2": "pull",
    "manhattan": "manhattan",
    "monotone": "monotone",
}
_UTILITY_PREFIXES: dict[UtilityMethod, str] = {
    "ubm": "ubm",
    "pem": "pem",
    "pem+": "pem_plus",
    "pemc": "pemc",
}
_METHOD_PREFIX = "methods"
_BLANK, _NO_DATE = -1, -1e18


@dataclass(frozen=True)
class StoredModel:
    """The ids give each user and item its row in `recommender`."""

    schema: Schema
    user_ids: list[str]
    item_ids: list[str]
    recommender: Recommender


def encode(
    model: StoredModel,
    position: Position,
    seed: int,
    settings: dict[str, Any],
    validation: Validation | None,
) -> Artifact:
    recommender = model.recommender
    blend = recommender.blend
    arrays = {
        **_pack("history", _HISTORY, recommender.history),
        **_pack("mf", _MF, recommender.mf),
        **_pack("interest", _ITEM_KNN, recommender.item_knn),
        **_pack("weighing", _WEIGHING, recommender.interaction_weights),
        **_pack("totals", _TOTALS, recommender.stats),
        **_pack("low_rank", _LOW_RANK, recommender.low_rank),
        "history.starts": recommender.history.starts,
        # A version holds only finite numbers.
        "history.values": np.nan_to_num(recommender.history.values, nan=_BLANK),
        "history.dates": np.nan_to_num(recommender.history.dates, neginf=_NO_DATE),
        **_pack("blend", _BLEND, blend),
        "blend.linear": blend.linear,
        "blend.inner": blend.inner,
    }
    for method, prefix in _UTILITY_PREFIXES.items():
        arrays |= _pack(prefix, _UTILITY, recommender.utilities[method])
    for method_name, state in recommender.method_states.items():
        arrays |= {f"{_METHOD_PREFIX}.{method_name}.{key}": array for key, array in state.items()}
    manifest = Manifest(
        format=FORMAT,
        position=position.own,
        events_position=position.events,
        items_position=position.items,
        seed=seed,
        settings={"schema": asdict(model.schema), "features": FEATURE_NAMES} | settings,
        validation=validation,
    )
    return Artifact(manifest, arrays, {"users": model.user_ids, "items": model.item_ids})


def decode(artifact: Artifact) -> StoredModel:
    arrays, settings = artifact.arrays, artifact.manifest.settings
    features = _FORMAT_1_FEATURES if artifact.manifest.format == 1 else settings["features"]
    if artifact.manifest.format < 3:
        arrays = _as_format_3(arrays)
    item_count = len(arrays["interest.neighbours"])
    recommender = Recommender(
        history=_history(arrays, item_count),
        interaction_weights=InteractionWeights(**_unpack("weighing", _WEIGHING, arrays)),
        places=Places.blank(item_count),
        mf=BiasedMF(**_unpack("mf", _MF, arrays)),
        item_knn=ItemKNN(**_unpack("interest", _ITEM_KNN, arrays)),
        low_rank=LowRank(**_unpack("low_rank", _LOW_RANK, arrays)),
        stats=ItemStats(**_unpack("totals", _TOTALS, arrays)),
        blend=_blend(arrays, features),
        utilities={
            method: UtilityModel(**_unpack(prefix, _UTILITY, arrays))
            for method, prefix in _UTILITY_PREFIXES.items()
        },
        method_states=_method_states(arrays),
        follows_items=artifact.manifest.format >= 3,
    )
    schema = Schema.parse(settings["schema"])
    return StoredModel(schema, artifact.ids["users"], artifact.ids["items"], recommender)


def _as_format_3(arrays: Arrays) -> Arrays:
    """With no weight for events, time or how people rated."""
    overall, (ratings, likes, light) = arrays["history.overall"], arrays["interest.counts"]
    table = np.zeros((len(ratings), STAT_COUNT), np.float32)
    table[:, Stat.POPULARITY] = table[:, Stat.RATINGS] = ratings
    table[:, Stat.LIKES] = table[:, Stat.POSITIVES] = likes
    table[:, Stat.BY_LIGHT_USERS] = light
    return {
        **arrays,
        **_pack("low_rank", _LOW_RANK, LowRank.none()),
        **{f"{prefix}.monotone": np.asarray(False) for prefix in _UTILITY_PREFIXES.values()},
        "history.values": overall[:, None],
        "history.kinds": np.full(len(overall), Kind.RATING, np.int8),
        "history.dates": np.full(len(overall), UNDATED),
        "history.goal_from": np.asarray(Kind.RATING),
        "weighing.worth": np.array([kind == Kind.RATING for kind in Kind], np.float32),
        "weighing.poor_weight": np.asarray(1.0),
        "weighing.clock": np.zeros(0),
        "totals.table": table,
        "totals.smoothed_popularity": np.asarray(
            arrays["interest.rating_count"] + len(table), float
        ),
        "totals.liked_share": arrays["interest.liked_share"],
        "totals.trained_trends": np.zeros(TRENDS),
        "totals.usual_gladness": np.asarray(1.0),
        "totals.least_gladness": np.asarray(0.0),
        "blend.liking": BY_SHARE_ALONE,
        "blend.liking_weight": np.asarray(0.0),
        "blend.likeness_weight": np.asarray(LEAST_LIKENESS_WEIGHT),
    }


def _history(arrays: Arrays, item_count: int) -> Feedback:
    sizes, parts = np.diff(arrays["history.starts"]), _unpack("history", _HISTORY, arrays)
    users = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    parts["values"] = np.where(parts["values"] == _BLANK, np.nan, parts["values"])
    parts["dates"] = np.where(parts["dates"] == _NO_DATE, UNDATED, parts["dates"])
    return Feedback(users=users, user_count=len(sizes), item_count=item_count, **parts)


def _pack(prefix: str, keys: dict[str, str], part: object) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{key}": np.asarray(getattr(part, field)) for field, key in keys.items()}


def _unpack(prefix: str, keys: dict[str, str], arrays: Arrays) -> dict[str, Any]:
    found = {field: arrays[f"{prefix}.{key}"] for field, key in keys.items()}
    return {field: array if array.ndim else array.item() for field, array in found.items()}


def _blend(arrays: Arrays, features: list[str]) -> Blend:
    """The weights in today's order of features. One that the model never saw weighs nothing."""
    if unknown := set(features) - set(FEATURE_NAMES):
        raise UnusableModel(f"the model needs the feature {unknown.pop()}: upgrade Palate")
    columns = [FEATURE_NAMES.index(name) for name in features]
    stored_linear, stored_inner = arrays["blend.linear"], arrays["blend.inner"]
    of_features, of_predictions = np.split(stored_linear, [len(features)])
    linear = np.zeros(len(FEATURE_NAMES), stored_linear.dtype)
    linear[columns] = of_features
    inner = np.zeros((len(FEATURE_NAMES), stored_inner.shape[1]), stored_inner.dtype)
    inner[columns] = stored_inner
    linear = np.concatenate([linear, of_predictions])
    return Blend(linear, inner, **_unpack("blend", _BLEND, arrays))


def _method_states(arrays: Arrays) -> dict[str, Arrays]:
    states: dict[str, dict[str, NDArray[Any]]] = {}
    for stored_key, array in arrays.items():
        if stored_key.startswith(f"{_METHOD_PREFIX}."):
            _, method_name, key = stored_key.split(".", 2)
            states.setdefault(method_name, {})[key] = array
    return dict(states)
