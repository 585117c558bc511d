"""`palate photos train`: both models and the labeller, in one version."""

import math
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from palate.errors import UnusableModel
from palate.home import Home
from palate.progress import say
from palate.registry.artifacts import Artifact, Manifest, Validation
from palate.registry.tuning import Tuning
from palate.statistics import standard_error
from palate_photos.models.heads import METHODS
from palate_photos.models.photo_set import chunks
from palate_photos.models.simhash import SimHash
from palate_photos.storage import codec
from palate_photos.storage.dataset import Dataset
from palate_photos.training.graphs import elvis_graphs, taste_graphs
from palate_photos.training.labelling import Labelled, label_photos
from palate_photos.training.selection import Trained, train_as_before, train_both
from palate_photos.training.tuning import (
    Split,
    default_settings,
    torch_device,
)

_LARGEST_ACTIVATION = 1e4


class TrainOptions(BaseModel, frozen=True):
    seed: NonNegativeInt = 0
    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    paper_sampling: bool = False


def train(home: Home, options: TrainOptions, force: bool = False, retune: bool = False) -> Manifest:
    device = torch_device(home.settings)
    data = Dataset.read(home.database)
    releases = home.releases("photos")
    served = None if retune else releases.current_manifest()
    artifact = fit(data, label_photos(home, data), options, device, served)
    return releases.publish(artifact, force)


def fit(
    data: Dataset,
    labelled: Labelled,
    options: TrainOptions,
    device: str,
    served: Manifest | None = None,
) -> Artifact:
    """Train both models, and return the artifact to publish.

    It reuses the settings of `served`, unless the data calls for tuning.
    """
    photos = replace(data.photos, quality=labelled.labeller.quality_directions())
    say(f"Training on {len(photos):,} photos by {photos.user_count:,} users ({device})")
    everything = np.arange(len(photos))
    split = Split(photos, everything, *photos.hold_out(photos.latest_reviews(), options.seed))

    settings = default_settings(len(photos), device, options.seed, options.epochs)
    if options.paper_sampling:
        settings = settings.model_copy(update={"sampling": "paper"})
    given = {
        "options": options.model_dump(),
        "features": [data.schema.space, photos.quality is None],
    }
    tuning = Tuning.now(given, {"photos": len(photos), "users": photos.user_count})
    trained = None
    if served and (kept := tuning.kept_from(served)):
        rate = {"learning_rate": served.settings["elvis"]["learning_rate"]}
        earlier = settings.model_copy(update=rate), served.settings["default_method"]
        trained, record = train_as_before(split, *earlier), kept.as_setting(kept.validation)
        if not kept.holds_up(_validation(trained, split)):
            trained = None
    if trained is None:
        trained = train_both(split, settings, options.learning_rate)
        record = tuning.as_setting(_validation(trained, split))

    towers = {method: trained.towers(method, split) for method in METHODS}
    for method, (_, vectors, _) in towers.items():
        if not max(-vectors.min(), vectors.max()) < _LARGEST_ACTIVATION:
            raise UnusableModel(f"training diverged: {method}'s photo tower is not finite")
    simhash = SimHash.fit(photos)
    signatures = [simhash.signatures(photos.features[rows]) for rows in chunks(everything)]
    model = codec.StoredModel(
        schema=data.schema,
        default_method=trained.default_method,
        user_ids=data.user_ids,
        item_ids=data.item_ids,
        photo_ids=[photo.photo_id for photo in data.rows],
        towers=towers,
        simhash=simhash,
        signatures=np.vstack(signatures),
        labeller=labelled.labeller,
        labels=labelled.labels,
        graphs=elvis_graphs(trained.elvis) | taste_graphs(trained.taste),
    )
    chosen = {
        "validation_auc": {method: ranks.mean_auc for method, ranks in trained.ranks.items()},
        "taste": {"learned_share": trained.learned_share, "sharpness": trained.taste.logit_scale},
        "elvis": trained.elvis_settings.model_dump(),
    }
    validation = _validation(trained, split)
    return codec.encode(model, data.position, options.seed, chosen | record, validation)


def _validation(trained: Trained, split: Split) -> Validation | None:
    ranks = trained.ranks[trained.default_method]
    error = standard_error(ranks.auc, split.photos.users[ranks.rows])
    if error == math.inf:
        return None
    return Validation(
        metric="AUC",
        baseline_name="random",
        score=ranks.mean_auc,
        baseline=0.5,
        error=error,
        cases=len(ranks.rows),
    )
