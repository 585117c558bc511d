"""A criteria model as stored arrays, and back. An array's key is its part and its field's name."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from palate.arrays import Arrays
from palate.database.journal import Position
from palate.errors import UnusableModel
from palate.registry.artifacts import Artifact, Manifest, Validation
from palate_criteria.components.crowds import Crowds
from palate_criteria.components.ignored_views import IgnoredViews
from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import ItemStats
from palate_criteria.components.low_rank import LowRank
from palate_criteria.components.mf import BiasedMF
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import UNDATED, Feedback
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.ranking.features.build import FEATURE_NAMES
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Network
from palate_criteria.storage.schema import Schema
from palate_criteria.storage.upgrades import BLANK, upgraded
from palate_criteria.utility.formula import UTILITY_METHODS, UtilityModel

FORMAT = 4

_PARTS = (
    *("history", "interaction_weights", "mf", "item_knn", "low_rank", "stats", "network"),
    *("crowds", "ignored"),
)
_UTILITY_PARTS = {method: method.replace("+", "_plus") for method in UTILITY_METHODS}
# The config is in the manifest, only training reads lead times, and the rest follow from
# `history.starts` and the other parts.
_NOT_ARRAYS = "config", "lead_times", "users", "user_count", "item_count"
_NO_DATE = -1e18


@dataclass(frozen=True)
class StoredModel:
    """A model with the ids of its users and items, in the order of their rows."""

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
    recommender, history = model.recommender, model.recommender.history
    parts = {name: getattr(recommender, name) for name in _PARTS}
    parts |= {name: recommender.utilities[method] for method, name in _UTILITY_PARTS.items()}
    arrays = {
        f"{name}.{field}": np.asarray(getattr(part, field))
        for name, part in parts.items()
        for field in part.__match_args__
        if field not in _NOT_ARRAYS
    }
    for method, state in recommender.method_states.items():
        arrays |= {f"methods.{method}.{key}": array for key, array in state.items()}
    arrays["variety"] = np.asarray(recommender.variety)
    arrays["return_weights"] = recommender.return_weights
    arrays["history.starts"] = history.starts
    # A version holds only finite numbers.
    arrays["history.values"] = np.nan_to_num(history.values, nan=BLANK)
    arrays["history.dates"] = np.nan_to_num(history.dates, neginf=_NO_DATE)
    own = {"schema": asdict(model.schema), "config": asdict(recommender.config)}
    manifest = Manifest(
        format=FORMAT,
        position=position.own,
        events_position=position.events,
        items_position=position.items,
        seed=seed,
        settings=settings | own | {"features": FEATURE_NAMES},
        validation=validation,
    )
    return Artifact(manifest, arrays, {"users": model.user_ids, "items": model.item_ids})


def decode(artifact: Artifact) -> StoredModel:
    arrays, settings = upgraded(artifact)
    config, mf = RankerConfig(**settings["config"]), BiasedMF(**_part(arrays, "mf"))
    history = _history(_part(arrays, "history"), len(mf.item_factors))
    methods = {key.split(".")[1] for key in arrays if key.startswith("methods.")}
    recommender = Recommender(
        config=config,
        history=history,
        interaction_weights=InteractionWeights(
            config=config, **_part(arrays, "interaction_weights")
        ),
        places=Places.blank(history.item_count),
        mf=mf,
        rating_sums=arrays["rating_sums"] if "rating_sums" in arrays else mf.rating_sums(history),
        item_knn=ItemKNN(**_part(arrays, "item_knn")),
        low_rank=LowRank(**_part(arrays, "low_rank")),
        stats=ItemStats(config=config, **_part(arrays, "stats")),
        crowds=Crowds(**_part(arrays, "crowds")),
        ignored=IgnoredViews(**_part(arrays, "ignored")),
        variety=arrays["variety"].item(),
        return_weights=arrays["return_weights"],
        network=_in_todays_order(Network(**_part(arrays, "network")), settings["features"]),
        utilities={m: UtilityModel(**_part(arrays, name)) for m, name in _UTILITY_PARTS.items()},
        method_states={name: _arrays_of(arrays, f"methods.{name}") for name in methods},
    )
    schema = Schema.parse(settings["schema"])
    return StoredModel(schema, artifact.ids["users"], artifact.ids["items"], recommender)


def _arrays_of(arrays: Arrays, part: str) -> Arrays:
    prefix = f"{part}."
    return {key.removeprefix(prefix): own for key, own in arrays.items() if key.startswith(prefix)}


def _part(arrays: Arrays, part: str) -> dict[str, Any]:
    """The stored fields of one part of the model, with 0-d arrays as Python numbers."""
    return {key: own if own.ndim else own.item() for key, own in _arrays_of(arrays, part).items()}


def _history(fields: dict[str, Any], item_count: int) -> Feedback:
    sizes = np.diff(fields.pop("starts"))
    users = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    fields["values"] = np.where(fields["values"] == BLANK, np.nan, fields["values"])
    fields["dates"] = np.where(fields["dates"] == _NO_DATE, UNDATED, fields["dates"])
    return Feedback(users=users, user_count=len(sizes), item_count=item_count, **fields)


def _in_todays_order(stored: Network, features: list[str]) -> Network:
    """The network with its weights found by name. A feature that it never saw weighs nothing."""
    if unknown := set(features) - set(FEATURE_NAMES):
        raise UnusableModel(f"the model needs the feature {unknown.pop()}: upgrade Palate")
    columns = [FEATURE_NAMES.index(name) for name in features]
    of_features, of_predictions = np.split(stored.linear, [len(features)])
    linear = np.zeros(len(FEATURE_NAMES), np.float32)
    inner = np.zeros((len(FEATURE_NAMES), len(stored.bias)), np.float32)
    linear[columns], inner[columns] = of_features, stored.inner
    layers = np.append(linear, of_predictions), stored.bias, stored.outer
    linear, bias, outer = (layer.astype(np.float32) for layer in layers)
    return stored._replace(
        linear=linear, inner=inner, bias=bias, outer=outer, liking=stored.liking.copy()
    )
