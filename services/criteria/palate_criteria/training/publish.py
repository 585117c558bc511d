"""`palate criteria train`."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from palate.home import Home
from palate.progress import say, watched
from palate.registry.artifacts import Manifest
from palate_criteria.models.methods import METHODS
from palate_criteria.storage import codec
from palate_criteria.storage.dataset import Dataset
from palate_criteria.storage.events import expire_events
from palate_criteria.training.fit import TrainOptions, fit


def train(home: Home, options: TrainOptions, force: bool = False) -> Manifest:
    expire_events(home.database, home.settings.view_days)
    data = Dataset.read(home.database)
    say(f"Training on {data}")
    fitted = fit(data.feedback, data.places, options, watched)
    learning = {name: method.fit for name, method in METHODS.items() if method.fit}
    with threadpool_limits(1):
        states = {
            name: learning[name](data.feedback, options.seed)
            for name in watched(learning, "Fitting the other methods")
        }
    recommender = replace(fitted.model, method_states=states)
    model = codec.StoredModel(data.schema, data.user_ids, data.item_ids, recommender)
    artifact = codec.encode(model, data.position, options.seed, fitted.settings, fitted.validation)
    return home.releases("criteria").publish(artifact, force)
