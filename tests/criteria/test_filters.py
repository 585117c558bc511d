"""Filters equal a plain loop over the items."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate_criteria.serving.filters import Filters, Near
from palate_criteria.serving.lists import ListRequest, for_user
from palate_criteria.serving.replica import criteria_replica

TAGS = ["Thai", "Bar", "Vegan"]
# Either side of the date line, and by the pole.
CENTRES = [(-17.0, 179.99), (-17.0, -179.99), (89.99, 10.0)]


@pytest.fixture(scope="module")
def town_index(install_for_module):
    return criteria_replica(install_for_module(with_town=True).home).snapshot()


def with_items(index, items):
    return index.with_catalogue(index.catalogue.with_details(items))


@pytest.fixture(scope="module")
def index(town_index):
    random, items = np.random.default_rng(0), {}
    for number in range(300):
        north, east = np.add(CENTRES[number % 3], random.normal(0, 0.05, 2)).tolist()
        details = {
            "tags": [tag for tag in TAGS if random.random() < 0.5],
            "price": float(random.choice([0, 1, 2.1, 3])),
            "latitude": min(north, 90),
            "longitude": (east + 180) % 360 - 180,
        }
        items[f"i{number}"] = {name: own for name, own in details.items() if random.random() < 0.9}
    return with_items(town_index, items)


def haversine(details, near):
    north, other = math.radians(details["latitude"]), math.radians(near.latitude)
    across = math.sin(math.radians(details["longitude"] - near.longitude) / 2) ** 2
    half = math.sin((north - other) / 2) ** 2 + math.cos(north) * math.cos(other) * across
    return 2 * 6371 * math.asin(math.sqrt(half))


def passes(details, filters):
    tags, near = {tag.lower() for tag in details.get("tags", [])}, filters.near
    is_placed = {"latitude", "longitude"} <= details.keys()
    return (
        {tag.lower() for tag in filters.tags} <= tags
        and not tags & {tag.lower() for tag in filters.exclude_tags}
        and (filters.max_price is None or details.get("price", math.inf) <= filters.max_price)
        and (near is None or (is_placed and haversine(details, near) <= near.km))
    )


SOME_TAGS = st.lists(st.sampled_from(["thai", "BAR", "Vegan", "unheard of"]), max_size=2)
NEAR = st.builds(
    lambda at, km: Near(*at, km), st.sampled_from(CENTRES), st.sampled_from([3, 8, 5e4])
)


@given(SOME_TAGS, SOME_TAGS, st.sampled_from([None, 0, 2.1, 2.0999999]), st.none() | NEAR)
def test_filters(index, tags, exclude_tags, max_price, near):
    filters = Filters(tags=tags, exclude_tags=exclude_tags, max_price=max_price, near=near)
    answer, items = (
        for_user(index, "anyone", ListRequest(999, filters=filters)),
        index.catalogue.items,
    )
    expected = [item_id for item_id, details in items.items() if passes(details, filters)]
    assert sorted(item["item_id"] for item in answer["items"]) == sorted(expected)
    assert answer["total"] == len(expected)
    for item in answer["items"] if near else ():
        assert item["distance_km"] == pytest.approx(haversine(items[item["item_id"]], near))


@pytest.mark.parametrize("method", ["blend", "most-liked"])
@pytest.mark.parametrize("size", [7, 50])
def test_pages_neither_repeat_nor_skip(index, method, size):
    def listed(limit, offset):
        answer = for_user(index, "diner-1", ListRequest(limit, offset, method))
        return [item["item_id"] for item in answer["items"]]

    pages = [item_id for offset in range(0, 350, size) for item_id in listed(size, offset)]
    assert pages == listed(999, 0)
    assert len(set(pages)) == for_user(index, "diner-1", ListRequest())["total"] > 300


def test_the_three_of_100000_that_pass_are_found(town_index):
    items = {f"i{number}": {"price": 2} for number in range(100_000)}
    rare = ["i10", "i54321", "i99999"]
    index = with_items(town_index, items | {item_id: {"price": 0.5} for item_id in rare})
    answer = for_user(index, "diner-1", ListRequest(filters=Filters(max_price=0.5)))
    assert [item["item_id"] for item in answer["items"]] == rare
