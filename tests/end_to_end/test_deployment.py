"""The Compose file and the manifests. No container engine is used."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import kubernetes_validate
import pytest
import yaml

from harness.backends import program
from harness.data import drawing
from harness.installation import ROOT, eventually, free_port
from palate import Client

DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
MANIFESTS = ROOT / "deploy/kubernetes"


def compose(*overrides):
    files = [f"--file={name}" for name in ("docker-compose.yml", *overrides)]
    command = [program("docker-compose"), *files, "config", "--format=json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


def extras(service):
    return service["build"]["args"]["EXTRAS"]


def test_compose_binds_to_loopback_and_ships_no_secret():
    services = compose()
    assert [port["host_ip"] for s in services.values() for port in s.get("ports", [])] == [
        "127.0.0.1"
    ] * 2
    names = {name for service in services.values() for name in service.get("environment", {})}
    assert {name for name in names if re.search("PASSWORD|SECRET_", name)} == {
        "POSTGRES_PASSWORD_FILE"
    }
    assert extras(services["criteria"]) == extras(services["photos"]) == "cpu"
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.M) == ["10001"]


def test_the_override_selects_the_gpu():
    services = compose("docker-compose.gpu.yml")
    for name in ("photos", "photos-trainer"):
        assert extras(services[name]).startswith("gpu")
        assert services[name]["environment"]["PALATE_DEVICE"] == "cuda"
        assert services[name]["deploy"]["resources"]["reservations"]["devices"]


def test_the_manifests_fit_the_kubernetes_schema():
    listed = yaml.safe_load((MANIFESTS / "kustomization.yaml").read_text())["resources"]
    resources = [r for name in listed for r in yaml.safe_load_all((MANIFESTS / name).read_text())]
    assert {"Deployment", "HorizontalPodAutoscaler", "Job", "CronJob"} <= {
        r["kind"] for r in resources
    }
    for resource in resources:
        kubernetes_validate.validate(resource, "1.34", strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(resources[1] | {"spek": {}}, "1.34", strict=True)


def awkward_checkout(folder):
    """As on Windows with no .gitattributes, and under umask 027."""
    for name in ("pyproject.toml", "README.md", "LICENSE", "shared", "services", "deploy"):
        for path in [ROOT / name, *(ROOT / name).rglob("*")]:
            if path.is_file() and "__pycache__" not in path.parts:
                copy = folder / path.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    subprocess.run(["chmod", "-R", "o=", folder], check=True)


def trainer(installation, files, user=None, **environment):
    """The criteria trainer's script, with this environment's `palate`."""
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-s", "criteria", "ratings"],
        input=(ROOT / "deploy/scripts/import-and-train.sh").read_text(),
        env=installation.environment() | environment | {"FILES_FOLDER": str(files)},
        user=user,
        cwd="/",
        capture_output=True,
        text=True,
    )


def test_an_unreadable_folder_fails_the_trainer_with_the_cause(scratch):
    with tempfile.TemporaryDirectory() as files:
        Path(files).chmod(0)
        result = trainer(scratch, files, user="nobody" if os.geteuid() == 0 else None)
    assert result.returncode
    assert "cannot be read" in result.stderr


@pytest.mark.thorough
def test_the_town_never_joins_real_data(scratch, tmp_path, town):
    assert "is not trained" in trainer(scratch, tmp_path, NEVER_GENERATE="./mine").stderr
    scratch.run("criteria", "import", town / "files/ratings.csv")
    result = trainer(scratch, tmp_path)
    assert "generated" not in result.stderr
    assert "Published" in result.stdout
    assert "nothing has changed" in trainer(scratch, tmp_path).stdout
    for name in ("ratings.csv", "Ratings.XLSX"):
        (tmp_path / name).touch()
    assert "several ratings files" in trainer(scratch, tmp_path).stderr


@pytest.mark.thorough
def test_a_failed_import_is_recorded_and_stops_neither_the_others_nor_training(
    scratch, tmp_path, town
):
    def failures():
        found = json.loads(scratch.run("status", "--json").stdout)["criteria"]["failed_imports"]
        return {table: failure["cause"] for table, failure in found.items()}

    shutil.copy(town / "files/ratings.csv", tmp_path)
    (tmp_path / "events.csv").write_text("user,item,date\na,x,2025-01-01\nb,x,2999-01-01\n")
    (tmp_path / "items.csv").write_text("Our code,name\nx,Oak\n")
    result = trainer(scratch, tmp_path, ITEMS_OPTIONS="--colum 'unclosed")
    assert (result.returncode, "Published" in result.stdout) == (1, True)
    assert "in the future" in failures()["events"]
    assert "wrong option" in failures()["items"]
    options = {"EVENTS_OPTIONS": "--skip-bad", "ITEMS_OPTIONS": "--column 'item_id=Our code'"}
    assert (trainer(scratch, tmp_path, **options).returncode, failures()) == (0, {})


def test_alerts_name_metrics_that_the_services_have(install):
    metrics = install(with_town=True).serve("criteria")
    metrics.recommended("diner-1")
    text = metrics.get("/metrics").text
    rules = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"][0]["rules"]
    named = {name for rule in rules for name in re.findall(r"palate_\w+", rule["expr"])}
    assert len(named) > 4
    assert "palate_import_failed" in named
    assert named <= set(re.findall(r"palate_\w+", text))


class Rehearsal:
    """Runs each container's install step and command here, with its paths and hosts mapped."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.services = folder, stack, compose()
        self.ports = {port: free_port() for port in (5432, 8333, 8001, 8002)}
        for name in ("secrets", "data", "files", "postgres"):
            (folder / name).mkdir()
        awkward_checkout(folder / "checkout")

    def local(self, text, image=""):
        text = re.sub(r"(postgres|seaweedfs|criteria)(?=:\d{4})|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(
            r"\b(5432|8333|800[12])\b", lambda found: str(self.ports[int(found[0])]), text
        )
        text = text.replace("/opt/", f"/opt/image-{image}/")
        folders = r"(?<![\w/])/(?:opt/|tmp/|(?=secrets|data|files|models))"
        return re.sub(folders, f"{self.folder}/", text)

    def image(self, name):
        arguments, chosen = self.services[name]["build"]["args"], extras(self.services[name])
        source = self.folder / f"source-{chosen}"
        if not source.exists():
            source.mkdir()
            path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
            environment = os.environ | arguments | {"PATH": path}
            for kind, step in re.findall(r"^(COPY|RUN) (.*)", DOCKERFILE.split("\nFROM")[1], re.M):
                line = self.local(step, chosen)
                if kind == "COPY":
                    *names, target = line.split()
                    copy = ["cp", "-rp", *names, source / target]
                    subprocess.run(copy, cwd=self.folder / "checkout", check=True)
                else:
                    subprocess.run(line, shell=True, check=True, cwd=source, env=environment)
            closed = ["find", self.folder / f"image-{chosen}", "-not", "-perm", "-o=r"]
            assert subprocess.check_output(closed) == b""  # root's files, for another user
        return chosen

    def container(self, name, command=None):
        service, image = self.services[name], self.image(name)
        built_in = dict(
            re.findall(r"(\w+)=(\S+)", DOCKERFILE.split("\nENV ")[1].split("\nUSER")[0])
        )
        environment = {
            k: self.local(v, image) for k, v in (built_in | service["environment"]).items()
        }
        environment["PATH"] = environment["PATH"].replace("$PATH", "/usr/bin:/bin")
        entrypoint = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.M)[1])
        arguments = [
            self.local(part, image) for part in entrypoint + (command or service["command"])
        ]
        return {"args": arguments, "env": os.environ | environment, "cwd": self.folder}

    def keep_running(self, **options):
        process = self.stack.enter_context(subprocess.Popen(**options, process_group=0))
        self.stack.callback(os.killpg, process.pid, signal.SIGTERM)

    def start_backends(self):
        """What the two public images do with these settings."""
        user, folder = "nobody" if os.geteuid() == 0 else None, self.folder / "postgres"
        if user:
            shutil.chown(folder, user)
        settings, programs = (
            self.services["postgres"]["environment"],
            Path(program("pg_ctl")).parent,
        )
        password = f"--pwfile={self.local(settings['POSTGRES_PASSWORD_FILE'])}"
        create = [
            programs / "initdb",
            "-D",
            folder,
            "-U",
            settings["POSTGRES_USER"],
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
        ]
        subprocess.run([*create, password], check=True, user=user, cwd=folder)
        single = [programs / "postgres", "--single", "-D", folder, "postgres"]
        subprocess.run(single, input=b"CREATE DATABASE palate", check=True, user=user, cwd=folder)
        listen = ["-p", str(self.ports[5432]), "-h", "127.0.0.1", "-k", folder]
        self.keep_running(
            args=[programs / "postgres", "-D", folder, *listen], user=user, cwd=folder
        )
        seaweed = self.services["seaweedfs"]
        ports = [
            f"-{part}.port={free_port() % 20_000 + 2_000}" for part in ("master", "volume", "filer")
        ]
        ports += [f"-s3.port={self.ports[8333]}", f"-s3.port.grpc={free_port()}"]
        self.keep_running(
            args=[program("weed"), *map(self.local, seaweed["command"]), *ports], cwd=self.folder
        )
        eventually(lambda: httpx.get(self.local(seaweed["healthcheck"]["test"][-1])).is_success)


