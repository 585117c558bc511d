"""A model ranks by its own stored config, and a feature group is added as the manual says."""

import json
import re
import shutil
import sys
from dataclasses import asdict, fields

import numpy as np
import pytest

from harness.data import import_events_text
from harness.installation import ROOT
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback
from palate_criteria.storage import codec
from palate_criteria.storage.upgrades import EARLIER_CONFIG

PACKAGE = ROOT / "services/criteria/palate_criteria"
QUESTIONS = [
    *(("recommendations", {"user_id": name}) for name in ("diner-1", "changed", "stranger")),
    ("recommendations", {"user_id": "changed", "method": "pem+"}),
    (
        "recommendations",
        {"user_id": "diner-2", "weights": {"food": 3}, "expectations": {"food": 5}},
    ),
    ("recommendations", {"user_ids": ["diner-1", "diner-2"]}),
    ("similar", {"item_id": "place-1", "user_id": "diner-1"}),
]


def answers(installation):
    criteria = installation.serve("criteria")
    return [criteria.ask("POST", f"/v1/{path}", **body)["items"] for path, body in QUESTIONS]


def test_other_defaults_change_no_answer_of_a_published_model(install, monkeypatch):
    installation = install(with_town=True)
    for item_id, stars in (("place-1", 2), ("opening", 5)):
        installation.serve("criteria").rate("changed", item_id, stars)
    before = answers(installation)

    def changed(value):
        return tuple(map(changed, value)) if isinstance(value, tuple) else value + 1

    defaults = {name: changed(value) for name, value in asdict(RankerConfig()).items()}
    monkeypatch.setattr(RankerConfig.__init__, "__defaults__", tuple(defaults.values()))
    for name, value in defaults.items():
        monkeypatch.setattr(RankerConfig, name, value)
    monkeypatch.setattr(
        Feedback.__init__, "__defaults__", (0, 0.1, *Feedback.__init__.__defaults__[2:])
    )
    assert answers(installation) == before

    monkeypatch.setattr(codec, "RankerConfig", lambda **_: RankerConfig())
    assert all(after != own for after, own in zip(answers(installation), before, strict=True))


def test_every_field_has_a_value_for_older_models_and_is_used():
    names = [field.name for field in fields(RankerConfig)]
    assert set(names) <= EARLIER_CONFIG.keys()
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    assert [name for name in names if not re.search(rf"config(\[0\])?\.{name}\b", source)] == []


@pytest.mark.slow
def test_the_manuals_feature_group_is_learned_and_explained(install):
    installation = install(with_town=True)
    package = shutil.copytree(PACKAGE, installation.folder / "palate_criteria")
    manual = (ROOT / "docs/architecture.md").read_text()
    (package / "ranking/features/cheap.py").write_text(
        re.search(r"```py\n(.*?)```", manual, re.S)[1]
    )
    build = package / "ranking/features/build.py"
    listed = build.read_text().replace(
        "    tags.TAGS,\n", "    tags.TAGS,\n    cheap.CHEAP_SAVE,\n"
    )
    build.write_text(listed.replace("    cohesion,\n", "    cheap,\n    cohesion,\n"))
    command = [sys.executable, "-m", "palate_cli"]  # which finds the copy first
    assert "features have changed" in installation.run("criteria", "train", command=command).stderr
    script = """
import json
from palate.home import Home
from palate_criteria.methods import METHODS
from palate_criteria.ranking.causes import Cause
from palate_criteria.ranking.features.build import FEATURE_NAMES
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import RankRequest
from palate_criteria.serving.replica import criteria_replica
index = criteria_replica(Home.open()).snapshot()
model, user = index.catalogue.model, index.resolve("saver")
request = RankRequest(model, METHODS["blend"], [user], index.catalogue.visible, 24, explains=True)
(found,) = rank([request])
columns = [FEATURE_NAMES.index(name) for name in ("saved", "cheap_save")]
added = model.network.linear[columns, None] * found.shown.features[columns]
print(json.dumps([added.tolist(), found.causes.gains[:, Cause.INTENT].tolist()]))
"""
    saves = "".join(f"saver,place-{number},save,2025-01-01\n" for number in range(1, 13))
    import_events_text(installation, "user_id,item_id,type,date\n" + saves)
    printed = installation.run(command=[sys.executable, "-c", script]).stdout
    (by_saving, by_the_group), gains = json.loads(printed)
    assert max(by_the_group) > 0
    assert gains == pytest.approx(np.add(by_saving, by_the_group), abs=1e-4)
