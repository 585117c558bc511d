"""A backup is whole whatever happens meanwhile, and restores beside running services."""

import shutil
import signal
import subprocess
import sys

import httpx
import pytest

from harness.data import drawing, republish, stored_photos, stored_ratings
from harness.installation import eventually
from harness.load import answer_of
from palate.backup import back_up, restore
from palate.registry.releases import Releases
from palate.registry.store import Store

STALLED_BACKUP = """
import sys, time
from palate.registry.store import Store
from palate_cli.main import main
download = Store.download
def stall(self, key, target):
    if key.startswith("backbones"):
        print("stalled", flush=True)
        time.sleep(600)
    download(self, key, target)
Store.download = stall
main()
"""


def before_downloads(monkeypatch, store, action):
    """Runs `action(key)` whenever a file is about to be copied from `store`."""
    download = Store.download

    def hooked(self, key, target):
        if self is store:
            action(key)
        download(self, key, target)

    monkeypatch.setattr(Store, "download", hooked)


def test_a_publish_and_prune_meanwhile_leave_the_backup_a_model(install, monkeypatch):
    original, copy, published = install(with_town=True), install(), []

    def replace_the_model(key):
        if key.startswith("models/criteria/versions") and not published:
            published.append(None)
            published[0] = republish(original, "criteria")
            Releases(original.home.store, "criteria").prune(keep=1)

    before_downloads(monkeypatch, original.home.store, replace_the_model)
    back_up(original.home, copy.folder / "backup")
    restore(copy.home, copy.folder / "backup")
    assert copy.serve("criteria").version() == published[0]


def test_uploads_and_deletions_meanwhile_leave_each_photo_its_image(install, monkeypatch):
    original, copy = install(with_town=True), install()
    photos, steps = original.serve("photos"), iter(range(1, 999))

    def meddle(key):
        """Deletes the photos of the first images asked for, and of one that comes late."""
        rows = stored_photos(original).values()
        doomed = [photo for photo in rows if photo.digest in key]
        if doomed and (next(steps) <= 2 or doomed[0].photo_id == "late"):
            photos.ask("DELETE", "/v1/photos", photo_id=doomed[0].photo_id)
            if doomed[0].photo_id != "late":
                photos.upload("guest", "place-1", drawing(0), photo_id="late").raise_for_status()

    before_downloads(monkeypatch, original.home.store, meddle)
    back_up(original.home, copy.folder / "backup")
    restore(copy.home, copy.folder / "backup")
    images = {key.split("/")[-1].removesuffix(".jpg") for key in copy.home.store.keys("images")}
    assert images == {photo.digest for photo in stored_photos(copy).values()}
    assert stored_photos(copy) == stored_photos(original)


def test_a_script_backs_up_every_table(install):
    original, copy = install(with_town=True), install()
    script = (
        "import pathlib, sys; from palate.backup import back_up; from palate.home import Home;"
        "back_up(Home.open(), pathlib.Path(sys.argv[1]))"
    )
    original.run(copy.folder / "backup", command=[sys.executable, "-c", script])
    restore(copy.home, copy.folder / "backup")
    assert stored_ratings(copy) == stored_ratings(original) != {}


def test_services_that_are_already_running_take_up_a_restore(install, backend, town):
    installation = install(backend)
    criteria, photos = installation.serve_both()
    before = (town / "backup/palate.db").read_bytes()
    installation.run("restore", town / "backup")
    for server, service in ((criteria, "criteria"), (photos, "photos")):
        eventually(server.version)
        assert answer_of(server, service)["basis"] == "personal"
    link = httpx.URL(photos.album("place-1")[0]["url"])
    assert httpx.get(link.copy_with(port=installation.serve("photos").port)).is_success
    assert (town / "backup/palate.db").read_bytes() == before


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.thorough
def test_a_stopped_backup_leaves_no_draft(install, stop):
    installation = install(with_town=True)
    backups = installation.folder / "backups"
    command = [sys.executable, "-c", STALLED_BACKUP, "backup", backups / "monday"]
    with subprocess.Popen(command, env=installation.environment(), stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"stalled\n"
        back_up(installation.home, backups / "beside")
        assert len(list(backups.iterdir())) == 2
        run.send_signal(stop)
    if stop == signal.SIGKILL:
        back_up(installation.home, backups / "tuesday")
    assert {path.name for path in backups.iterdir()} <= {"beside", "tuesday"}


def test_an_empty_home_and_half_a_backup_are_refused(scratch, town):
    assert "nothing to back up" in scratch.run("backup", "copy", fails=True).stderr
    (scratch.folder / "half").mkdir()
    shutil.copy(town / "backup/palate.db", scratch.folder / "half")
    assert "no store folder" in scratch.run("restore", "half", fails=True).stderr
    assert not stored_ratings(scratch)
