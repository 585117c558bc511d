"""Reasons are true as they are worded, on a generated city."""

from collections import Counter
from datetime import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.generated_city import (
    CLOCK,
    DINERS,
    KINDS,
    PLACES,
    cards,
    kind_of,
    km,
    similar,
    visits,
)


def _history(city, user_id):
    own = city.ask("GET", "/v1/users", user_id=user_id)
    stars = {rating["item_id"]: rating["overall"] for rating in own["ratings"]}
    return stars, Counter((event["item_id"], event["type"]) for event in own["events"])


def _guests():
    guests = {item_id: set() for item_id in PLACES}
    for user_id, item_id, _ in visits():
        guests[item_id].add(user_id)
    return guests


GUESTS = _guests()
_NAMED = {own["name"]: own for own in PLACES.values()}


def _is_true(reason, card, stars, events, hour):
    """Whether a reason is true as worded, judged from the stored rows alone."""
    item_id, cited, tag = card["item_id"], reason.get("item_id"), reason.get("tag")
    own, guests = PLACES[item_id], GUESTS[item_id]
    been = {key for key, kind in events if kind in ("visit", "book")} | set(stars)
    picked = been | {key for key, kind in events if kind != "view"}
    peers = [GUESTS[k] for k, o in PLACES.items() if tag in o["tags"] and o["city"] == own["city"]]
    is_alike = cited and kind_of(cited) == kind_of(item_id)
    return {
        "because_you_liked": lambda: stars[cited] >= 4 and is_alike,
        "because_you_visited": lambda: events[cited, "visit"] and is_alike,
        "because_you_booked": lambda: events[cited, "book"] and is_alike,
        "guests_also_go": lambda: cited in been and len(GUESTS[cited] & guests) >= 3,
        "your_regular": lambda: events[item_id, "visit"] >= 3 or events[item_id, "book"] >= 3,
        "you_liked": lambda: stars[item_id] >= 4,
        "you_have_been": lambda: events[item_id, "visit"] or item_id in stars,
        "you_booked": lambda: events[item_id, "book"],
        "you_saved": lambda: events[item_id, "save"],
        "you_looked": lambda: events[item_id, "click"],
        "matches_taste": lambda: tag == kind_of(item_id) and tag in map(kind_of, picked),
        "near_your_places": lambda: (
            reason["name"] in {PLACES[key]["name"] for key in been}
            and km(_NAMED[reason["name"]], own) < 1.01
        ),
        "in_your_area": lambda: (
            abs(min(km(PLACES[key], own) for key in been - {item_id}) - reason["km"]) < 0.11
        ),
        "short_walk": lambda: abs(16 * card["distance_km"] - reason["minutes"]) <= 1,
        "busy_then": lambda: (hour - KINDS[kind_of(item_id)] + 3) % 24 <= 6,
        "popular": lambda: len(guests) >= 10,
        "popular_of_kind": lambda: sum(len(other) > len(guests) + 1 for other in peers) < 3,
        "others_go_here": lambda: len(guests) >= 3,
        "little_known": lambda: len(guests) < 3,
    }.get(reason["type"], lambda: reason["type"] in ("trending", "well_rated"))()


@settings(max_examples=40)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(list(PLACES)[:60]),
            st.sampled_from(["view", "click", "save", "book", "visit", 1, 3, 5]),
        ),
        max_size=8,
    ),
    user_id=st.sampled_from(["anyone", *DINERS[5:15]]),
    hour=st.integers(0, 23),
    is_near=st.booleans(),
    include_rated=st.booleans(),
)
def test_each_reason_is_true_as_worded(city, rows, user_id, hour, is_near, include_rated):
    city.ask("DELETE", "/v1/users", user_ids=["anyone"])
    for item_id, what in rows:
        if isinstance(what, int):
            city.rate("anyone", item_id, what)
        else:
            event = {"user_id": "anyone", "item_id": item_id, "type": what}
            city.ask("POST", "/v1/events", events=[event])
    near = {"near": {"latitude": 3.12, "longitude": 101.62}} if is_near else None
    at = datetime(2026, 3, 2, hour, tzinfo=CLOCK).isoformat()
    listed = cards(city, user_id=user_id, at=at, filter=near, include_rated=include_rated, limit=30)
    history = _history(city, user_id)
    for card in listed:
        assert [own for own in card["reasons"] if not _is_true(own, card, *history, hour)] == []
    city.ask("DELETE", "/v1/users", user_ids=["anyone"])


def test_a_party_is_told_what_suits_them_and_nothing_of_a_member(city):
    listed = cards(city, user_ids=["d0", "d6", "d12"], include_rated=True, limit=100)
    types = Counter(reason["type"] for card in listed for reason in card["reasons"])
    assert 0 < types.pop("suits_everyone") <= 25
    assert types.keys() <= {
        "popular",
        "popular_of_kind",
        "trending",
        "well_rated",
        "others_go_here",
        "little_known",
    }


def test_nothing_is_said_to_suit_a_member_who_is_unknown_or_far_away(city):
    for other in ("nobody", "d9"):
        listed = cards(city, user_ids=["d0", other], limit=100)
        assert "suits_everyone" not in [own["type"] for card in listed for own in card["reasons"]]


def test_a_place_is_not_called_busy_while_it_is_closed(city):
    def is_busy():
        (card,) = cards(city, item_ids=["p0"], at="2026-03-02T08:00+08:00")
        return "busy_then" in [reason["type"] for reason in card["reasons"]]

    for hours, expected in (("17:00-22:00", False), ("06:00-12:00", True), (None, True)):
        city.ask("PUT", "/v1/items", items=[{"item_id": "p0", "hours": hours}])
        assert is_busy() == expected


def test_same_guests_ends_with_the_guests_deletion(city):
    def sharing(service):
        page = similar(service, "p1", limit=300)
        return [c["item_id"] for c in page if "same_guests" in [r["type"] for r in c["reasons"]]]

    other = sharing(city)[0]
    city.ask("DELETE", "/v1/users", user_ids=sorted(GUESTS["p1"] & GUESTS[other])[2:])
    assert other not in sharing(city)
    assert other not in sharing(city.installation.serve("criteria"))
