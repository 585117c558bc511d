"""Files of a generated city, at London's size or a part of it."""

import multiprocessing
import time
from typing import NamedTuple

import numpy as np
import polars as pl

from harness.data import write_vectors
from palate.limits import DAY_SECONDS
from palate_cli.demo.generated_ratings import CUISINES, generate_ratings
from palate_photos.models.generated import generate_photos
from palate_photos.vision.space import DEFAULT_BACKBONE, FeatureSpace

SPACE = FeatureSpace.of_backbone(DEFAULT_BACKBONE, int8=True)
_CENTRE = 51.5, -0.1
_SPREAD_DEGREES = 0.08
_RATED_PHOTO_SHARE = 0.5


class City(NamedTuple):
    users: int
    items: int
    ratings: int
    photos: int

    def divided_by(self, divisor):
        return City._make(count // divisor for count in self)


LONDON = City(134_816, 13_888, 1_348_160, 479_798)


def write_ratings(folder, city):
    ratings = generate_ratings(city.users, city.items, city.ratings).ratings
    names = ["overall", "food", "service", "ambience", "value"]
    frame = pl.DataFrame((1 + 4 * ratings.values).astype(int), names).with_columns(
        user_id="u" + pl.Series(ratings.users).cast(pl.String),
        item_id="i" + pl.Series(ratings.items).cast(pl.String),
    )
    # A site's export is in the order of arrival, and not of its users.
    frame.sample(fraction=1, shuffle=True, seed=0).write_csv(folder / "ratings.csv")


def write_items(folder, city):
    random, numbers = np.random.default_rng(0), range(city.items)
    latitudes, longitudes = random.normal(_CENTRE, _SPREAD_DEGREES, (city.items, 2)).T
    columns = {
        "item_id": [f"i{number}" for number in numbers],
        "name": [f"Place {number}" for number in numbers],
        "city": "London",
        "tags": [f"Cuisine {number % CUISINES}|Style {number % 31}" for number in numbers],
        "price": random.integers(1, 5, city.items),
        "latitude": latitudes,
        "longitude": longitudes,
    }
    pl.DataFrame(columns).write_csv(folder / "items.csv")


def write_events(folder, city):
    """Views and clicks of the last month, a fifth as many as the ratings."""
    random, count = np.random.default_rng(0), city.ratings // 5
    seconds = time.time() - 30 * DAY_SECONDS * random.random(count)
    columns = {
        "user_id": "u" + pl.Series(random.integers(city.users, size=count)).cast(pl.String),
        "item_id": "i" + pl.Series(random.integers(city.items, size=count)).cast(pl.String),
        "type": random.choice(["view", "click"], count, p=[0.9, 0.1]),
        "date": seconds.astype(int),
    }
    pl.DataFrame(columns).write_csv(folder / "events.csv")


def write_photos(folder, city):
    photos = generate_photos(city.users, city.items, city.photos, SPACE.width)
    random = np.random.default_rng(0)
    stars = random.choice([2.0, 4.0, 5.0], len(photos))
    stars[random.random(len(photos)) > _RATED_PHOTO_SHARE] = np.nan
    ratings = pl.Series(stars, nan_to_null=True)
    write_vectors(folder / "photos.parquet", photos, city="London", rating=ratings)


def apart(write, *arguments):
    """In its own process: a child's peak memory starts from its parent's."""
    process = multiprocessing.get_context("spawn").Process(target=write, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0
