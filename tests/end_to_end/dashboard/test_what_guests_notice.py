"""The dashboard's findings about photos, and the owner's cover, on drawings."""

import pytest

from harness.data import drawing
from harness.installation import bearer

FOOD, DRINK, INSIDE, OUTSIDE = range(4)


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    return installation, installation.serve("photos")


def overview(world, item_id):
    installation, photos = world
    owner = bearer(installation.key("owner", item_id))
    answer = photos.get("/v1/dashboard/photos", params={"item_id": item_id}, headers=owner)
    return answer.json()["overview"]


def guests(photos, item_id, subjects, rating, name=None):
    for number, subject in enumerate(subjects):
        user_id, content = (
            name or f"{item_id} {rating} {number}",
            drawing(f"{rating}{number}", subject),
        )
        photos.upload(user_id, item_id, content, rating=rating).raise_for_status()


def test_many_guests_drinks_are_a_finding_and_one_guests_are_not(world):
    guests(world[1], "bar", [DRINK] * 10, 5)
    guests(world[1], "fan club", [DRINK] * 10, 5, name="fan")
    found = overview(world, "bar")
    assert found["findings"][0].startswith("Your guests photograph drinks more often than")
    assert overview(world, "fan club")["findings"] == []
    assert len(found["missing"]) == 3
    assert any(
        text.endswith("town favours interiors, and you have none.") for text in found["missing"]
    )


def test_likers_and_dislikers_are_said_to_differ_only_where_they_do(world):
    guests(world[1], "split", [FOOD] * 8 + [OUTSIDE] * 2, 5)
    guests(world[1], "split", [OUTSIDE] * 10, 1)
    sides = overview(world, "split")["contrast"]
    assert (sides["likers_favour"], sides["dislikers_favour"]) == ("food", "outside")
    assert {photo["subject"] for photo in sides["dislikers"]} == {"outside"}
    for rating in (1, 5):
        guests(world[1], "alike", [FOOD, DRINK, INSIDE, OUTSIDE, FOOD] * 2, rating)
    sides = overview(world, "alike")["contrast"]
    assert (sides["likers"], sides["dislikers"], sides["likers_favour"]) == ([], [], None)


def test_findings_about_people_move_five_at_a_time_and_audiences_keep_their_names(install):
    installation = install(with_town=True)
    world = installation, installation.serve("photos")
    photos = world[1]
    guests(photos, "place-1", [FOOD] * 5, 5)
    seen = [overview(world, "place-1")]
    for number in range(5):
        # A displeased guest, whose photo the owner never sees, and a rival's new one.
        photos.upload(f"critic {number}", "place-1", drawing(number, INSIDE), rating=1)
        photos.upload("diner-1", "place-2", drawing(number, DRINK), rating=5)
        seen.append(overview(world, "place-1"))
    sizes = [[view["size"] or 0 for view in own["groups"] + own["audiences"]] for own in seen]
    for at in range(1, len(seen)):
        assert all((new - old) % 5 == 0 for old, new in zip(*sizes[at - 1 : at + 1], strict=True))
        assert (seen[at] == seen[at - 1]) == (sizes[at] == sizes[at - 1])
        assert all(seen[at][part] == seen[0][part] for part in ("subjects", "cover", "findings"))
    assert sizes[0] != sizes[-1]
    for own in seen:
        labels = [view["label"].removeprefix("Drawn to ") for view in own["audiences"]]
        assert labels == ["food", "drinks", "interiors", "exteriors"]


def test_a_pinned_cover_is_served_for_as_long_as_it_may_be_shown(world):
    installation, photos = world
    guests(photos, "pinned", [FOOD, DRINK, INSIDE], 5)
    guests(photos, "pinned", [FOOD], 1)
    owner, query = bearer(installation.key("owner", "pinned")), {"item_id": "pinned"}

    def served(server=photos):
        return server.ask("POST", "/v1/explanations", item_ids=["pinned"], method="cover")["items"][
            0
        ]["photo"]

    def pin(photo):
        public_id = photo and photo["url"].rpartition("=")[2]
        return photos.put(
            "/v1/dashboard/cover", json=query | {"photo_id": public_id}, headers=owner
        )

    usual, shown = served()["photo_id"], photos.album("pinned", skip_low_rated=True)
    (low_rated,) = (
        photo
        for photo in photos.album("pinned")
        if photo["photo_id"] not in {p["photo_id"] for p in shown}
    )
    assert pin(low_rated).status_code == 404
    for photo in [photo for photo in shown if photo["photo_id"] != usual]:
        pin(photo).raise_for_status()
        assert served()["photo_id"] == photo["photo_id"]
    assert served(installation.serve("photos"))["photo_id"] == photo["photo_id"]
    assert overview(world, "pinned")["cover_is_pinned"]
    for change, undo in (({"hidden": True}, {"hidden": False}), ({"rating": 1}, {"rating": 5})):
        photos.ask("PATCH", "/v1/photos", photo_id=photo["photo_id"], **change)
        assert served()["photo_id"] == usual
        photos.ask("PATCH", "/v1/photos", photo_id=photo["photo_id"], **undo)
    pin(None).raise_for_status()
    assert served()["photo_id"] == usual
