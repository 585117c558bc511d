"""Opening hours: `Schedules` against the library's own answers."""

import csv
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from opening_hours import OpeningHours

from harness.public_data import DATA
from palate.hours import NO_HOURS, Schedules
from palate.zones import coordinates_of, zone_of

PARIS = {"latitude": 48.85, "longitude": 2.35}
PLACES = [
    PARIS,
    {"latitude": 48.58, "longitude": 7.75, "time_zone": "Europe/Paris"},
    {"latitude": 52.52, "longitude": 13.40, "time_zone": "Europe/Paris"},  # other holidays
    {"latitude": 69.65, "longitude": 18.96},  # the midnight sun
    {"latitude": 40.71, "longitude": -74.01},
    {"latitude": -34.93, "longitude": 138.60},  # half an hour off UTC's hours
    {"time_zone": "Australia/Lord_Howe"},  # its clocks move by half an hour
    {"time_zone": "America/Havana"},  # its clocks move at midnight
    {"time_zone": "Asia/Kathmandu"},
    {"latitude": 48.85},
    {},
]
# Changes of clocks in those places, holidays, and midsummer, in UTC.
DAYS_OF_NOTE = [
    *("2026-03-29T01:00", "2026-10-25T01:00", "2026-03-08T06:00", "2026-11-01T05:30"),
    *("2026-04-04T15:45", "2026-10-03T16:00", "2026-07-13T22:00", "2026-12-25T00:00"),
    "2026-06-21T21:00",
]


def library_says(details, moment):
    zone = details.get("time_zone")
    coordinates = coordinates_of(details)
    hours = OpeningHours(details["hours"], timezone=zone and ZoneInfo(zone), coords=coordinates)
    if zone or coordinates:
        return hours.is_open(moment.astimezone(ZoneInfo("UTC")))
    return hours.is_open(moment.replace(tzinfo=None))


def is_open(details, moment):
    schedules, [code] = Schedules().with_items([details])
    return schedules.open_at(datetime.fromisoformat(moment))[code]


def random_hours(rng):
    def clock():
        return f"{rng.choice([0, 1, 2, 2, 3, 9, 18, 23]):02}:{rng.choice([0, 0, 15, 30, 59]):02}"

    def rule():
        days = ["", "Mo-Fr", "Sa,Su", "Su[-1]", "PH", "PH -1 day", "Dec 24", "Mar-Oct", "week 13"]
        spans = [f"{clock()}-{clock()}"] * 4 + [f"{clock()}-26:30", f"{clock()}+", "00:00-24:00"]
        spans += ["sunrise-sunset", "(sunset-01:00)-02:00", "Dusk-Dawn"]
        state = ["", "", "", "off", "unknown", '"ring first"']
        return " ".join(filter(None, map(rng.choice, (days, spans, state))))

    return rng.choice(["; ", ", ", " || "]).join(rule() for _ in range(rng.randint(1, 3)))


def assert_as_the_library(items, moments):
    schedules, codes = Schedules().with_items(items)
    for moment in moments:
        answers = schedules.open_at(moment)[codes].tolist()
        assert answers == [library_says(item, moment) for item in items], moment


@pytest.mark.parametrize("day", DAYS_OF_NOTE)
def test_every_answer_is_the_librarys(day):
    rng = random.Random(day)
    items = [{"hours": random_hours(rng), **rng.choice(PLACES)} for _ in range(200)]
    items += [{"hours": "24/7", **place} for place in PLACES]
    middle = datetime.fromisoformat(day).replace(tzinfo=UTC)
    seconds = [rng.randrange(-86_400, 86_400) for _ in range(40)]
    seconds += [900 * quarter - early for quarter in range(-8, 9) for early in (0, 1)]
    offsets = [timezone(timedelta(minutes=rng.choice([0, -360, 345]))) for _ in seconds]
    moments = [middle + timedelta(seconds=own) for own in seconds]
    assert_as_the_library(items, map(datetime.astimezone, moments, offsets))


