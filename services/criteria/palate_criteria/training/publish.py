"""`palate criteria train`."""

import zlib
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from palate.errors import UnusableModel
from palate.home import Home
from palate.progress import say, watched
from palate.registry.artifacts import Manifest, Validation
from palate.registry.tuning import Tuning
from palate_criteria.components.crowds import NIGHT
from palate_criteria.components.mf import MFSettings
from palate_criteria.data.feedback import UNDATED, Kind
from palate_criteria.data.splits import GateSplit, gate_split
from palate_criteria.methods import METHODS
from palate_criteria.ranking.features.build import FEATURE_NAMES
from palate_criteria.ranking.model import Recommender
from palate_criteria.storage import codec
from palate_criteria.storage.dataset import Dataset
from palate_criteria.storage.expiry import expire_events
from palate_criteria.training.fit import TrainOptions, fit
from palate_criteria.training.gate import train_and_judge
from palate_criteria.training.kept_utilities import NEW_USER, KeptUtilities
from palate_criteria.training.trainer import ModelSettings

_ODD_NIGHT_SHARE = 0.15


class _Trained(NamedTuple):
    """A model and its record. With kept settings, it has the earlier one's `method_states`."""

    model: Recommender
    record: dict[str, Any]
    validation: Validation | None


def train(home: Home, options: TrainOptions, force: bool = False, retune: bool = False) -> Manifest:
    expire_events(home.database, home.settings.view_days)
    data = Dataset.read(home.database)
    say(f"Training on {data}")
    split = held_for_the_gate(data, options.seed)
    tuning = _tuning_of(data, options, split.by_time)
    # The paper's optimiser has no settings apart from its result.
    may_keep = not retune and options.optimiser != "single-swarm"
    with threadpool_limits(1):
        trained = _with_served_settings(home, data, split, tuning) if may_keep else None
        model, record, validation = trained or _tuned(data, split, options, tuning)
        learning = {name: method.fit for name, method in METHODS.items() if method.fit}
        states = {
            name: learning[name](data.feedback, options.seed, model.method_states.get(name, {}))
            for name in watched(learning, "Fitting the other methods")
        }
    model = replace(model, method_states=states)
    _warn_of_odd_hours(model)
    stored = codec.StoredModel(data.schema, data.user_ids, data.item_ids, model)
    artifact = codec.encode(stored, data.position, options.seed, record, validation)
    return home.releases("criteria").publish(artifact, force)


def _warn_of_odd_hours(model: Recommender) -> None:
    share = model.crowds.night_share
    if share > _ODD_NIGHT_SHARE and len(model.places.zones.known) > 1:
        say(
            f"{share:.0%} of meals are between {NIGHT[0]}:00 and {NIGHT[1]}:00 by their places' "
            "clocks. If the dates' offsets are wrong, lists with `at` will be too"
        )


def held_for_the_gate(data: Dataset, seed: int, not_before: float = UNDATED) -> GateSplit:
    users, items = (
        np.array([zlib.crc32(name.encode()) for name in ids])
        for ids in (data.user_ids, data.item_ids)
    )
    return gate_split(data.feedback, seed, (users, items), not_before)


def _tuning_of(data: Dataset, options: TrainOptions, by_time: bool) -> Tuning:
    places, kinds = data.places, np.bincount(data.feedback.merged.kinds, minlength=len(Kind))
    given = {
        "options": options.model_dump(mode="json", exclude={"config"}),
        "ranker's constants": asdict(options.config),
        "criteria or the scale": data.schema,
        "model's format or features": [codec.FORMAT, FEATURE_NAMES],
        "kinds of feedback": [data.feedback.target_from, bool(kinds[Kind.RATING])],
        "dates": by_time,
    }
    counts = {
        "ratings and visits": int(kinds[data.feedback.target_from :].sum()),
        **{f"{kind.name.lower()}s": int(kinds[kind]) for kind in Kind},
        "items": len(data.item_ids),
        "items with coordinates": int(np.any(places.points, axis=1).sum()),
        "items with tags": int(np.any(places.tags, axis=1).sum()),
        "items with prices": int(np.count_nonzero(places.prices)),
    }
    return Tuning.now(given, counts)


def _tuned(data: Dataset, split: GateSplit, options: TrainOptions, tuning: Tuning) -> _Trained:
    fitted = fit(data.feedback, data.places, options, split, watched)
    seen = {"tuned_until": float(split.train.dates.max()) if split.by_time else None}
    record = fitted.record | seen | tuning.as_setting(fitted.validation)
    return _Trained(fitted.model, record, fitted.validation)


def _with_served_settings(
    home: Home, data: Dataset, split: GateSplit, tuning: Tuning
) -> _Trained | None:
    """A model with the served version's settings, or None where the data calls for tuning."""
    releases = home.releases("criteria", codec.FORMAT)
    served = releases.current_manifest()
    kept = tuning.kept_from(served)
    if not (served and kept):
        return None
    try:
        earlier = codec.decode(releases.load(served.version))
    except (UnusableModel, KeyError) as error:
        say(f"Tuning again: {error}")
        return None
    if split.by_time and split.train.dates.max() < served.settings["tuned_until"]:
        split = held_for_the_gate(data, served.seed, served.settings["tuned_until"])
    settings = _settings_of(earlier, served, data)
    model, validation = train_and_judge(
        data.feedback, split, data.places, settings, home.settings.threads
    )
    if not kept.holds_up(validation):
        return None
    model = replace(model, method_states=earlier.recommender.method_states)
    return _Trained(model, served.settings, validation)


def _settings_of(earlier: codec.StoredModel, manifest: Manifest, data: Dataset) -> ModelSettings:
    model = earlier.recommender
    numbers = {user_id: number for number, user_id in enumerate(earlier.user_ids)}
    users = np.array([numbers.get(user_id, NEW_USER) for user_id in data.user_ids])
    return ModelSettings(
        config=model.config,
        seed=manifest.seed,
        mf=MFSettings.model_validate(manifest.settings["mf"]),
        pooling=model.mf.pooling,
        by_time=manifest.settings["validated_by_time"],
        event_weights=model.interaction_weights.event_weights,
        network=model.network,
        utilities=KeptUtilities(model.utilities, model.history.ratings, users),
        variety=model.variety,
        return_weights=model.return_weights,
    )
