"""`kill -9` at random moments of writing, importing, training and publishing."""

import itertools
import subprocess
import sys
import threading
from contextlib import suppress
from random import Random

import httpx
import pytest

from harness.data import drawing, stored_photos, stored_ratings
from harness.installation import COMMAND, ROOT
from harness.load import score
from palate.registry.releases import Releases

pytestmark = pytest.mark.thorough

ROWS = 20_000
PUBLISH_FOR_EVER = """
import sys
from palate.home import Home
from palate.registry.releases import Releases
releases = Releases(Home.open().store, sys.argv[1])
artifact = releases.load(next(releases.lineage()).version)
print("Publishing", file=sys.stderr, flush=True)
while True:
    releases.publish(artifact)
"""
PAUSED_BEFORE_COMMIT = """
import sys, time
from palate.importing.planning import ImportPlan
from palate_cli.main import main
def pause(*_):
    print("Stored, not committed", flush=True)
    time.sleep(600)
ImportPlan.record = pause
main()
"""


class Victim:
    def __init__(self, installation):
        self.installation = installation
        self.random = Random(0)
        self.serial = itertools.count()
        self.acknowledged = {"criteria": set(), "photos": set()}
        self.servers = {service: installation.spawn(service) for service in self.acknowledged}

    def writing(self, service):
        server = self.servers[service]
        timer = threading.Timer(self.random.uniform(0.2, 1.5), server.process.kill)
        with suppress(httpx.TransportError):
            while True:
                name = f"written-{(number := next(self.serial))}"
                if service == "criteria":
                    server.rate(name, "place-1", 5)
                else:
                    server.upload(name, "place-1", drawing(number)).raise_for_status()
                self.acknowledged[service].add(name)
                if timer.ident is None:
                    timer.start()

    def importing(self, service):
        batch = f"batch{next(self.serial)}"
        if service == "criteria":
            rows = [f"{batch}-{n % 50},item-{n // 50},3,3,3,3,3" for n in range(ROWS)]
            header, count, span = "user,item,rating,food,service,ambience,value", ROWS, 3
        else:
            rows = [f"{batch}-{n},place-2,{n}.jpg" for n in range(20)]
            header, count, span = "user,item,path", 20, 5
            for n in range(20):
                (self.installation.folder / f"{n}.jpg").write_bytes(drawing(f"{batch}{n}"))
        table = self.installation.write("table.csv", "\n".join([header, *rows]))
        paused = [sys.executable, "-c", PAUSED_BEFORE_COMMIT, service, "import", table]
        with subprocess.Popen(
            paused, env=self.installation.environment(), stdout=subprocess.PIPE
        ) as process:
            assert process.stdout.readline() == b"Stored, not committed\n"
            process.kill()
        assert not any(user.startswith(f"{batch}-") for user in self.users(service))
        self.kill([*COMMAND, service, "import", table], span, wait=False)
        users = [user for user in self.users(service) if user.startswith(f"{batch}-")]
        assert len(users) in (0, count)
        if self.random.random() < 0.5:  # running it again finishes the job
            self.installation.run(service, "import", table)
            users = [user for user in self.users(service) if user.startswith(f"{batch}-")]
            assert len(users) == count
        self.servers[service].ask("DELETE", "/v1/users", user_ids=users)

    def training(self, service):
        self.kill([*COMMAND, service, "train", "--force"], 4)

    def publishing(self, service):
        self.kill([sys.executable, "-c", PUBLISH_FOR_EVER, service], 0.5)

    def kill(self, command, span, wait=True):
        environment = self.installation.environment()
        with subprocess.Popen(
            command, env=environment, cwd=ROOT, stderr=subprocess.PIPE
        ) as process:
            if wait:
                assert any(line.startswith((b"Training", b"Publishing")) for line in process.stderr)
            with suppress(subprocess.TimeoutExpired):
                process.wait(self.random.uniform(0.2 * span, span))
            process.kill()

    def users(self, service):
        if service == "criteria":
            return [user_id for user_id, _ in stored_ratings(self.installation)]
        return [photo.user_id for photo in stored_photos(self.installation).values()]

    def restart_and_check(self, service):
        self.servers[service].process.kill()
        server = self.servers[service] = self.installation.spawn(service)
        current = next(Releases(self.installation.home.store, service).lineage())
        assert server.version() == current.version
        assert score(server, service).status_code == 200
        assert self.acknowledged[service] <= set(self.users(service))
        if service == "photos":
            assert all(server.get(photo["url"]).is_success for photo in server.album("place-1"))


@pytest.mark.parametrize("kills", [8, pytest.param(50, marks=pytest.mark.slow)])
def test_every_acknowledged_write_survives_and_the_model_is_whole(install, kills):
    victim = Victim(install(with_town=True))
    moments = itertools.product(["writing", "importing", "publishing", "training"], victim.servers)
    for moment, service in itertools.islice(itertools.cycle(moments), kills):
        getattr(victim, moment)(service)
        victim.restart_and_check(service)
    assert all(victim.acknowledged.values())
