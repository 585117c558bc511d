"""An import applies what has changed in its file, and leaves what staff and owners did."""

import io
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from PIL import Image

from harness.data import drawing, encoded, stored_photos, stored_ratings
from harness.installation import eventually

PHOTOS = 4
# The command stops where its libraries would load, until the test lets it go on.
PAUSED = """
import pathlib, sys
pathlib.Path("paused").touch()
sys.stdin.readline()
from palate_cli.__main__ import start
start()
"""


class Site:
    """A running town, and a cafe with the photos p0 to p3, which `sync` imports."""

    def __init__(self, installation):
        self.installation = installation
        self.criteria, self.photos = installation.serve_both()
        self.rows = {}
        for number in range(PHOTOS):
            (installation.folder / f"{number}.jpg").write_bytes(drawing(number))
            self.rows[f"p{number}"] = [f"guest {number}", "cafe", f"{number}.jpg", "5", "Ann"]
        self.sync()

    def write_photos(self, photo_ids=None):
        chosen = self.rows if photo_ids is None else photo_ids
        lines = [",".join([photo_id, *self.rows[photo_id]]) + "\n" for photo_id in chosen]
        header = "photo_id,user_id,item_id,path,rating,credit\n"
        return self.installation.write("photos.csv", header + "".join(lines))

    def sync(self, photo_ids=None, *options, **expected):
        path = self.write_photos(photo_ids)
        arguments = "photos", "import", path, "--sync", "nightly", "--force", *options
        result = self.installation.run(*arguments, **expected)
        self.photos.ask("PUT", "/v1/items", items=[])  # any write makes the service catch up
        return result

    def import_items(self, text, service="criteria"):
        path = self.installation.write("items.csv", text)
        return self.installation.run(service, "import-items", path).stdout

    def patch(self, photo_id, **fields):
        self.photos.ask("PATCH", "/v1/photos", photo_id=photo_id, **fields)

    def decide(self):
        self.patch("p1", hidden=True)
        self.patch("p2", rating=4, credit=None)
        self.photos.ask("PUT", "/v1/dashboard/cover", item_id="cafe", photo_id="p3")
        self.photos.ask("POST", "/v1/dashboard/reports", item_id="cafe", photo_id="p2", reason="No")

    def decided(self):
        return {
            photo.photo_id: (
                photo.hidden,
                photo.rating,
                photo.credit,
                photo.pinned,
                photo.report_reason,
            )
            for photo in stored_photos(self.installation).values()
            if photo.item_id == "cafe"
        }

    def item(self, item_id="cafe"):
        listed = self.criteria.ask("GET", "/v1/items")["items"]
        return next((item for item in listed if item["item_id"] == item_id), None)

    def edit_item(self, **fields):
        self.criteria.ask("PUT", "/v1/items", items=[{"item_id": "cafe", **fields}])

    def while_starting(self, arguments, change):
        folder = self.installation.folder
        with subprocess.Popen(
            [sys.executable, "-c", PAUSED, *map(str, arguments)],
            env=self.installation.environment(),
            cwd=folder,
            stdin=subprocess.PIPE,
        ) as process:
            eventually((folder / "paused").exists)
            change()
        assert process.returncode == 0


DECIDED = {
    "p0": (False, 5, "Ann", False, None),
    "p1": (True, 5, "Ann", False, None),
    "p2": (False, 4, None, False, "No"),
    "p3": (False, 5, "Ann", True, None),
}


@pytest.fixture
def site(install, backend):
    return Site(install(backend, with_town=True))


def test_decisions_outlast_a_sync_that_lacks_their_photos(site):
    site.decide()
    assert "3 removed" in site.sync(["p0"]).stdout
    site.sync()
    assert site.decided() == DECIDED
    assert [photo["photo_id"] for photo in site.photos.album("cafe")].count("p1") == 0


def test_what_is_decided_while_a_photo_is_away_holds_too(site):
    site.decide()
    site.sync(["p0"])
    site.photos.ask("PUT", "/v1/dashboard/cover", item_id="cafe", photo_id="p0")
    site.photos.ask("DELETE", "/v1/reports", photo_id="p2")
    site.photos.ask("DELETE", "/v1/photos", photo_id="p1")
    site.sync()
    assert site.decided() == {
        "p0": (False, 5, "Ann", True, None),
        "p2": (False, 4, None, False, None),
        "p3": (False, 5, "Ann", False, None),
    }


def test_decisions_outlast_pictures_that_are_saved_again(site):
    site.decide()
    for number in range(PHOTOS):
        again = encoded(Image.open(io.BytesIO(drawing(number))), quality=60)
        (site.installation.folder / f"{number}.jpg").write_bytes(again)
    assert "4 replaced" in site.sync().stdout
    assert site.decided() == DECIDED


def test_a_hidden_id_stays_hidden_under_a_new_user_and_picture(site):
    site.patch("p1", hidden=True, credit="Corrected")
    (site.installation.folder / "1.jpg").write_bytes(drawing(9))
    site.rows["p1"][0] = "merged account"
    site.sync()
    assert site.decided()["p1"] == (True, 5, "Ann", False, None)


