"""The Compose part of docs/deployment.md, on a Docker engine. The tests share one installation."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import yaml

from harness.compose import Compose, at_length
from harness.data import drawing
from harness.installation import ROOT, eventually
from palate import Client
from palate_cli.demo.town import write_town

pytestmark = pytest.mark.slow

TRAINERS = ("criteria-trainer", "photos-trainer")
LASTING = ("postgres", "seaweedfs", "criteria", "photos", "scheduler")
STOPPED_BY_SIGTERM = 143
# Loads both models as the services would. Prints the first one's peak memory, and the kernels.
LOAD_MODELS = """
import gc, json, resource
from numba.core.dispatcher import Dispatcher
from palate.home import Home
from palate_criteria.api import create_app
from palate_criteria.serving.replica import criteria_replica
criteria_replica(Home.open()).snapshot()
peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
from palate_photos.serving.index import photos_replica
photos_replica(Home.open()).snapshot()
kernels = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
kernels = [one for one in kernels if one.__module__.startswith("palate")]
compiled = [one.__name__ for one in kernels if one.stats.cache_misses]
print(json.dumps([peak_mib, compiled, sum(bool(one.stats.cache_hits) for one in kernels)]))
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A small generated town, standing for a user's own files."""
    folder = tmp_path_factory.mktemp("files")
    write_town(folder, diners=30)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def compose(tmp_path_factory, files):
    settings = {"PALATE_FILES": str(files), "PALATE_TEACHER_PHOTOS": "20", "PALATE_TRAIN_AT": "off"}
    compose = Compose(tmp_path_factory.mktemp("checkout"), **settings)
    compose.build()
    compose.remove()
    try:
        compose("up", "--detach", "--wait")
        compose.running_after_up = compose("ps", "--services", "--status=running").split()
        finish_training(compose)
        yield compose
    finally:
        compose.remove()


def finish_training(compose):
    for trainer in TRAINERS:
        assert compose.exit_code(trainer) == 0, compose.logs(trainer)


@contextmanager
def with_row(path, row):
    before = path.read_bytes()
    path.write_bytes(before + row.encode() + b"\r\n")
    try:
        yield
    finally:
        path.write_bytes(before)


def leave_traces(compose, user_id):
    """Writes a rating and a photo. Returns a check that both are still served."""
    compose.ready("criteria").rate(user_id, "place-1", 5)
    image = drawing(user_id)
    compose.ready("photos").upload(user_id, "place-1", image).raise_for_status()

    def check():
        criteria, photos = compose.ready("criteria"), compose.ready("photos")
        assert "place-1" not in criteria.recommended(user_id)
        assert "place-1" in criteria.recommended("stranger")
        (photo,) = photos.ask("GET", "/v1/users", user_id=user_id)["photos"]
        eventually(lambda: httpx.get(photo["url"], trust_env=False).is_success)

    return check


def test_up_starts_the_scheduler_without_waiting_for_the_first_training(compose):
    assert {*LASTING, "photos-trainer"} <= set(compose.running_after_up)


def test_your_own_files_become_a_page_with_photos(compose, files):
    rows = len((files / "ratings.csv").read_text().splitlines()) - 1
    assert compose.status()["criteria"]["rows"]["ratings"] == rows
    urls = {f"{name}_url": compose.ready(name).url for name in ("criteria", "photos")}
    with Client(compose.write_key, timeout=60, **urls) as client:
        page = client.page("diner-1", photos_timeout=60)
    photo = next(item["photo"] for item in page["items"] if item["photo"])
    assert httpx.get(photo["url"], trust_env=False).headers["content-type"] == "image/jpeg"


def test_a_service_has_no_torch_no_root_and_no_way_into_the_store_without_its_key(compose):
    probe = (
        "import httpx, importlib.util, os; print(importlib.util.find_spec('torch'), os.getuid(),"
        "httpx.get('http://seaweedfs:8333/palate').status_code)"
    )
    assert compose("exec", "photos", "python", "-c", probe).split() == ["None", "10001", "403"]


def test_a_new_container_compiles_nothing_and_fits_its_kubernetes_request(compose):
    deployment = next(yaml.safe_load_all((ROOT / "deploy/kubernetes/criteria.yaml").read_text()))
    request = deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]
    printed = compose("run", "--rm", "--no-deps", "criteria", "python", "-c", LOAD_MODELS)
    peak_mib, compiled, loaded = json.loads(printed)
    assert compiled == []
    assert loaded > 10
    assert peak_mib < int(request["memory"].removesuffix("Mi"))


def test_a_failed_import_is_reported_until_one_succeeds(compose, files):
    criteria, metric = compose.ready("criteria"), 'palate_import_failed{table="events"} 1'
    version = criteria.version()
    with (
        with_row(files / "events.csv", "diner-1,place-1,view,2999-01-01"),
        with_row(files / "ratings.csv", "morning,place-2,5,5,5,5,5,2025-01-01"),
    ):
        compose("up", "--detach", "criteria-trainer")
        assert compose.exit_code("criteria-trainer") == 1
        assert "in the future" in compose.status()["criteria"]["failed_imports"]["events"]["cause"]
        eventually(lambda: metric in criteria.get("/metrics").text)
        eventually(lambda: criteria.version() != version)
        compose("up", "--detach", "criteria-trainer", PALATE_EVENTS_OPTIONS="--skip-bad")
        assert compose.exit_code("criteria-trainer") == 0
    eventually(lambda: metric not in criteria.get("/metrics").text)


