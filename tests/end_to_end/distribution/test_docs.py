"""The manual's examples run, and its lists of routes, commands and settings are complete."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from harness.backends import program
from harness.installation import ROOT
from palate.settings import Settings
from palate_cli.main import app

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TRAINING_PAGES = {"data.md", "methods.md"}
MANUAL = "\n".join(page.read_text() for page in PAGES)


def examples(page, language):
    """Blocks marked `sh` and `python` are run. A `shell` block needs Docker or hours."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def world(install_for_module, town):
    installation = install_for_module(with_town=True)
    shutil.copytree(town / "files", installation.folder, dirs_exist_ok=True)
    return installation, *installation.serve_both()


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(p, id=p.name, marks=[pytest.mark.slow] if p.name in TRAINING_PAGES else [])
        for p in PAGES
        if examples(p, "sh") + examples(p, "python")
    ],
)
def test_examples(world, page):
    installation, criteria, photos = world
    environment = installation.environment()
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    environment["KEY"] = installation.write_key
    strict_curl = 'curl() { command curl --silent --fail-with-body "$@"; }\n'
    for runner, script in (
        (["bash", "-euc"], strict_curl + "".join(examples(page, "sh"))),
        ([sys.executable, "-c"], "".join(examples(page, "python"))),
    ):
        script = script.replace(":8002", f":{criteria.port}").replace(":8001", f":{photos.port}")
        result = subprocess.run(
            [*runner, script],
            env=environment,
            cwd=installation.folder,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout[-500:] + result.stderr


def test_every_route_setting_and_option_is_described(world):
    names = [f"PALATE_{name.upper()}" for name in Settings.model_fields]
    for server in world[1:]:
        names += server.get("/openapi.json").json()["paths"]
    commands = [typer.main.get_command(app)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        names += [command.name or ""] + [p.opts[0] for p in command.params if p.opts[0][0] == "-"]
    assert [name for name in names if name not in MANUAL] == []


def test_links_and_make_targets_exist():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    targets = set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M))
    assert set(re.findall(r"(?:^|`)make ([\w-]+)", MANUAL, re.M)) <= targets


@pytest.mark.thorough
def test_the_typescript_examples_check_strictly_and_run(world):
    installation, criteria, photos = world
    page, folder = ROOT / "docs/integration.md", installation.folder / "typescript"
    folder.mkdir()

    def run(*command):
        environment = os.environ | {"KEY": installation.key("read")}
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def served(language):
        text = "".join(examples(page, language))
        return text.replace(":8002", f":{criteria.port}").replace(":8001", f":{photos.port}")

    packages = "typescript@5", "@types/node@20", "openapi-fetch", "openapi-typescript@7"
    run(program("npm"), "install", "--no-audit", "--no-fund", "--prefix", folder, *packages)
    for line in served("npx").splitlines():
        run("npx", *line.split())
    strict = "for (const client of [criteria, photos]) client.use({ onResponse({ response }) {"
    strict += " if (!response.ok) throw new Error(response.url); } });\n"
    (folder / "site.mts").write_text(served("ts").replace("const home", strict + "const home"))
    run("npx", "tsc", "--strict", "--module", "nodenext", "--target", "es2022", "site.mts")
    assert "Because you liked" in run("node", "site.mjs")
