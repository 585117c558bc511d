"""Installed outside the checkout, Palate is whole."""

import os
import subprocess
import sys
import zipfile

import httpx
import pytest

from harness.demo import running_demo
from harness.installation import ROOT


def build_wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.thorough
def test_the_wheel_holds_every_page_template_and_migration(tmp_path):
    packed = set(zipfile.ZipFile(build_wheel(tmp_path)).namelist())
    sources = {
        str(path.relative_to(package.parent))
        for package in [ROOT / "shared/palate", *ROOT.glob("services/*/palate_*")]
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "palate_photos/dashboard/static/index.html" in sources
    assert sources <= packed


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from(scratch, source):
    repository = f"git+file://localhost{ROOT}"  # older pips refuse a git URL with no host
    url = build_wheel(scratch.folder).as_uri() if source == "wheel" else repository
    programs = scratch.folder / "environment/bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    install = [programs / "pip", "install", "-q", "--no-compile", f"palate[cpu,train] @ {url}"]
    subprocess.run(install, check=True)
    with running_demo(scratch, "--diners", 30, command=[programs / "palate"]) as demo:
        assert b'"personal"' in subprocess.check_output(demo.request, shell=True)
        assert httpx.get(demo.dashboard).is_success


@pytest.mark.parametrize(
    ("files", "extras"),
    [
        ("RATINGS=r.csv", "light"),
        ("EVENTS=e.csv ITEMS=i.csv", "light"),
        ("RATINGS=r.csv PHOTOS=p.csv", "cpu,train,train"),
        ("", "cpu,train,train"),
    ],
)
def test_make_demo_installs_torch_only_for_photos(files, extras):
    command = ["make", "--dry-run", "--always-make", "demo", *files.split()]
    planned = subprocess.check_output(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, text=True
    )
    assert f"'.[{extras}]'" in planned


@pytest.mark.slow
def test_make_demo_on_ratings_and_events_takes_under_a_gigabyte(scratch):
    checkout = scratch.folder / "checkout"
    subprocess.run(["git", "clone", "--quiet", ROOT, checkout], check=True)
    subprocess.run(["make", ".venv/installed-light"], cwd=checkout, check=True)
    scratch.run("generate", "town", "--diners", 30)
    files = "--ratings", "town/ratings.csv", "--events", "town/events.csv"
    with running_demo(scratch, *files, command=[checkout / ".venv/bin/palate"]) as demo:
        assert b'"personal"' in subprocess.check_output(demo.request, shell=True)
        assert httpx.get(demo.dashboard).is_success
    assert sum(path.lstat().st_size for path in (checkout / ".venv").rglob("*")) < 10**9


@pytest.mark.thorough
def test_the_base_install_is_the_client_alone(install):
    installation = install(with_town=True)
    programs, criteria = installation.folder / "environment/bin", installation.serve("criteria")
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run(
        [programs / "pip", "install", "-q", build_wheel(installation.folder)], check=True
    )
    installed = subprocess.check_output([programs / "pip", "freeze"], text=True).splitlines()
    assert len(installed) <= 12
    script = (
        "import palate, sys; client = palate.Client(sys.argv[1], criteria_url=sys.argv[2]);"
        "print(client.expectations('diner-1'))"
    )
    asked = installation.run(
        installation.write_key, criteria.url, command=[programs / "python", "-c", script]
    )
    assert "personal" in asked.stdout
    assert "`server` extra" in installation.run(command=[programs / "palate"], fails=True).stderr
