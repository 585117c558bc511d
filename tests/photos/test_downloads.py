"""Importing photos from addresses, against servers on loopback."""

import gzip
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import obstore
import pytest
from sqlalchemy import text

from harness.data import drawing, stored_photos
from harness.stand_in import install_stand_in
from palate import limits
from palate.registry.store import Store
from palate.settings import Settings
from palate_photos.ingest.buckets import photo_bucket
from palate_photos.ingest.pacing import retry_seconds
from palate_photos.storage.photos import delete_photos


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path[1:].partition("?")
        self.server.asked[path] += 1
        self.server.headers = self.headers
        with suppress(ConnectionError):
            if path == "rationed":
                self.ration(drawing(int(query)))
            elif path.startswith("later/"):
                self.start(int(query), **{"Retry-After": path.removeprefix("later/")})
            elif path == "brotli":
                self.start(200, **{"Content-Encoding": "br"})
            elif path.endswith(".gz"):
                content = self.server.files[path]
                self.start(200, **{"Content-Encoding": "gzip", "Content-Length": len(content)})
                self.wfile.write(content)
            elif path == "moved":
                self.start(302, Location=query or "/moved")
            elif path == "endless":
                self.start(200)
                while True:
                    self.wfile.write(bytes(limits.MIB))
            elif path == "huge":
                self.start(200, **{"Content-Length": 10**10})
            elif path == "slow":
                while True:
                    self.wfile.write(b"H")
                    time.sleep(0.05)
            elif path == "flaky" and self.server.asked[path] == 1:
                self.start(503)
            elif path in self.server.files:
                self.start(200)
                self.wfile.write(self.server.files[path])
            else:
                self.start(404)

    def ration(self, content):
        """Serves ten requests, and then none for a second."""
        with self.server.lock:
            if is_open := time.monotonic() >= self.server.opens_at:
                self.server.asked["served"] += 1
                if self.server.asked["served"] % 10 == 0:
                    self.server.opens_at = time.monotonic() + 1
        self.start(200 if is_open else 429, **{"Retry-After": 1})
        self.wfile.write(content if is_open else b"")

    def start(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


BOMB = gzip.compress(bytes(limits.MIB)) * 2_000


def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {name: drawing(n) for n, name in enumerate(["a", "b", "flaky"])}
        server.files["page"] = b"<html>"
        packed = gzip.compress(server.files["a"])
        server.files |= {"a.gz": packed, "cut.gz": packed[:-20], "bomb.gz": BOMB}
        server.lock, server.opens_at = threading.Lock(), 0
        server.asked, server.host = Counter(), f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


web, other = pytest.fixture(serving, name="web"), pytest.fixture(serving, name="other")


@pytest.fixture
def run(scratch):
    install_stand_in(scratch.home.store)

    def run(paths, *options, **settings):
        rows = "".join(f"u{number},cafe,{path}\n" for number, path in enumerate(paths))
        table = scratch.write("photos.csv", "user,item,path\n" + rows)
        return scratch.run("photos", "import", table, *options, **settings)

    return run


def test_addresses_mix_with_files_and_rows_with_no_photo_are_skipped(scratch, run, web):
    (scratch.folder / "a.jpg").write_bytes(web.files["a"])
    paths = ["a.jpg", f"{web.url}/a", "", "N/A", f"{web.url}/moved?/b", f"{web.url}/flaky"]
    result = run([*paths, f"{web.url}/a"], "--allow-host", "127.0.0.1")
    assert "5 added, 0 replaced, 2 skipped" in result.stdout
    digests = {photo.user_id: photo.digest for photo in stored_photos(scratch).values()}
    assert digests["u0"] == digests["u1"] == digests["u6"] != digests["u4"]
    assert web.asked["a"] == 1
    assert "no row has a photo" in run([""], fails=True).stderr


def test_no_request_goes_to_a_host_that_is_not_named(scratch, run, web, other):
    assert "pass --allow-host 127.0.0.1" in run([f"{web.url}/a"], fails=True).stderr
    assert not web.asked
    for path in (
        f"{other.url}/a",
        f"{web.url}/moved?{other.url}/a",
        f"http://{web.host}@{other.host}/a",
    ):
        assert "not allowed" in run([path], "--allow-host", web.host, fails=True).stderr
    assert not other.asked
    assert not stored_photos(scratch)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent", "answered 404"),
        ("page", "not an image"),
        ("huge", "the limit is"),
        ("endless", "which is the limit"),
        ("bomb.gz", "which is the limit"),
        ("cut.gz", "compressed with gzip, and is damaged"),
        ("brotli", "compressed with br"),
        ("slow", "took over 2 seconds"),
    ],
)
def test_a_bad_download_names_its_row_but_not_its_secret(scratch, run, web, path, cause):
    paths = [f"{web.url}/a", f"http://ann:secret@{web.host}/{path}?token=secret"]
    error = run(paths, "--allow-host", web.host, fails=True, download_seconds=2).stderr
    assert f"row 3: {web.url}/{path}: " in error
    assert cause in error
    assert "secret" not in error
    assert not stored_photos(scratch)


def test_a_photo_that_comes_compressed_is_the_same_photo(scratch, run, web):
    run([f"{web.url}/a", f"{web.url}/a.gz"], "--allow-host", web.host)
    first, second = stored_photos(scratch).values()
    assert first.digest == second.digest


