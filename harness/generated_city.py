"""A generated site with bestsellers, kinds, meal times, chains, regulars and a distant town."""

import math
from datetime import datetime, timedelta, timezone
from random import Random

from harness.data import import_events_text, import_text, train_criteria
from palate.files.columns import ReadOptions
from palate.files.inert import csv_text
from palate.items.importing import import_items

CLOCK = timezone(timedelta(hours=8))
# Each kind's usual hour.
KINDS = {"Bakery": 8, "Noodles": 13, "Thai": 19, "Grill": 20, "Café": 16, "Bar": 23}
_PLACE_COUNT, _DINER_COUNT, _DAYS = 240, 400, 200
# Some of those who stay in the south.
DINERS = [f"d{number}" for number in range(60) if number % 10 != 9]
BESTSELLERS = [f"p{number}" for number in range(4)]
# The last places are 300 km to the north, and have diners of their own.
FAR = [f"p{number}" for number in range(_PLACE_COUNT - 24, _PLACE_COUNT)]
CHAIN = [f"p{number}" for number in range(6, 42, len(KINDS))]
_FIRST_DAY = datetime(2025, 1, 1, tzinfo=CLOCK)


def _details():
    random, found = Random(0), {}
    for number in range(_PLACE_COUNT):
        item_id = f"p{number}"
        found[item_id] = {
            "name": f"Place {number}",
            "city": "Northtown" if item_id in FAR else "Bandar Ré",
            "tags": ["Restaurant", list(KINDS)[number % len(KINDS)]],
            "price": random.randint(1, 4),
            "latitude": (5.8 if item_id in FAR else 3.1) + random.random() / 20,
            "longitude": 101.6 + random.random() / 20,
            "chain": "Crumbs" if item_id in CHAIN else "",
        }
    return found


PLACES = _details()


def visits():
    """Rows of (user, item, time). Each diner has a usual kind, and returns to some places."""
    random, rows = Random(0), []
    for diner in range(_DINER_COUNT):
        town = [item_id for item_id in PLACES if (item_id in FAR) == (diner % 10 == 9)]
        kind = list(KINDS)[diner % len(KINDS)]
        usual, own = [key for key in town if kind in PLACES[key]["tags"]], []
        for day in sorted(random.sample(range(_DAYS), random.randint(2, 12))):
            options = [town[: len(BESTSELLERS)], usual, town, own or usual]
            own.append(random.choice(random.choices(options, [4, 2, 2, 2])[0]))
            hour = random.gauss(KINDS[PLACES[own[-1]]["tags"][1]], 1)
            rows.append((f"d{diner}", own[-1], _FIRST_DAY + timedelta(days=day, hours=hour)))
    return rows


def serve_city(installation):
    """The criteria service, trained on the city. One visit in seven is also rated."""
    random, rows = Random(0), visits()
    dated = [[user, item, when.isoformat(timespec="seconds")] for user, item, when in rows]
    rated = [[*row, random.choice([1, 3, 4, 5, 5])] for row in dated[::7]]
    import_text(installation, csv_text([["user_id", "item_id", "date", "overall"], *rated]))
    import_events_text(installation, csv_text([["user_id", "item_id", "date"], *dated]))
    table = [
        [key, *(own | {"tags": "|".join(own["tags"])}).values()] for key, own in PLACES.items()
    ]
    path = installation.write("items.csv", csv_text([["item_id", *PLACES["p0"]], *table]))
    import_items(installation.home.database, "criteria", path, ReadOptions())
    train_criteria(installation)
    service = installation.serve("criteria")
    service.installation = installation
    return service


def cards(service, /, **fields):
    return service.ask("POST", "/v1/recommendations", **fields)["items"]


def similar(service, item_id, **fields):
    return service.ask("POST", "/v1/similar", item_id=item_id, **fields)["items"]


def kind_of(item_id):
    return PLACES[item_id]["tags"][1]


def km(first, second):
    """The distance between two places' details, close enough this near the equator."""
    return 111.2 * math.dist(*((own["latitude"], own["longitude"]) for own in (first, second)))
