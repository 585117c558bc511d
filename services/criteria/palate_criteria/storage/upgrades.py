"""Bringing a model of an older format up to today's, so that it ranks by today's path.

Format 3 had other keys, no config or re-ranking, and one more feature. Format 2 also had only
overall ratings in its history, each of weight 1. Format 1 also left the network's features to
their positions.
"""

from importlib.resources import files
from typing import Any

import numpy as np
import orjson

from palate.arrays import Arrays
from palate.registry.artifacts import Artifact
from palate_criteria.components.crowds import Crowds
from palate_criteria.components.ignored_views import IgnoredViews
from palate_criteria.components.item_stats import STAT_COUNT, TREND_COUNT, Stat
from palate_criteria.components.low_rank import LowRank
from palate_criteria.data.feedback import UNDATED, Kind

# A rating that was not given.
BLANK = -1

EARLIER_CONFIG = orjson.loads(files(__package__).joinpath("earlier_config.json").read_bytes())

_FORMAT_1_FEATURES = [
    *("walk", "walk_peak", "walk_breadth", "log_ease", "ease", "ease_by_rating", "popularity"),
    *("liked_share", "light_user_share", "activity", "typicality"),
]
_RENAMED = {
    **{"interest": "item_knn", "totals": "stats", "blend": "network", "pull": "anchor_l2"},
    **{"weighing": "interaction_weights", "worth": "event_weights", "goal_from": "target_from"},
    **{"usual_gladness": "usual_satisfaction", "least_gladness": "least_satisfaction"},
}
_COUNTLESS_RATINGS = 1e12
_EARLIER_RETURN_WEIGHTS = (-1.0, 1.3, -0.5, 0.0)


def upgraded(artifact: Artifact) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and the settings, as today's format has them."""
    arrays, settings = dict(artifact.arrays), dict(artifact.manifest.settings)
    if artifact.manifest.format < 2:
        settings["features"] = _FORMAT_1_FEATURES
    if artifact.manifest.format < 3:
        _to_format_3(arrays)
    if artifact.manifest.format < 4:
        settings["config"] = {"poor_weight": arrays.pop("weighing.poor_weight").item()}
        arrays = {_todays_key(key): array for key, array in arrays.items()}
        arrays["history.poor_up_to"] = np.asarray(0.5)
        _drop_feature("second_walk", arrays, settings)
        _add_reranking(arrays)
    return arrays, settings | {"config": EARLIER_CONFIG | settings["config"]}


def _todays_key(key: str) -> str:
    return ".".join(_RENAMED.get(word, word) for word in key.split("."))


def _drop_feature(name: str, arrays: dict[str, Any], settings: dict[str, Any]) -> None:
    rows = [row for row, own in enumerate(settings["features"]) if own == name]
    settings["features"] = [own for own in settings["features"] if own != name]
    for key in ("network.linear", "network.inner"):
        arrays[key] = np.delete(arrays[key], rows, axis=0)


def _add_reranking(arrays: dict[str, Any]) -> None:
    """Add what re-ranking needs, with no default variety, hours of visits or ignored views."""
    crowds = Crowds.unknown(len(arrays["mf.item_bias"]))
    ignored = IgnoredViews.none(len(arrays["history.starts"]) - 1)
    for name, part in {"crowds": crowds, "ignored": ignored}.items():
        arrays |= {f"{name}.{field}": array for field, array in vars(part).items()}
    arrays |= {"variety": np.asarray(0.0), "return_weights": np.array(_EARLIER_RETURN_WEIGHTS)}
    arrays.pop("network.likeness_weight", None)


def _to_format_3(arrays: dict[str, Any]) -> None:
    """Add what format 3 added, with no weight for events, time or how people rated."""
    overall, (ratings, likes, light) = arrays.pop("history.overall"), arrays.pop("interest.counts")
    table = np.zeros((len(ratings), STAT_COUNT), np.float32)
    table[:, Stat.POPULARITY] = table[:, Stat.RATINGS] = ratings
    table[:, Stat.LIKES] = table[:, Stat.POSITIVES] = likes
    table[:, Stat.BY_LIGHT_USERS] = light
    item_bias, heads = arrays["mf.item_bias"], len(arrays["mf.mean"])
    values = np.full((len(overall), heads), BLANK, np.float32)
    values[:, 0] = overall
    # The criterion ratings behind a bias are not stored, so it is made too heavy to move.
    means = item_bias @ arrays["mf.pooling"][heads : 2 * heads] / arrays["mf.deviation"]
    added = {
        "rating_sums": _COUNTLESS_RATINGS * np.hstack([np.ones(means.shape), means]),
        "history.values": values,
        "history.kinds": np.full(len(overall), Kind.RATING, np.int8),
        "history.dates": np.full(len(overall), UNDATED),
        "history.goal_from": Kind.RATING,
        "weighing.worth": np.array([kind == Kind.RATING for kind in Kind], np.float32),
        "weighing.poor_weight": 1.0,
        "weighing.clock": np.zeros(0),
        "totals.table": table,
        "totals.smoothed_popularity": float(arrays.pop("interest.rating_count") + len(table)),
        "totals.liked_share": arrays.pop("interest.liked_share"),
        "totals.trained_trends": np.zeros(TREND_COUNT),
        **{f"low_rank.{name}": array for name, array in vars(LowRank.none()).items()},
    }
    arrays |= {key: np.asarray(value) for key, value in added.items()}