def test_the_night_imports_trains_and_prunes(compose, files):
    criteria, photos = compose.ready("criteria"), compose.ready("photos")
    versions, stored = (criteria.version(), photos.version()), compose.status()["photos"]["rows"]
    (files / "images/remote.jpg").write_bytes(drawing("remote"))
    compose("up", "--detach", "album")
    night = {
        "PALATE_TRAIN_AT": f"{datetime.now(UTC) + timedelta(seconds=60):%H:%M:%S}",
        "PALATE_PHOTOS_OPTIONS": "--allow-host images",
        # The user's own S3, which is not the store's.
        "AWS_ENDPOINT_URL": "http://album:8000",
    }
    with (
        with_row(files / "ratings.csv", "evening,place-2,5,5,5,5,5,2025-01-01"),
        with_row(files / "photos.csv", "evening,place-2,s3://images/remote.jpg,5,,remote"),
    ):
        compose("up", "--detach", "--no-deps", "scheduler", **night)
        at_length(lambda: "unused images" in compose.logs("scheduler"))
    assert compose.status()["photos"]["rows"]["photos"] == stored["photos"] + 1
    eventually(lambda: criteria.version() != versions[0] and photos.version() != versions[1])


@pytest.mark.parametrize("service", ["photos-trainer", "scheduler"])
def test_stop_lets_an_import_clean_up(compose, files, service):
    def temporary_files():
        changes = subprocess.check_output(["docker", "diff", compose.inspect(service)["Id"]])
        return [line for line in changes.decode().splitlines() if line.endswith("/0")]

    os.mkfifo(files / f"{service}.jpg")  # the server never finishes opening it
    shutil.copy(next(files.glob("images/*.jpg")), files / f"{service}-first.jpg")
    rows = [f"late,place-2,http://album:8000/{service}{end}.jpg,5,," for end in ("-first", "")]
    compose("up", "--detach", "album")
    settings = {
        "PALATE_TRAIN_AT": f"{datetime.now(UTC) + timedelta(seconds=60):%H:%M:%S}",
        "PALATE_PHOTOS_OPTIONS": "--allow-host album",
    }
    with with_row(files / "photos.csv", "\r\n".join(rows)):
        compose("up", "--detach", "--no-deps", service, **settings)
        at_length(temporary_files)
        compose("stop", service)
    assert compose.exit_code(service) == STOPPED_BY_SIGTERM
    assert not temporary_files()
    assert compose.status()["photos"]["failed_imports"] == {}


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_all_comes_back_after(compose, how):
    compose("up", "--detach", "--no-deps", "scheduler")
    check = leave_traces(compose, f"before {how}")
    compose(how)
    if how == "stop":
        assert {compose.exit_code(name) for name in LASTING} <= {0, STOPPED_BY_SIGTERM}
    compose("up", "--detach", "--wait", *LASTING)
    check()


@pytest.mark.parametrize("service", LASTING)
def test_all_goes_on_after_a_restart_of(compose, service):
    check = leave_traces(compose, f"before {service}")
    compose("restart", "--no-deps", service)
    check()
    leave_traces(compose, f"after {service}")()
    assert compose.inspect(service)["State"]["Running"]


def test_the_steps_that_run_once_can_run_again(compose):
    check = leave_traces(compose, "before the steps")
    for service in ("secrets", "migrate"):
        compose("restart", "--no-deps", service)
        assert compose.exit_code(service) == 0
    check()


def test_a_backup_outlives_the_volumes(compose, tmp_path):
    check, before = leave_traces(compose, "before the backup"), compose.status()
    # As the manual has it, but never as root, who could write anywhere.
    user = os.getuid() or 1234
    os.chown(tmp_path, user, -1)
    palate = [
        "run",
        "--rm",
        f"--user={user}",
        f"--volume={tmp_path}:/backups",
        "criteria",
        "palate",
    ]
    compose(*palate, "backup", "/backups/monday")
    compose.remove()
    compose(*palate, "restore", "/backups/monday")
    compose("up", "--detach", "--wait", "criteria", "photos")
    check()
    for service in ("criteria", "photos"):
        assert compose.status()[service]["rows"] == before[service]["rows"]
        assert compose.ready(service).version() == before[service]["version"]


def test_with_no_files_the_town_is_generated(compose):
    """Last, as it starts from empty volumes."""
    compose.remove()
    del compose.write_key
    compose("up", "--detach", "criteria-trainer", "criteria", PALATE_FILES="")
    assert compose.exit_code("criteria-trainer") == 0
    assert "all generated" in compose.logs("criteria-trainer")
    assert compose.ready("criteria").recommended("diner-1")
