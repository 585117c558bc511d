"""The public data sets, read in place. PALATE_DATA names their folder."""

import os
from pathlib import Path

from palate_criteria.dataset import Dataset
from palate_criteria.importing import RatingOptions, read_rating_file

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PALATE_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / ".benchmarks"

FLICKR = DATA / "flickr-flowers" / "photos.csv"
RATING_SETS = {
    "ITM": ("itm-rec/ratings.csv", RatingOptions()),
    "OpenTable": ("opentable/opentable_cleaned.csv", RatingOptions()),
    "Yahoo": (
        "yahoo-movies/yahoo13.inter",
        RatingOptions([f"rating{number}" for number in range(1, 5)], "1:13"),
    ),
    "Hotels": ("tripadvisor-hotels/ratings.csv", RatingOptions()),
}


def rating_set(name):
    path, options = RATING_SETS[name]
    file = read_rating_file(DATA / path, options, None)
    return Dataset.of(file.schema, file)