@pytest.mark.slow
def test_each_containers_own_steps_bring_up_the_demo():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        rehearsal = Rehearsal(Path(folder), stack)
        subprocess.run(**rehearsal.container("secrets"), check=True)
        rehearsal.start_backends()
        assert httpx.get(rehearsal.local("http://seaweedfs:8333/palate")).status_code == 403
        subprocess.run(**rehearsal.container("migrate"), check=True)
        for name in ("criteria", "photos"):
            rehearsal.keep_running(**rehearsal.container(name))
            assert subprocess.run(
                **rehearsal.container(name, ["python", "-c", "import torch"])
            ).returncode
            subprocess.run(**rehearsal.container(f"{name}-trainer"), check=True)
            check = rehearsal.container(name, rehearsal.services[name]["healthcheck"]["test"][1:])
            eventually(lambda check=check: subprocess.run(**check).returncode == 0, 180)
        nightly = rehearsal.container("scheduler")
        nightly["env"]["TRAIN_AT"] = f"{datetime.now(UTC) + timedelta(seconds=5):%H:%M:%S}"
        with (Path(folder) / "nightly.log").open("w+") as log:
            rehearsal.keep_running(**nightly, stdout=log)
            eventually(lambda: Path(log.name).read_text().count("nothing has changed") == 2)
        create = rehearsal.container("criteria", ["palate", "keys", "create", "--role", "write"])
        key = subprocess.check_output(**create, text=True).strip()
        urls = {
            f"{n}_url": rehearsal.local(f"http://criteria:{p}")
            for n, p in (("criteria", 8002), ("photos", 8001))
        }
        with Client(key, timeout=60, **urls) as client:
            client.upload_photo("new", "place-1", drawing(0))
            page = client.page("diner-1", photos_timeout=60)
        assert httpx.get(
            next(item["photo"]["url"] for item in page["items"] if item["photo"])
        ).is_success