def test_downloads_wait_for_a_host_that_rations_them(run, web):
    paths = [f"{web.url}/rationed?{number}" for number in range(25)]
    assert "25 added" in run(paths, "--allow-host", web.host).stdout
    # At each of the two pauses, only the eight requests already under way are refused.
    assert web.asked["rationed"] <= 25 + 2 * 8


@pytest.mark.parametrize("status", [429, 503])
def test_a_host_that_asks_for_an_hour_is_left_alone(run, web, status):
    paths = [f"{web.url}/later/3600?{status}#{number}" for number in range(60)]
    error = run(paths, "--allow-host", web.host, fails=True).stderr
    assert f"answered {status}, and asks for a wait of 3,600 seconds: run the import again" in error
    assert web.asked["later/3600"] < 16


def test_a_photo_that_is_always_refused_costs_no_other(run, web, monkeypatch):
    monkeypatch.setattr("palate_photos.ingest.pacing._FRUITLESS_PAUSES", 1)
    paths = [f"{web.url}/later/1?429", *(f"{web.url}/a?{number}" for number in range(70))]
    result = run(paths, "--allow-host", web.host, "--skip-bad")
    assert "70 added" in result.stdout
    assert "answered 429 again and again" in result.stderr


def test_retry_after_holds_seconds_or_a_date():
    assert retry_seconds("120") == 120
    assert retry_seconds(formatdate(time.time() + 3600, usegmt=True)) == pytest.approx(3600, abs=60)
    assert retry_seconds("Sun Nov  6 08:49:37 1994") < 0
    assert {retry_seconds(text) for text in ("", "soon", "-1", "²")} == {None}


def test_endless_redirects_end(run, web):
    assert "over 5 times" in run([f"{web.url}/moved"], "--allow-host", web.host, fails=True).stderr


def test_a_second_run_fetches_only_what_is_missing_and_a_deletion_holds(scratch, run, web):
    paths, options = [f"{web.url}/a", f"{web.url}/late"], ["--allow-host", web.host]
    run(paths, *options, fails=True)
    web.files["late"] = drawing(9)
    assert "2 added" in run(paths, *options).stdout
    assert web.asked == {"a": 1, "late": 2}
    with scratch.home.database.write("photos") as write:
        delete_photos(write, "user", ["u0"])
    assert "deleted users: 1" in run(paths, *options).stdout
    with scratch.home.database.read() as connection:
        for table in ("photos", "photo_features", "photo_addresses"):
            assert connection.scalar(text(f"SELECT count(*) FROM {table}")) == 1
    assert len(scratch.home.store.keys("images")) == 1
    assert "1 added" in run(paths, *options, "--restore-deleted").stdout


@pytest.mark.parametrize("by", ["photo", "user"])
def test_the_address_of_a_deleted_photo_is_not_asked_again(scratch, run, web, by):
    paths, options = [f"{web.url}/a", f"{web.url}/b"], ["--allow-host", web.host, "--sync", "all"]
    run(paths, *options)
    photo = min(stored_photos(scratch).values(), key=lambda photo: photo.user_id)
    with scratch.home.database.write("photos") as write:
        delete_photos(write, by, [getattr(photo, f"{by}_id")])
    content = web.files.pop("a")
    assert "1 belong to what was deleted" in run(paths, *options).stdout
    assert web.asked == {"a": 1, "b": 1}
    web.files["a"] = content
    assert "1 added" in run(paths, *options, "--restore-deleted").stdout
    assert "0 added, 0 replaced, 2 skipped, 0 removed" in run(paths, *options).stdout


def test_the_file_of_a_deleted_users_photo_may_be_gone(scratch, run):
    (scratch.folder / "kept.jpg").write_bytes(drawing(0))
    with scratch.home.database.write("photos") as write:
        delete_photos(write, "user", ["u0"])
    assert "1 added" in run(["gone.jpg", "kept.jpg"]).stdout


@pytest.mark.thorough
def test_a_bucket_is_read_only_where_it_is_named(scratch, run, seaweed):
    location = seaweed.new_store()
    Store(location).put("old photos/a.jpg", drawing(0))
    Store(location).put("packed.jpg", gzip.compress(drawing(1)))
    paths = [f"{location}/old photos/a.jpg", f"{location}/packed.jpg", f"{location}/absent.jpg"]
    assert "not allowed" in run(paths, fails=True).stderr
    result = run(paths, "--allow-host", location.split("/")[2], "--skip-bad")
    assert "2 added" in result.stdout
    assert "there is no such object" in result.stderr


@pytest.mark.parametrize("key_id", ["", "photo-reader"])
def test_photos_may_be_at_another_s3_which_never_sees_the_stores_keys(
    run, web, other, monkeypatch, key_id
):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", "the-stores")
    monkeypatch.setenv("AWS_ENDPOINT_URL", other.url)
    web.files["album/a.gz"] = web.files["a.gz"]
    own = {"download_s3_endpoint": web.url, "download_s3_key_id": key_id, "download_s3_secret": "s"}
    assert "1 added" in run(["s3://album/a.gz"], "--allow-host", "album", **own).stdout
    assert not other.asked
    assert "the-stores" not in str(web.headers)
    assert ("Credential=photo-reader/" in str(web.headers)) == bool(key_id)


def test_a_region_alone_means_amazon_whatever_the_stores_endpoint(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    settings = Settings(download_s3_region="eu-west-2", download_s3_key_id="photo-reader")
    # Signing gives the address that would be asked, and asks nothing.
    address = obstore.sign(photo_bucket("album", settings), "GET", "a.jpg", timedelta(minutes=1))
    assert address.startswith("https://s3.eu-west-2.amazonaws.com/album/a.jpg?")
