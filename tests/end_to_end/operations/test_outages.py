"""A stopped, read-only or frozen database or store, and a restored backup."""

import signal
import subprocess
import sys

import httpx
import psycopg
import pytest

from harness.data import drawing, republish
from harness.installation import eventually
from harness.load import answer_of, score, steady_load

RATING = {"ratings": [{"user_id": "patient", "item_id": "place-1", "overall": 5}]}


def unavailable(server):
    return server.get("/readyz").json().get("unavailable")


@pytest.mark.thorough
def test_without_the_database_scoring_goes_on_writes_wait_and_all_recovers(install, postgres):
    installation = install("networked", with_town=True)
    criteria, photos = installation.serve_both()
    strict = installation.serve("criteria", stale_seconds=1)
    with steady_load(criteria, "criteria") as lists, steady_load(photos, "photos") as pictures:
        postgres.stop()
        try:
            eventually(
                lambda: "database" in unavailable(criteria) and "database" in unavailable(photos)
            )
            for refused in (
                criteria.put("/v1/ratings", json=RATING),
                photos.delete("/v1/users?user_id=a"),
            ):
                assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
                assert "127.0.0.1" not in refused.text
            eventually(lambda: score(strict, "criteria").status_code == 503)
            assert (strict.get("/readyz").status_code, strict.get("/healthz").status_code) == (
                503,
                200,
            )
        finally:
            postgres.start()
        eventually(lambda: all(unavailable(server) == [] for server in (criteria, photos, strict)))
    assert {status for status, _ in lists + pictures} == {200}
    criteria.put("/v1/ratings", json=RATING).raise_for_status()
    eventually(lambda: "place-1" not in strict.recommended("patient"))


@pytest.mark.thorough
def test_without_the_store_scoring_goes_on_uploads_wait_and_all_recovers(install, seaweed):
    installation = install("networked", with_town=True)
    photos = installation.serve("photos")
    photos.upload("early", "place-1", drawing(1), photo_id="doomed").raise_for_status()
    images = len(installation.home.store.keys("images"))
    with steady_load(photos, "photos") as answers:
        seaweed.stop()
        try:
            eventually(lambda: "store" in unavailable(photos))
            assert photos.upload("patient", "place-1", drawing(2)).status_code == 503
            assert httpx.get(photos.album("place-1")[0]["url"], timeout=60).status_code == 503
            photos.ask("DELETE", "/v1/photos", photo_id="doomed")
        finally:
            seaweed.start()
        eventually(lambda: unavailable(photos) == [])
        eventually(lambda: len(installation.home.store.keys("images")) == images - 1)
        assert photos.upload("patient", "place-1", drawing(2)).status_code == 201
        photos.await_version(republish(installation, "photos"))
    assert {status for status, _ in answers} == {200}


def test_a_backup_restored_to_an_empty_home_gives_the_same_answers(install, backend):
    original, copy = install(backend, with_town=True), install()
    criteria, photos = original.serve_both()
    criteria.rate("diner-1", "place-7", 2)
    photos.upload("diner-1", "place-1", drawing(1)).raise_for_status()
    original.run("backup", copy.folder / "backup")
    copy.run("restore", "backup")
    copy.write_key = original.write_key
    restored = copy.serve_both()
    assert answer_of(restored[0], "criteria") == answer_of(criteria, "criteria")
    assert answer_of(restored[1], "photos") == answer_of(photos, "photos")
    images = [httpx.get(server.album("place-1")[0]["url"]) for server in (photos, restored[1])]
    assert images[0].raise_for_status().content == images[1].content
    assert "already holds data" in copy.run("restore", "backup", fails=True).stderr


@pytest.mark.thorough
def test_a_read_only_server_refuses_writes_until_it_takes_them_again(install):
    installation = install("networked", with_town=True)
    criteria, url = installation.serve("criteria"), installation.settings["database_url"]
    with psycopg.connect(url, autocommit=True) as admin:
        setting = f"ALTER DATABASE {admin.info.dbname} SET default_transaction_read_only"
        admin.execute(f"{setting} = on")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert {criteria.put("/v1/ratings", json=RATING).status_code for _ in range(3)} == {503}
        assert "writes" in unavailable(criteria)
        assert score(criteria, "criteria").status_code == 200
        admin.execute(f"{setting} = off")
    eventually(lambda: criteria.put("/v1/ratings", json=RATING).status_code == 200)
    eventually(lambda: unavailable(criteria) == [])


HOLD_THE_COUNTER = """
import sys, time
from palate.database import postgres
from palate.home import Home
postgres.SILENT_SECONDS = 2
with Home.open().database.write("criteria"):
    print(flush=True)
    time.sleep(600)
"""


@pytest.mark.thorough
@pytest.mark.parametrize("backend", ["networked", "pooled"])
def test_a_frozen_writer_loses_its_lock_and_a_busy_one_keeps_it(install, backend):
    installation = install(backend, with_town=True)
    criteria = installation.serve("criteria")
    command = [sys.executable, "-c", HOLD_THE_COUNTER]
    with subprocess.Popen(
        command, env=installation.environment(), stdout=subprocess.PIPE
    ) as writer:
        try:
            assert writer.stdout.readline()
            assert criteria.put("/v1/ratings", json=RATING).status_code == 503
            writer.send_signal(signal.SIGSTOP)
            eventually(lambda: criteria.put("/v1/ratings", json=RATING).status_code == 200)
        finally:
            writer.kill()


def test_readyz_says_when_the_disk_is_full(install, monkeypatch):
    criteria = install(with_town=True).serve("criteria")
    with monkeypatch.context() as patched:
        patched.setattr("palate.web.context._LEAST_FREE_BYTES", 2**62)
        eventually(lambda: unavailable(criteria) == ["disk"])
        assert 'palate_unavailable{part="disk"} 1.0' in criteria.get("/metrics").text
    eventually(lambda: unavailable(criteria) == [])
