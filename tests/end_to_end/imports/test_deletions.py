"""What was deleted or hidden does not come back."""

from datetime import UTC, datetime, timedelta

import pytest

from harness.data import drawing


@pytest.fixture
def installation(install):
    return install(with_town=True)


def test_a_deleted_item_starts_again_as_any_new_one(installation):
    criteria = installation.serve("criteria")
    favourite = criteria.recommended("stranger", method="most-liked")[0]
    criteria.ask("DELETE", "/v1/items", item_id=favourite)
    criteria.rate("first", favourite, 1, food=1)
    criteria.rate("second", "twin", 1, food=1)
    for server in (criteria, installation.serve("criteria")):
        for method in ("most-liked", "blend"):
            asked = {"user_id": "stranger", "item_ids": [favourite, "twin"], "method": method}
            returned, twin = server.ask("POST", "/v1/recommendations", **asked)["items"]
            assert (returned["score"], returned["criteria"]) == (twin["score"], twin["criteria"])
        assert favourite not in server.recommended("first")
        first, second = (
            server.ask("POST", "/v1/predictions", user_id=user_id, item_ids=["place-24"])["items"]
            for user_id in ("first", "second")
        )
        assert first == second


def test_a_deleted_items_photos_do_not_shape_its_new_ones(installation):
    photos = installation.serve("photos")
    photos.ask("DELETE", "/v1/items", item_id="place-1")
    for item_id in ("place-1", "twin"):
        photos.upload("guest", item_id, drawing(0)).raise_for_status()
    (returned,), (twin,) = (photos.album(item_id, "guest") for item_id in ("place-1", "twin"))
    assert returned["probability"] == twin["probability"]


def test_resembles_never_names_a_hidden_items_photo(installation):
    photos = installation.serve("photos")
    photos.upload("guest", "secret", drawing(0), photo_id="own").raise_for_status()
    for hidden, expected in ((True, None), (False, "own")):
        photos.ask("PUT", "/v1/items", items=[{"item_id": "secret", "hidden": hidden}])
        answer = photos.ask("POST", "/v1/explanations", user_id="guest", item_ids=["place-1"])
        assert answer["items"][0]["photo"]["resembles"] == expected


@pytest.mark.parametrize("kind", ["user", "item"])
def test_a_delayed_write_does_not_undo_a_deletion(installation, kind):
    criteria, pair = installation.serve("criteria"), {"user_id": "guest", "item_id": "place-1"}

    def added(date):
        rating, event = (pair | {"date": date} | own for own in ({"overall": 5}, {"type": "book"}))
        return (
            criteria.ask("PUT", "/v1/ratings", ratings=[rating])["added"],
            criteria.ask("POST", "/v1/events", events=[event])["added"],
        )

    before = datetime.now(UTC).isoformat()
    assert added(before) == (1, 1)
    criteria.ask("DELETE", f"/v1/{kind}s", **{f"{kind}_id": pair[f"{kind}_id"]})
    assert added(before) == (0, 0)
    assert ("place-1" in criteria.recommended("stranger")) == (kind == "user")
    if kind == "user":
        local_time = datetime.fromisoformat(before).replace(tzinfo=None) + timedelta(hours=8)
        assert added(local_time.isoformat()) == (0, 0)
    assert added(datetime.now(UTC).isoformat()) == (1, 1)
