"""The public data sets, read in place. PALATE_DATA names their folder."""

import os
import tempfile
from pathlib import Path

import polars as pl

from palate.files.columns import ReadOptions
from palate.home import Home
from palate.items.importing import import_items
from palate.settings import Settings
from palate_criteria.ingest.event_import import import_events
from palate_criteria.ingest.importing import import_ratings
from palate_criteria.ingest.rating_file import RatingOptions
from palate_criteria.storage.dataset import Dataset
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.storage.photos import read_schema

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PALATE_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / ".benchmarks"

FLICKR = DATA / "flickr-flowers" / "photos.csv"
RESTAURANT_PHOTOS = DATA / "restaurant-photos" / "images"
# Gowalla's check-ins have no dates, so all get this one.
_GOWALLA_DATE = "2010-10-01"


def _ratings(path, **options):
    return lambda database, _: import_ratings(database, DATA / path, RatingOptions(**options))


def _items(database, path):
    import_items(database, "criteria", path, ReadOptions())


_speed_dating = _ratings(
    "speed-dating/ratings.csv",
    criteria=["attr", "sinc", "intel", "fun", "amb", "shar"],
    scale="0:10",
    liked_from=7,
    read=ReadOptions({"user_id": "iid", "item_id": "pid", "overall": "like"}, skip_bad=True),
)


def _mexico(database, folder):
    _ratings("uci-mexico/rating_final.csv", scale="0:2", liked_from=2)(database, folder)
    for name in ("geoplaces2", "chefmozcuisine"):
        _items(database, DATA / f"uci-mexico/{name}.csv")


def _read_movietweetings(name, *columns):
    lines = (DATA / f"movietweetings/{name}.dat").read_text(encoding="utf-8").splitlines()
    return pl.DataFrame([line.split("::") for line in lines], columns, orient="row")


def write_movietweetings(folder):
    ratings = _read_movietweetings("ratings", "user_id", "item_id", "overall", "date")
    ratings.write_csv(folder / "ratings.csv")
    return folder / "ratings.csv"


def _movietweetings(database, folder):
    options = RatingOptions(scale="0:10", liked_from=8)
    import_ratings(database, write_movietweetings(folder), options)
    _read_movietweetings("movies", "item_id", "name", "tags").write_csv(folder / "items.csv")
    _items(database, folder / "items.csv")


def _gowalla(database, folder):
    visits = pl.concat(pl.read_csv(DATA / f"gowalla/{part}.csv.gz") for part in ("train", "test"))
    visits.with_columns(date=pl.lit(_GOWALLA_DATE)).write_csv(folder / "events.csv")
    import_events(database, folder / "events.csv", ReadOptions())


def _kuala_lumpur(database, _):
    import_events(database, DATA / "kuala-lumpur/events.csv", ReadOptions())
    _items(database, DATA / "kuala-lumpur/items.csv")


RATING_SETS = {
    "ITM": _ratings("itm-rec/ratings.csv"),
    "OpenTable": _ratings("opentable/opentable_cleaned.csv"),
    "Yahoo": _ratings(
        "yahoo-movies/yahoo13.inter", criteria=[f"rating{n}" for n in range(1, 5)], scale="1:13"
    ),
    "Hotels": _ratings("tripadvisor-hotels/ratings.csv"),
    "Dating": _speed_dating,
    "Mexico": _mexico,
    "MovieTweetings": _movietweetings,
}
IMPORTS = RATING_SETS | {"KualaLumpur": _kuala_lumpur, "Gowalla": _gowalla}


def data_set(name):
    """As `train` would read it, after a real import."""
    with tempfile.TemporaryDirectory() as folder:
        database = Home.open(Settings(home=folder, database_url=None, store_url=None)).database
        IMPORTS[name](database, Path(folder))
        return Dataset.read(database)


def flickr_home(backbone="dinov2-small", precision=None):
    """The Flickr set, imported once and kept, because extracting its features takes minutes."""
    home = Home.open(
        Settings(home=flickr_folder(backbone, precision), database_url=None, store_url=None)
    )
    with home.database.read() as connection:
        imported = read_schema(connection)
    if not imported:
        import_photos(home, FLICKR, PhotoOptions(backbone, precision))
    return home


def flickr_folder(backbone="dinov2-small", precision=None):
    return WORK / "-".join(filter(None, ["flickr", backbone, precision]))
