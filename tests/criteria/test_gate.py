"""The release gate judges the served lists, on rows that nothing was fitted to."""

from dataclasses import replace

import numpy as np
import pytest

from harness.generated_visits import DAY, restless_city
from palate.database.journal import Position
from palate.scale import Scale
from palate_criteria.data.feedback import UNDATED
from palate_criteria.data.places import Places
from palate_criteria.data.splits import gate_split
from palate_criteria.storage import codec
from palate_criteria.storage.dataset import Dataset
from palate_criteria.storage.schema import Schema
from palate_criteria.training.fit import TrainOptions, fit
from palate_criteria.training.gate import served_lists
from palate_criteria.training.publish import held_for_the_gate

CITY = restless_city(400, 60, 3_000, fashion_days=20)


def test_the_gates_scores_are_the_served_ones(install):
    installation = install(with_town=True)
    criteria, releases = installation.serve("criteria"), installation.home.releases("criteria")
    stored = codec.decode(releases.load(releases.current_manifest().version))
    model = replace(stored.recommender, places=Dataset.read(installation.home.database).places)
    users = range(len(stored.user_ids))
    for user_id, ranking in zip(stored.user_ids, served_lists(model, users, None), strict=True):
        served = criteria.ask("GET", "/v1/recommendations", user_id=user_id)["items"]
        assert [card["score"] for card in served] == ranking.scores.tolist()
        assert [card["item_id"] for card in served] == [
            stored.item_ids[item] for item in ranking.shown.items
        ]


def test_kept_settings_report_what_their_tuning_did(install):
    installation = install(with_town=True)
    releases = installation.home.releases("criteria")
    tuned = releases.current_manifest().validation
    assert "Keeping the settings" in installation.run("criteria", "train").stderr
    assert releases.current_manifest().validation == tuned


def test_the_held_rows_have_no_part_in_the_settings():
    split = gate_split(CITY, 0)
    other = replace(CITY, items=np.where(split.tunable, CITY.items, 59 - CITY.items)).in_order()
    first, second = (fit(own, Places.blank(60), TrainOptions()) for own in (CITY, other))
    assert all(map(np.array_equal, first.model.network, second.model.network))
    assert first.validation.score > second.validation.score


@pytest.mark.parametrize("is_dated", [True, False])
def test_as_data_grows_no_row_that_a_tuning_saw_is_held_out(is_dated):
    def rows(feedback, user_ids, not_before=UNDATED):
        item_ids, own = [f"i{item}" for item in range(60)], feedback
        if not is_dated:
            own = replace(own, dates=np.full(len(own), UNDATED))
        data = Dataset(Schema([], Scale()), user_ids, item_ids, own, None, Position(0, 0, 0))
        split = held_for_the_gate(data, 0, not_before)
        assert split.by_time == is_dated
        parts = own.take(split.tunable), split.held
        return split, [
            {(user_ids[u], i) for u, i in zip(p.users, p.items, strict=True)} for p in parts
        ]

    user_ids = [f"u{user}" for user in range(400)]
    # The first forty users are imported later, with older rows, and all the numbers change.
    earlier = CITY.take(CITY.users >= 40)
    split, (seen, _) = rows(
        replace(earlier, users=earlier.users - 40, user_count=360), user_ids[40:]
    )
    grown = replace(CITY, dates=CITY.dates - 400 * DAY * (CITY.users < 40))
    _, (_, held) = rows(grown, user_ids, split.train.dates.max())
    assert len(held) > 100
    assert not held & seen
