"""The Compose file and the manifests. What needs an engine is in test_compose.py."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from harness.backends import program
from harness.installation import ROOT

DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
MANIFESTS = ROOT / "deploy/kubernetes"
SCRIPTS = ROOT / "deploy/scripts"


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


def test_every_log_is_bounded():
    for service in compose().values():
        assert service["logging"]["options"].keys() == {"max-size", "max-file"}


def test_the_constraints_pin_the_gpu_libraries_too():
    lines = (ROOT / "deploy/constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    assert pins["onnxruntime-gpu"] == pins["onnxruntime"]
    assert {"nvidia-cudnn-cu13", "nvidia-cuda-runtime", "nvidia-cublas", "triton"} <= pins.keys()


def test_a_generated_secret_gives_way_to_one_that_is_set(tmp_path):
    environment = {"PATH": os.environ["PATH"], "SECRETS_FOLDER": str(tmp_path)}
    subprocess.run(["sh", SCRIPTS / "make-secrets.sh"], env=environment, check=True)
    show = ["sh", SCRIPTS / "with-secrets.sh", "printenv", "PGPASSWORD", "AWS_ACCESS_KEY_ID"]
    printed = subprocess.check_output(show, env=environment | {"AWS_ACCESS_KEY_ID": "mine"})
    assert printed.split() == [(tmp_path / "postgres").read_bytes(), b"mine"]


def trainer(installation, files, user=None, **environment):
    """The criteria trainer's script, with this environment's `palate`."""
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SCRIPTS, folder, dirs_exist_ok=True)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        return subprocess.run(
            ["sh", f"{folder}/import-and-train.sh", "criteria", "ratings"],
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


@pytest.mark.slow
def test_alerts_fire_under_jobs_and_under_the_pods_annotations():
    cases = ROOT / "tests/fixtures/alert-cases.yml"
    subprocess.run([program("promtool"), "test", "rules", cases], check=True)