def test_real_hours_get_the_librarys_answers():
    path = DATA / "uci-mexico/hours.csv"
    if not path.exists():
        pytest.skip(f"the public data is absent: {path}")
    with path.open() as file:
        items = [
            {"hours": row["hours"], "time_zone": "America/Mexico_City"}
            for row in csv.DictReader(file)
        ]
    start = datetime(2012, 3, 26, tzinfo=UTC)  # the clocks changed that Sunday
    assert_as_the_library(items, (start + timedelta(minutes=97 * step) for step in range(110)))


@pytest.mark.parametrize(
    ("hours", "moment", "expected"),
    [
        ("Fr 18:00-02:00", "2026-01-10T01:30+01:00", True),
        ("Fr 18:00-02:00", "2026-01-10T01:30+00:00", False),
        ("09:00-10:00", "2026-03-28T07:30Z", False),
        ("09:00-10:00", "2026-03-29T07:30Z", True),
        ("24/7; PH off", "2026-07-14T12:00Z", False),
        ("24/7; PH off", "2026-07-15T12:00Z", True),
        ("sunrise-sunset", "2026-06-21T21:00+02:00", True),
        ("sunrise-sunset", "2026-12-21T18:00+01:00", False),
        ("24/7 unknown", "2026-01-10T12:00Z", False),
    ],
)
def test_known_answers_in_paris(hours, moment, expected):
    assert is_open({"hours": hours, **PARIS}, moment) == expected


def test_hours_with_no_place_follow_the_askers_clock():
    schedules, [code] = Schedules().with_items([{"hours": "12:00-14:00"}])
    noon = datetime.fromisoformat("2026-01-10T12:00+08:00")
    assert schedules.open_at(noon)[code]
    assert not schedules.open_at(noon.astimezone(UTC))[code]


def test_items_share_a_code_unless_their_answers_may_differ():
    lyon = {"latitude": 45.76, "longitude": 4.84}
    items = [
        {"hours": hours, **place}
        for hours in (None, "Mo-Fr", "sunrise-sunset")
        for place in (PARIS, lyon, {"time_zone": "Asia/Tokyo"})
    ]
    assert Schedules().with_items(items)[1] == [NO_HOURS] * 3 + [1, 1, 2, 3, 4, 5]


def test_more_items_leave_the_earlier_schedules_as_they_were():
    noon = datetime(2026, 1, 10, 12, tzinfo=UTC)
    first, _ = Schedules().with_items([{"hours": "24/7"}])
    first.open_at(noon)
    opened, _ = first.with_items([{"hours": "Sa"}])
    closed, _ = first.with_items([{"hours": "Su"}])
    assert opened.open_at(noon).tolist() == [False, True, True]
    assert closed.open_at(noon).tolist() == [False, True, False]
    assert first.open_at(noon).tolist() == [False, True]
    assert first.with_items([{"hours": "24/7"}]) == (first, [1])
    assert Schedules().open_at(noon).tolist() == [False]


def test_threads_may_ask_at_once():
    schedules, [code] = Schedules().with_items([{"hours": "12:30-14:00"}])
    moments = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=41 * n) for n in range(3_000)]
    with ThreadPoolExecutor(4) as pool:
        answers = [answer[code] for answer in pool.map(schedules.open_at, moments)]
    assert answers == ["12:30" <= f"{moment:%H:%M}" < "14:00" for moment in moments]


@pytest.mark.parametrize(
    "details",
    [
        {"hours": "(sunset+03:00)-25:00", "latitude": 59.91, "longitude": 10.75},  # it panics
        {"hours": "whenever"},
        {"hours": "24/7", "time_zone": "Mars/Olympus"},
    ],
)
def test_hours_that_the_library_fails_on_are_not_open(details):
    assert not is_open(details, "2026-06-21T12:00Z")


def test_a_zone_is_the_given_one_or_else_that_of_the_coordinates():
    assert zone_of({**PARIS, "time_zone": "Asia/Tokyo"}) == "Asia/Tokyo"
    assert zone_of(PARIS) == "Europe/Paris"
    assert zone_of({"latitude": 51.48, "longitude": 0.0}) == "Europe/London"
    assert zone_of({"latitude": 48.85}) is None


def test_a_site_with_no_hours_or_coordinates_loads_neither_library():
    program = (
        "import sys, palate.details, palate.hours, palate.zones;"
        "palate.hours.Schedules().with_items([{}]); palate.zones.zone_of({});"
        "assert not {'opening_hours', 'tzfpy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