def test_a_changed_field_is_applied_and_the_other_corrections_stay(site):
    site.patch("p0", rating=2, credit="Corrected")
    site.rows["p0"][-1] = "Anne"
    site.sync()
    assert site.decided()["p0"][1:3] == (2, "Anne")


def test_a_row_may_not_give_an_uploads_id_to_another_user(site):
    site.photos.upload("uploader", "cafe", drawing(9), photo_id="mine").raise_for_status()
    site.rows["mine"] = ["other", "cafe", "0.jpg", "5", ""]
    assert "row 6: the photo_id 'mine' belongs to an upload" in site.sync(fails=True).stderr
    assert "1 were bad" in site.sync(None, "--skip-bad").stdout
    assert stored_photos(site.installation)["mine"].user_id == "uploader"


def test_hiding_covers_every_copy_and_outlasts_its_author(site):
    def is_hidden(photo_id):
        return site.photos.ask("GET", "/v1/photos", photo_id=photo_id)["hidden"]

    site.photos.upload("copier", "place-1", drawing(0), photo_id="copy").raise_for_status()
    site.patch("p0", hidden=True)
    assert is_hidden("copy")
    site.photos.ask("DELETE", "/v1/users", user_ids=["guest 0", "copier"])
    site.photos.upload("anew", "cafe", drawing(0), photo_id="again").raise_for_status()
    assert is_hidden("again")
    site.patch("again", hidden=False)
    site.photos.upload("later", "cafe", drawing(0), photo_id="allowed").raise_for_status()
    assert not is_hidden("allowed")


def test_hiding_covers_the_image_that_was_served(site):
    served = httpx.get(site.photos.ask("GET", "/v1/photos", photo_id="p0")["url"]).content
    site.patch("p0", hidden=True)
    site.photos.upload("diner", "cafe", served, photo_id="saved").raise_for_status()
    assert stored_photos(site.installation)["saved"].hidden


def test_a_copy_that_staff_showed_again_returns_shown(site):
    site.photos.upload("copier", "place-1", drawing(1), photo_id="copy").raise_for_status()
    site.patch("copy", hidden=True)
    site.patch("p1", hidden=False)
    site.sync(["p0"])
    site.sync()
    stored = stored_photos(site.installation)
    assert (stored["p1"].hidden, stored["copy"].hidden) == (False, True)


@pytest.mark.parametrize("is_open", ["no", ""])
def test_an_item_closes_and_opens_with_its_file(site, is_open):
    for hidden in (is_open, "yes", is_open):
        site.import_items(f"item_id,name,hidden\ncafe,Oak,{hidden}\n")
        assert (site.item() is None) == (hidden == "yes")


@pytest.mark.parametrize("service", ["criteria", "photos"])
def test_a_new_price_undoes_no_hiding_or_renaming(site, service):
    site.import_items("item_id,name,price,hidden\ncafe,Oak,1,no\n")
    site.edit_item(name="Elm", hidden=True)
    printed = site.import_items("item_id,name,price,hidden\ncafe,Oak,2,no\n", service)
    assert ("1 replaced" in printed, site.item()) == (True, None)
    site.edit_item(hidden=False)
    assert (site.item()["name"], site.item()["price"]) == ("Elm", 2)
    site.import_items("item_id,name\ncafe,Ash\n")
    assert site.item()["name"] == "Ash"


def test_a_file_that_never_hid_an_item_does_not_show_it(site):
    site.edit_item(hidden=True)
    site.import_items("item_id,name,hidden\ncafe,Oak,no\n")
    assert site.item() is None


def test_a_new_photo_does_not_undo_a_corrected_city(site):
    site.photos.ask("PUT", "/v1/items", items=[{"item_id": "cafe", "city": "York"}])
    path = site.installation.write("new.csv", "user_id,item_id,path,city\nnew,cafe,0.jpg,Hull\n")
    site.installation.run("photos", "import", path)
    assert {"item_id": "cafe", "name": None, "city": "York"} in site.photos.ask("GET", "/v1/items")[
        "items"
    ]


@pytest.mark.parametrize("is_dated", [False, True])
def test_a_rating_made_while_the_command_loads_stays(site, is_dated):
    local_time = f"{datetime.now(UTC) + timedelta(hours=8):%Y-%m-%d %H:%M}" * is_dated
    text = f"user_id,item_id,overall,date\nann,cafe,1,{local_time}\n"
    path = site.installation.write("ratings.csv", text)
    site.while_starting(("criteria", "import", path), lambda: site.criteria.rate("ann", "cafe", 5))
    assert stored_ratings(site.installation)["ann", "cafe"][0] == 5


def test_a_correction_made_during_an_import_stays(site):
    site.rows["p0"][-2:] = "3", "Anne"
    arguments = "photos", "import", site.write_photos()
    site.while_starting(arguments, lambda: site.patch("p0", credit="Corrected"))
    assert site.decided()["p0"][1:3] == (3, "Corrected")


def test_an_items_edit_made_during_an_import_stays(site):
    path = site.installation.write("items.csv", "item_id,name,price\ncafe,Oak,2\n")
    site.while_starting(("criteria", "import-items", path), lambda: site.edit_item(name="Elm"))
    assert (site.item()["name"], site.item()["price"]) == ("Elm", 2)
