"""Items' hours, zones and chains, and bookings' `at`, over HTTP."""

from datetime import datetime

import pytest

from palate.client.fields import as_sent

BOOKING = {"user_id": "a", "item_id": "x", "type": "book"}


def test_both_services_take_and_give_hours_zones_and_chains(empty):
    for service in empty.serve_both():
        given = {"item_id": "x", "hours": "Mo-Fr 18:00-02:00", "chain": "Oak"}
        service.put("/v1/items", json={"items": [given | {"time_zone": "asia/tokyo"}]})
        refused = service.put("/v1/items", json={"items": [{"item_id": "y", "hours": "9-5"}]})
        assert refused.status_code == 422
        assert refused.json()["detail"].startswith("body.items.0.hours: ")
        assert service.get("/v1/items").json()["items"] == [
            given | {"time_zone": "Asia/Tokyo", "name": None, "city": None}
        ]


def test_a_booking_gives_back_the_time_of_its_meal(empty):
    criteria = empty.serve("criteria")
    booking = as_sent(BOOKING | {"at": datetime.fromisoformat("2099-03-14T19:30+08:00")})
    assert criteria.post("/v1/events", json={"events": [booking]}).json()["added"] == 1
    [event] = criteria.get("/v1/users?user_id=a").json()["events"]
    assert event["at"] == "2099-03-14T11:30:00Z"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": "visit", "at": "2025-03-14T19:30Z"}, "only a book"),
        ({"at": "2099-03-14T19:30"}, "has no offset"),
        ({"at": "9999-12-31T23:00-05:00"}, "too far from today"),
    ],
)
def test_a_bad_meal_time_is_named_and_nothing_is_stored(scratch, fields, cause):
    criteria = scratch.serve("criteria")
    refused = criteria.post("/v1/events", json={"events": [BOOKING, BOOKING | fields]})
    assert refused.status_code == 422
    assert refused.json()["detail"].startswith("body.events.1.at: ")
    assert cause in refused.json()["detail"]
    assert criteria.get("/v1/users?user_id=a").json()["events"] == []
