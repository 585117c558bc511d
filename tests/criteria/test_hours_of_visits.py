"""When each place is visited, as learned from visits and from bookings' meal times."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from harness.data import import_events_text
from harness.generated_visits import DAY
from harness.planted import ITEMS, rows_of
from palate_criteria.components.crowds import Crowds
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Kind
from palate_criteria.data.places import Places
from palate_criteria.storage.dataset import Dataset

ZONE, CONFIG = ZoneInfo("America/New_York"), RankerConfig()
BAKERY, BAR, NEW_BAKERY = 0, 1, 2
PLACES = Places.of(
    [{"time_zone": ZONE.key, "tags": ["bar" if item == BAR else "bakery"]} for item in range(ITEMS)]
)


def meals(kind=Kind.VISIT, zone=ZONE, hours=(8, 21)):
    """Sixty guests each, half of them in winter and half in summer."""
    rows = [
        (user, item, kind, datetime(2025, 1 + user % 2 * 6, 9, hour, tzinfo=zone).timestamp() / DAY)
        for item, hour in zip((BAKERY, BAR), hours, strict=True)
        for user in range(60)
    ]
    return rows_of(rows, 60)


def lifts(feedback, hour):
    crowds = Crowds.fit(feedback, PLACES, CONFIG)
    return crowds.hour_lifts(PLACES, datetime(2026, 7, 1, hour, tzinfo=ZONE), CONFIG)


def test_hours_are_the_places_own_and_a_new_place_takes_its_kinds():
    found = lifts(meals(), 8)
    assert min(found[BAKERY], found[NEW_BAKERY]) > 1.5 > 0.1 > found[BAR]
    winter = Crowds.fit(meals().take(meals().users % 2 == 0), PLACES, CONFIG)
    assert Crowds.fit(meals(), PLACES, CONFIG).by_hour == pytest.approx(
        2 * winter.by_hour, abs=1e-4
    )


def test_an_hour_at_which_nobody_eats_favours_no_place():
    assert lifts(meals(), 14) == pytest.approx(1, abs=0.01)


def test_a_booking_counts_at_its_meal_and_not_without_one():
    booked = meals(Kind.BOOK, hours=(5, 18))
    assert not Crowds.fit(booked, PLACES, CONFIG).has_hours
    ahead = replace(booked, lead_times=np.full(len(booked), 3 * 3600, np.float32))
    assert lifts(ahead, 8) == pytest.approx(lifts(meals(), 8), abs=1e-4)


def test_a_bookings_meal_reaches_training(install):
    installation = install()
    rows = "a,x,book,2025-01-01T10:00Z,2025-01-01T19:00Z\nb,x,visit,2025-01-01T10:00Z,\n"
    import_events_text(installation, "user_id,item_id,type,date,at\n" + rows)
    found = Dataset.read(installation.home.database).feedback.lead_times
    assert found.tolist() == pytest.approx([9 * 3600, np.nan], nan_ok=True)


@pytest.mark.parametrize("zone", [ZONE, ZoneInfo("UTC")])
def test_dates_with_no_time_of_day_teach_nothing(zone):
    assert not Crowds.fit(meals(zone=zone, hours=(0, 0)), PLACES, CONFIG).has_hours


def test_local_times_that_were_stored_as_utc_are_recognised():
    assert lifts(meals(zone=ZoneInfo("UTC")), 8) == pytest.approx(lifts(meals(), 8), abs=1e-4)


def test_a_regular_counts_as_one_guest():
    daily = rows_of([(0, BAKERY, Kind.VISIT, day + 0.6) for day in range(20_000, 20_050)])
    assert Crowds.fit(daily, PLACES, CONFIG).by_hour.sum() == pytest.approx(1)


def test_a_site_whose_guests_really_come_at_night_keeps_its_hours():
    crowds = Crowds.fit(meals(hours=(3, 23)), PLACES, CONFIG)
    assert crowds.by_hour[:, BAKERY].argmax() in (2, 3)
    assert crowds.night_share > 0.4
