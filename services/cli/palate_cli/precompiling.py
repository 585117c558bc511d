"""Fills the kernel cache for an image: `python -m palate_cli.precompiling`.

numba compiles a kernel for the types of the arrays that it is called with. So this does the real
work once, on a generated town: it trains a model and loads it as a service would.
"""

import itertools
import tempfile
from pathlib import Path

import numpy as np

from palate.arrays import Floats
from palate.files.columns import ReadOptions
from palate.home import Home
from palate.items.importing import import_items
from palate.settings import Settings
from palate_cli.demo.town import write_town
from palate_criteria.ingest.event_import import import_events
from palate_criteria.ingest.importing import import_ratings
from palate_criteria.ingest.rating_file import RatingOptions
from palate_criteria.serving.replica import criteria_replica
from palate_criteria.training import publish
from palate_criteria.training.fit import TrainOptions
from palate_photos.models.heads import Head


def compile_criteria(folder: Path) -> None:
    town = folder / "town"
    write_town(town)
    home = Home.open(Settings(home=folder / "home", database_url=None, store_url=None))
    import_ratings(home.database, town / "ratings.csv", RatingOptions())
    import_events(home.database, town / "events.csv", ReadOptions(), False)
    import_items(home.database, "criteria", town / "items.csv", ReadOptions())
    publish.train(home, TrainOptions(), force=True)
    criteria_replica(home).snapshot()


def compile_photos() -> None:
    """Compile the photo kernels by calling them directly, since training would need torch."""
    first = np.zeros(1, int)
    for users, weights in itertools.product(_both_kinds(2, 2), _both_kinds(2)):
        head, photos = Head(0.0, weights), np.zeros((1, 2), np.float32)
        head.best(users[0], photos, first)
        head.logits(users[0], photos)
        head.phi(users, first, photos)


def _both_kinds(*shape: int) -> tuple[Floats, Floats]:
    """A writable array, and a read-only one as a stored version has. To numba, the types differ."""
    stored = np.zeros(shape, np.float32)
    stored.flags.writeable = False
    return stored.copy(), stored


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        compile_criteria(Path(name))
    compile_photos()
