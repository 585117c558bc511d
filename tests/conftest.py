import gc
import os
import shutil
from unittest.mock import patch

import pytest
import structlog
from filelock import FileLock
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from harness.backends import PgBouncer, Postgres, Seaweed
from harness.installation import Installation
from harness.stand_in import install_stand_in, teach_drawings
from palate.backup import restore

# Two workers share two cores, where more threads would only spin.
threadpool_limits(1)
os.environ["OMP_NUM_THREADS"] = "1"  # for torch and all else that loads later
for name in [name for name in os.environ if name.startswith(("PALATE_", "AWS_"))]:
    if name != "PALATE_DATA":  # tests must never reach a developer's own database or store
        del os.environ[name]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


def pytest_collection_finish():
    """Otherwise every full collection walks all that the tests have imported."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _quick_swaps():
    """A collection at each swap would walk torch and all else that this process has imported."""
    with patch("palate.web.context.settle_memory"):
        yield


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    server = PgBouncer(postgres)
    yield server
    server.close()


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def town(tmp_path_factory, worker_id):
    """A generated town, imported and trained once through the command: `files` and `backup`."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "town"
    with FileLock(f"{folder}.lock"):
        if not (folder / "backup").exists():
            installation = Installation(folder)
            install_stand_in(installation.home.store)
            installation.run("generate", "files", "--diners", 90)
            for service, name in (("criteria", "ratings"), ("photos", "photos")):
                installation.run(service, "import", f"files/{name}.csv")
                installation.run(service, "import-items", "files/items.csv")
            installation.run("criteria", "train")
            teach_drawings(installation.home, folder / "files/images")
            installation.run("photos", "train", "--epochs", 10, "--learning-rate", 0.005)
            installation.run("backup", "backup")
    return folder


def _installations(request, tmp_path_factory):
    made = []

    def make(backend="embedded", with_town=False):
        folder, options = tmp_path_factory.mktemp(backend), {}
        if backend != "embedded":
            server = request.getfixturevalue("pgbouncer" if backend == "pooled" else "postgres")
            options["database_url"] = server.new_database()
            options["store_url"] = request.getfixturevalue("seaweed").new_store()
        made.append(installation := Installation(folder, **options))
        if with_town and backend == "embedded":  # a backup is laid out as a home
            shutil.copytree(request.getfixturevalue("town") / "backup", folder / "home")
        elif with_town:
            restore(installation.home, request.getfixturevalue("town") / "backup")
        return installation

    yield make
    for installation in made:
        installation.close()
        shutil.rmtree(installation.folder)


install = pytest.fixture(_installations, name="install")
install_for_module = pytest.fixture(_installations, name="install_for_module", scope="module")


@pytest.fixture(
    params=["embedded", pytest.param("networked", marks=pytest.mark.thorough)], scope="module"
)
def backend(request):
    """SQLite and a folder, then PostgreSQL and S3."""
    return request.param


@pytest.fixture
def empty(install, backend):
    return install(backend)


@pytest.fixture
def scratch(install):
    return install()
