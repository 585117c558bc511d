"""Hiding and correcting photos, owners' reports, and images in other widths."""

import io
from collections import Counter

import httpx
import pytest
from PIL import Image

from harness.data import drawing, stored_photos
from harness.installation import bearer
from harness.spoilt import spoilt
from palate import Client, ServiceError
from palate_photos.storage.departures import read_departures


@pytest.fixture
def world(install, backend):
    installation = install(backend, with_town=True)
    return installation, installation.serve("photos")


def answers(photos, user_id, item_id):
    group = photos.ask("POST", "/v1/group-rankings", item_id=item_id, group="everyone", limit=99)
    explained = photos.ask("POST", "/v1/explanations", user_id=user_id, item_ids=[item_id])
    return (
        {p["photo_id"]: pytest.approx(p["phi"], abs=1e-4) for p in group["photos"]},
        explained["basis"],
        photos.ask("GET", "/v1/dashboard/photos", item_id=item_id)["overview"]["photo_count"],
    )


def test_hiding_is_a_deletion_that_can_be_undone(world, town):
    installation, photos = world
    rows = stored_photos(installation).values()
    counts = Counter(photo.user_id for photo in rows)
    photo = next(p for p in sorted(rows) if counts[p.user_id] == 1 and p.rating >= 4)
    named, asked = {"photo_id": photo.photo_id}, (photo.user_id, photo.item_id)
    url, before = photos.ask("GET", "/v1/photos", **named)["url"], answers(photos, *asked)

    fields = photos.ask("PATCH", "/v1/photos", **named, hidden=True)
    hidden = answers(photos, *asked)
    assert (fields["hidden"], fields["url"], httpx.get(url).status_code) == (True, None, 404)
    assert photos.post("/v1/scores", json={"pairs": [named | {"user_id": 1}]}).status_code == 404
    reader = bearer(installation.key("read"))
    assert photos.get("/v1/photos", params=named, headers=reader).status_code == 404
    assert photos.patch("/v1/photos", json=named, headers=reader).status_code == 403
    assert photos.ask("GET", "/v1/users", user_id=photo.user_id)["photos"] == [fields]

    # Neither a correcting file, nor the same upload again, nor a restart shows it.
    path = town / f"files/images/{photo.user_id}-{photo.item_id}.jpg"
    table = f"user,item,path,credit\n{photo.user_id},{photo.item_id},{path},New\n"
    installation.run("photos", "import", installation.write("again.csv", table))
    photos.upload(*asked, path.read_bytes()).raise_for_status()
    photos.upload(*asked, path.read_bytes(), photo_id="another id").raise_for_status()
    listed = photos.ask("GET", "/v1/photos/hidden")["photos"]
    assert [own["photo_id"] for own in listed] == ["another id", photo.photo_id]
    assert answers(photos, *asked) == answers(installation.serve("photos"), *asked) == hidden

    photos.ask("PATCH", "/v1/photos", **named, hidden=False)
    assert answers(photos, *asked) == before != hidden
    assert httpx.get(url).is_success
    photos.ask("DELETE", "/v1/photos", **named)
    assert answers(photos, *asked) == hidden


def test_a_photo_that_was_hidden_during_training_can_be_shown_again(world):
    installation, photos = world
    photos.upload("shy", "place-1", drawing(0), photo_id="shy").raise_for_status()
    photos.ask("PATCH", "/v1/photos", photo_id="shy", hidden=True)
    installation.run("photos", "train", "--epochs", 1, "--learning-rate", 0.005, "--force")
    photos.ask("PATCH", "/v1/photos", photo_id="shy", hidden=False)
    best = installation.serve("photos").album("place-1", "shy", method="elvis")[0]
    assert (best["photo_id"], best["subject"]) == ("shy", "food")


def test_a_rating_and_a_credit_are_corrected_or_cleared(world):
    installation, photos = world
    photos.upload("guest", "cafe", drawing(0), photo_id="p", rating=5, credit="Ann")
    with Client(installation.write_key, photos_url=photos.url) as client:
        assert client.update_photo("p", rating=1)["credit"] == "Ann"
        assert client.explanations("x", ["cafe"])["items"][0]["photo"] is None
        assert client.update_photo("p", rating=None, credit=None) == client.photo("p")
        assert client.explanations("x", ["cafe"])["items"][0]["photo"]["credit"] is None
        for photo_id, status in (("p", 422), ("absent", 404)):
            with pytest.raises(ServiceError) as raised:
                client.update_photo(photo_id, rating=9, hidden=True)
            assert raised.value.status == status
        assert not client.photo("p")["hidden"]


def test_staff_correct_a_subject_or_a_flaw_for_good(world):
    installation, _ = world
    (installation.folder / "p.jpg").write_bytes(spoilt("dark", drawing(0)))
    table = installation.write("p.csv", "photo_id,user,item,path\np,guest,cafe,p.jpg")
    installation.run("photos", "import", table)
    photos = installation.serve("photos")

    def shown(server=photos):
        return [(p["subject"], p["flaw"]) for p in server.album("cafe", skip_unfit=True)]

    with Client(installation.write_key, photos_url=photos.url) as staff:
        assert shown() == []
        assert staff.update_photo("p", subject="inside", flaw=None)["appeal"] == 0.5
        assert shown() == [("inside", None)]
        installation.run("photos", "import", table)
        installation.run("photos", "train", "--epochs", 1, "--learning-rate", 0.005, "--force")
        assert shown(installation.serve("photos")) == [("inside", None)]
        assert staff.update_photo("p", flaw="blurred")["subject"] == "inside"
        assert shown() == []
        assert staff.update_photo("p", subject=None)["subject"] != "inside"
        assert photos.patch("/v1/photos", json={"photo_id": "p", "flaw": "x"}).status_code == 422

    (installation.folder / "p.jpg").write_bytes(drawing(1, subject=1))
    installation.run("photos", "import", table)
    replaced = stored_photos(installation)["p"]
    assert (replaced.subject, replaced.flaw) == (None, None)


