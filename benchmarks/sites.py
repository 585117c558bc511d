"""Imported and trained installations to measure. Each is built once, and copied for each use."""

import shutil
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from benchmarks import cities
from benchmarks.measuring import QUICK
from harness.data import write_vectors
from harness.installation import Installation
from harness.public_data import IMPORTS, WORK, flickr_folder, flickr_home
from palate.database.journal import record_metadata
from palate_photos.models.generated import generate_photos
from palate_photos.models.labels import APPEAL, OF_A_RESTAURANT, SUBJECT
from palate_photos.storage.photos import read_schema

# What serving costs does not depend on how well the network was trained.
_BRIEFLY = "--epochs", 1, "--learning-rate", 0.001


def _small(installation):
    """Real: OpenTable's ratings, and Flickr's photos through the real backbone."""
    flickr_home().database.engine.dispose()
    shutil.copytree(flickr_folder(), installation.folder / "home")
    IMPORTS["OpenTable"](installation.home.database, installation.folder)
    installation.run("criteria", "train")
    installation.run("photos", "train", *_BRIEFLY)


def _gowalla(installation):
    """Real: a million visits to 40,981 places, with no ratings, details or photos."""
    IMPORTS["Gowalla"](installation.home.database, installation.folder)
    installation.run("criteria", "train")


def _generated(installation, city):
    for write in (cities.write_ratings, cities.write_items, cities.write_photos):
        cities.apart(write, installation.folder, city)
    installation.run("criteria", "import", "ratings.csv")
    installation.run("criteria", "import-items", "items.csv")
    installation.run("criteria", "train")
    installation.run("photos", "import", "photos.parquet")
    (installation.folder / "photos.parquet").unlink()
    installation.run("photos", "train", *_BRIEFLY)
    _pose_as_images(installation.home)


def _crowded(installation):
    """Generated: one album of 20,000 photos."""
    write_vectors(installation.folder / "photos.parquet", generate_photos(5_000, 1, 20_000, 256))
    installation.run("photos", "import", "photos.parquet")
    installation.run("photos", "train", *_BRIEFLY)


def _pose_as_images(home):
    """So that the service signs links, takes uploads and has subjects, as a real one does."""
    with home.database.write("photos") as write:
        schema = asdict(replace(read_schema(write.connection), space=cities.SPACE))
        record_metadata(write, "schema", schema, overwrite=True)
    home.store.put(cities.SPACE.graph_key, flickr_home().store.get(cities.SPACE.graph_key))
    releases, random = home.releases("photos"), np.random.default_rng(0)
    artifact = releases.load(next(releases.lineage()).version)
    artifact.manifest.settings["schema"] = schema
    labels = artifact.arrays["labels"]
    labels[:, SUBJECT] = random.choice(OF_A_RESTAURANT, len(labels))
    labels[:, APPEAL] = random.random(len(labels))
    releases.publish(artifact)


_BUILDERS = {
    "small": _small,
    "Gowalla": _gowalla,
    "crowded": _crowded,
    "tenth": partial(_generated, city=cities.LONDON.divided_by(10)),
    "London": partial(_generated, city=cities.LONDON),
}
LARGE = "tenth" if QUICK else "London"
REAL_AND_LARGE = ["Gowalla", LARGE]


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return Installation(folder)


def built(name):
    """The site's folder, with its home and, for a generated one, its files."""
    folder = WORK / "sites" / name
    if not (folder / "built").exists():
        installation = fresh(folder)
        _BUILDERS[name](installation)
        installation.close()
        (folder / "built").touch()
    return folder


@contextmanager
def site(name, **settings):
    """A copy to change freely, with the default pace of polling."""
    folder = WORK / "sites" / f"{name}-copy"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(built(name), folder)
    installation = Installation(folder, poll_seconds=0.5, **settings)
    try:
        yield installation
    finally:
        installation.close()
        shutil.rmtree(folder)
