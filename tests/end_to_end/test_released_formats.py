"""What a released Palate stored opens whole, and gives the same answers."""

import json
import shutil

import pytest

from palate.artifacts import FORMAT
from tests.harness.installation import ROOT

FIXTURES = ROOT / "tests/fixtures"


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(part) for key, part in value.items()}
    if isinstance(value, list):
        return [nearly(part) for part in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def test_the_current_format_has_a_fixture():
    assert (FIXTURES / f"format-{FORMAT}.zip").exists()


@pytest.mark.parametrize("archive", sorted(FIXTURES.glob("*.zip")), ids=lambda path: path.stem)
def test_the_same_answers(empty, backend, archive):
    if backend == "embedded":
        shutil.unpack_archive(archive, empty.folder / "home")
    else:
        shutil.unpack_archive(archive, empty.folder / "backup")
        empty.run("restore", "backup")
    assert "owner" in empty.run("keys", "list").stdout
    servers = dict(zip(("criteria", "photos"), empty.serve_both(), strict=True))
    for line in archive.with_suffix(".jsonl").read_text().splitlines():
        service, path, body, answer = json.loads(line)
        assert servers[service].ask("POST", path, **body) == nearly(answer)
