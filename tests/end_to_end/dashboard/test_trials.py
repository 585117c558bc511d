"""A tried photo against the lists on the owner's page, on drawings."""

from collections import Counter

import pytest

from harness.data import drawing, stored_photos
from harness.demo import running_demo
from harness.installation import Installation, bearer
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


@pytest.mark.slow
def test_for_every_restaurant_of_the_demo_trials_agree_with_lists_and_gains_fit_the_scale(tmp_path):
    offsets, gains = Counter(), 0
    with running_demo(Installation(tmp_path, teacher_photos=None)) as demo, demo.client() as client:
        for item_id in (item["item_id"] for item in client.dashboard_restaurants()["items"]):
            overview, ranks = client.dashboard_photos(item_id)["overview"], {}
            for view in overview["groups"] + overview["audiences"]:
                for rank, photo in enumerate(view["photos"], 1):
                    if (name := photo["photo_id"]) not in ranks:
                        trial = client.dashboard_trial(item_id, client.image(photo["url"]))
                        ranks[name] = {own["group"]: own["rank"] for own in trial["placings"]}
                    offsets[abs(ranks[name][view["group"]] - rank)] += 1
            found = client.dashboard_expectations(item_id)["expectations"]
            if gain := found["advice"]["overall_gain"]:
                assert round(found["overall"]["predicted"] + gain, 2) <= found["scale"][1]
                gains += 1
    assert (max(offsets), offsets[0] > 500, gains > 5) == (0, True, True)
