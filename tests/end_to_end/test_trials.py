"""A tried photo against the lists on the owner's page, on drawings."""

from collections import Counter

import pytest

from harness.data import drawing, stored_photos
from harness.installation import bearer
from harness.spoilt import spoilt


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    counts = Counter(photo.item_id for photo in stored_photos(installation).values())
    ((item_id, _),) = counts.most_common(1)
    return installation, installation.serve("photos"), item_id


def post_trial(world, content, item_id):
    installation, photos, _ = world
    owner = bearer(installation.key("owner", item_id))
    fields = {"data": {"item_id": item_id}, "files": {"file": content}, "headers": owner}
    return photos.post("/v1/dashboard/trials", **fields)


def tried(world, content):
    answer = post_trial(world, content, world[2]).raise_for_status().json()
    return answer | {"placings": {own["group"]: own for own in answer["placings"]}}


def lists(world):
    overview = world[1].ask("GET", "/v1/dashboard/photos", item_id=world[2])["overview"]
    views = overview["groups"] + overview["audiences"]
    return {view["group"]: view["photos"] for view in views if view["photos"]}


@pytest.mark.parametrize("width", ["", "&width=320"])
def test_each_listed_photo_is_tried_at_its_listed_rank(world, width):
    shown = lists(world)
    urls = {photo["photo_id"]: photo["url"] for photos in shown.values() for photo in photos}
    trials = {name: tried(world, world[1].get(url + width).content) for name, url in urls.items()}
    assert len(shown) > 3
    for group, photos in shown.items():
        placings = [trials[photo["photo_id"]]["placings"][group] for photo in photos]
        assert [own["rank"] for own in placings] == list(range(1, len(photos) + 1))
        assert all(own["is_fit"] and min(own["out_of"], 12) == len(photos) for own in placings)


def test_a_spoilt_copy_of_a_listed_photo_is_judged_for_itself(world):
    best = world[1].get(lists(world)["everyone"][0]["url"]).content
    answer = tried(world, spoilt("blurred", best, 1))
    assert (answer["is_in_album"], answer["is_fit"]) == (False, False)
    assert not any(own["is_fit"] for own in answer["placings"].values())


@pytest.mark.parametrize(("subject", "light"), [(0, 0), (1, 0), (2, 1), (3, 0)])
def test_a_new_photo_is_placed_about_where_it_lands_once_uploaded(world, subject, light):
    content, name = drawing(500 + subject, subject, light), f"new {subject}"
    before = tried(world, content)
    world[1].upload("diner-1", world[2], content, photo_id=name, rating=5).raise_for_status()
    after = tried(world, content)
    assert (before["is_in_album"], after["is_in_album"]) == (False, True)
    assert before["is_fit"] == after["is_fit"]
    # Not the same place: one of this small town's users counts as neutral, and it is another now.
    first, second = before["placings"]["everyone"], after["placings"]["everyone"]
    assert abs(first["rank"] - second["rank"]) <= first["out_of"] / 4


def test_an_unknown_or_hidden_restaurant_cannot_try_a_photo(world):
    world[1].ask("PUT", "/v1/items", items=[{"item_id": "shut", "hidden": True}])
    for item_id in ("shut", "unheard of"):
        assert post_trial(world, drawing(0), item_id).status_code == 404