def test_an_upload_can_wait_hidden_where_only_staff_see_its_image(world):
    installation, photos = world
    photos.upload("first", "cafe", drawing(0), photo_id="copy")
    with Client(installation.write_key, photos_url=photos.url) as staff:
        staff.upload_photo("guest", "cafe", drawing(0), photo_id="p", hidden=True)
        staff.upload_photo("guest", "cafe", drawing(0), photo_id="p", hidden=False)
        (waiting,) = staff.hidden_photos()["photos"]
        assert (waiting["photo_id"], waiting["url"], waiting["subject"]) == ("p", None, "food")
        (copy,) = photos.album("cafe")
        assert staff.photo_image("p", width=160) == staff.image(copy["url"], width=160)
        for key in installation.key("read"), installation.key("owner", "cafe"):
            asked = photos.get("/v1/photos/image", params={"photo_id": "p"}, headers=bearer(key))
            assert asked.status_code == 403
        assert photos.get("/v1/photos/image", params={"photo_id": "absent"}).status_code == 404

        staff.update_photo("p", hidden=False)
        staff.upload_photo("guest", "cafe", drawing(0), photo_id="p", hidden=True)
        assert len(photos.album("cafe")) == 2


def test_photos_that_wait_for_approval_reach_the_owners_groups(world):
    _, photos = world

    def likers():
        page = photos.ask("GET", "/v1/dashboard/photos", item_id="cafe")
        return {view["group"]: view["size"] for view in page["overview"]["groups"]}.get("likers")

    for number in range(5):
        photos.upload(f"g{number}", "cafe", drawing(number), photo_id=number, rating=5, hidden=True)
    for number in range(5):
        photos.ask("PATCH", "/v1/photos", photo_id=number, hidden=False)
    assert likers() == 5


def test_correcting_a_hidden_photo_records_no_further_departure(world):
    installation, photos = world
    photos.upload("guest", "cafe", drawing(0), photo_id="p", rating=5)
    photos.ask("PATCH", "/v1/photos", photo_id="p", hidden=True)
    photos.ask("PATCH", "/v1/photos", photo_id="p", credit="A guest", rating=4)
    with installation.home.database.read() as connection:
        assert len(list(read_departures(connection))) == 1


def test_an_owners_report_waits_for_staff_to_hide_or_dismiss_it(world):
    installation, photos = world
    for number in range(2):
        photos.upload("guest", "cafe", drawing(number), photo_id=f"p{number}")
    key = installation.key("owner", "cafe", "place-1")
    with (
        Client(key, photos_url=photos.url) as owner,
        Client(installation.write_key, photos_url=photos.url) as staff,
    ):
        public = [httpx.URL(staff.photo(f"p{n}")["url"]).params["photo_id"] for n in range(2)]
        owner.dashboard_report("cafe", public[1], "Not ours")
        owner.dashboard_report("cafe", public[0])
        owner.dashboard_report("cafe", public[1])
        listed = [(r["photo_id"], r["reason"]) for r in staff.reports()["reports"]]
        assert listed == [("p1", "Not ours"), ("p0", None)]
        assert len(photos.album("cafe")) == 2
        for item_id, photo_id in (("place-1", public[0]), ("cafe", "p0"), ("place-2", public[0])):
            with pytest.raises(ServiceError) as raised:
                owner.dashboard_report(item_id, photo_id)
            assert raised.value.status == (403 if item_id == "place-2" else 404)
        assert photos.get("/v1/reports", headers=bearer(key)).status_code == 403
        staff.update_photo("p0", hidden=True)
        staff.dismiss_report("p1")
        assert staff.reports()["reports"] == []
        assert [photo["photo_id"] for photo in photos.album("cafe")] == ["p1"]


def test_each_width_revalidates_unless_a_cdn_may_keep_it(world):
    installation, photos = world
    photos.upload("guest", "cafe", drawing(0), photo_id="p")
    url, tags = photos.album("cafe")[0]["url"], {}
    for width, size in ((160, (160, 120)), (320, (320, 240)), (640, (480, 360))):
        response = httpx.get(f"{url}&width={width}")
        assert Image.open(io.BytesIO(response.content)).size == size
        assert response.headers["cache-control"] == "private, no-cache"
        tags[width] = {"If-None-Match": response.headers["etag"]}
    assert [httpx.get(f"{url}&width=160", headers=tags[w]).status_code for w in (160, 320)] == [
        304,
        200,
    ]
    assert "160, 320, 640, 1280" in httpx.get(f"{url}&width=161").text

    for link_seconds, least, most in ((3600, 600, 600), (100, 1, 200)):
        cached = installation.serve("photos", image_cache_seconds=600, link_seconds=link_seconds)
        control = httpx.get(cached.album("cafe")[0]["url"]).headers["cache-control"]
        assert least <= int(control.removeprefix("public, max-age=")) <= most
    photos.ask("DELETE", "/v1/photos", photo_id="p")
    assert httpx.get(f"{url}&width=160", headers=tags[160]).status_code == 404
