"""A generated town: diners with planted tastes, restaurants, ratings, events and drawn photos."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from palate.files.inert import csv_text
from palate_cli.demo.drawing import LIGHTS, SUBJECTS, draw_photo
from palate_cli.demo.generated_ratings import CUISINES, generate_ratings

Row = list[Any]

_ADJECTIVES = ("Copper", "Blue", "Little", "Golden", "Old", "Wild")
_NOUNS = ("Ladle", "Olive", "Lantern", "Anchor")
_PLACES = len(_ADJECTIVES) * len(_NOUNS)
_CUISINES = ("Italian", "Japanese", "Mexican", "Indian", "French", "Thai", "Greek", "Seafood")
_EXTRAS = ("Terrace", "Vegetarian", "Wine bar", "Family")
# Latitude and longitude. Two cuisines share each, so a diner's usual places lie together.
_DISTRICTS = ((51.510, -0.130), (51.535, -0.100), (51.490, -0.090), (51.520, -0.180))
_DISTRICT_DEGREES = 0.003
_CRITERIA = ("food", "service", "ambience", "value")
_RATINGS_A_DINER = 8
_PHOTOGRAPHED, _BOOKED, _SAVED, _CLICKED = 0.36, 0.5, 0.1, 0.3
_VIEWS_A_MEAL = 2
_FIRST_DAY, _DAYS = datetime(2025, 1, 1, 19, tzinfo=UTC), 365


@dataclass(frozen=True)
class Files:
    ratings: Path | None
    photos: Path | None
    items: Path | None
    events: Path | None


class _Meal(NamedTuple):
    user: int
    item: int
    stars: list[int]
    date: datetime

    @property
    def ids(self) -> list[str]:
        return [f"diner-{self.user + 1}", _place_id(self.item)]


def write_town(folder: Path, diners: int = 150) -> Files:
    """Write the generated town's CSV files and images, which are the same every time."""
    meals = list(_meals(diners))
    (folder / "images").mkdir(parents=True, exist_ok=True)
    tables: dict[str, list[Row]] = {
        "ratings": [
            ["user_id", "item_id", "overall", *_CRITERIA, "date"],
            *([*meal.ids, *meal.stars, meal.date.isoformat()] for meal in meals),
        ],
        "photos": [
            ["user_id", "item_id", "path", "rating", "credit", "photo_id"],
            *_photos(meals, folder),
        ],
        "items": [["item_id", "name", "city", "tags", "price", "latitude", "longitude"], *_items()],
        "events": [["user_id", "item_id", "type", "date"], *_events(meals)],
    }
    for name, rows in tables.items():
        (folder / f"{name}.csv").write_text(csv_text(rows), encoding="utf-8", newline="")
    return Files(*(folder / f"{name}.csv" for name in tables))


def _place_id(item: int) -> str:
    return f"place-{item + 1}"


def _meals(diners: int) -> Iterator[_Meal]:
    """The generated meals, with ratings and dates. Each restaurant has its own busiest season."""
    random, count = Random(1), diners * _RATINGS_A_DINER
    ratings = generate_ratings(diners, _PLACES, count, opposed=False, skewed=True).ratings
    peaks = [random.uniform(0, _DAYS) for _ in range(_PLACES)]
    stars = (1 + 4 * ratings.values).astype(int).tolist()
    for user, item, own in zip(ratings.users.tolist(), ratings.items.tolist(), stars, strict=True):
        day = int(random.triangular(0, _DAYS, peaks[item]))
        yield _Meal(user, item, own, _FIRST_DAY + timedelta(days=day))


def _items() -> Iterator[Row]:
    random = Random(0)
    names = [f"The {first} {second}" for first, second in itertools.product(_ADJECTIVES, _NOUNS)]
    random.shuffle(names)
    for item, name in enumerate(names):
        tags = f"{_CUISINES[item % CUISINES]}|{random.choice(_EXTRAS)}"
        centre = _DISTRICTS[item % len(_DISTRICTS)]
        place = [round(random.gauss(degrees, _DISTRICT_DEGREES), 5) for degrees in centre]
        yield [_place_id(item), name, "Generated Town", tags, "$" * random.randint(1, 4), *place]


def _photos(meals: list[_Meal], folder: Path) -> Iterator[Row]:
    random = Random(2)
    photographed = [meal for meal in meals if random.random() < _PHOTOGRAPHED]
    # The API's examples report photo-1 of place-1, so its owner must be able to see that one.
    first = max(photographed, key=lambda meal: (meal.item == 0, meal.stars[0]))
    later = itertools.count(2)
    for meal in photographed:
        number = 1 if meal is first else next(later)
        is_usual = random.random() < 0.8
        subject = meal.user % len(SUBJECTS) if is_usual else random.randrange(len(SUBJECTS))
        path = f"images/{'-'.join(meal.ids)}.jpg"
        image = draw_photo(subject, meal.user % len(LIGHTS), meal.item / _PLACES, random)
        image.save(folder / path, comment=SUBJECTS[subject])
        yield [*meal.ids, path, meal.stars[0], f"Drawing {number}", f"photo-{number}"]


def _events(meals: list[_Meal]) -> Iterator[Row]:
    """Event rows for each meal: random views and a click in the week before, then the visit."""
    random = Random(3)
    for meal in meals:
        user_id, item_id = meal.ids
        looked = (meal.date - timedelta(days=random.randint(1, 7))).isoformat()
        for seen in map(_place_id, random.sample(range(_PLACES), _VIEWS_A_MEAL)):
            yield [user_id, seen, "view", looked]
            if random.random() < _CLICKED:
                yield [user_id, seen, "click", looked]
        yield [user_id, item_id, "click", looked]
        for kind, chance in (("save", _SAVED), ("book", _BOOKED)):
            if random.random() < chance:
                yield [user_id, item_id, kind, looked]
        yield [user_id, item_id, "visit", meal.date.isoformat()]
