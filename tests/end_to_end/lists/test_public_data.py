"""The real files import as they are, and the default beats the most-liked list on them."""

import pytest

from harness.bad_reviews import everything, lifts, rank_of, rate_in_numbers
from harness.data import needs_public_data, train_criteria
from harness.public_data import DATA, data_set
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.protocol import cross_validate
from palate_criteria.training.fit import TrainOptions

pytestmark = needs_public_data


def test_opentable_with_its_repeated_pairs(scratch):
    report = scratch.run("criteria", "import", DATA / "opentable/opentable.csv").stdout
    assert "6366 added, 0 replaced, 13171 skipped" in report


def test_yahoos_counter_is_named_as_no_criterion(scratch):
    arguments = "criteria", "import", DATA / "yahoo-movies/yahoo13.inter", "--scale", "1:13"
    assert "number_of_movies may be no criterion" in scratch.run(*arguments, fails=True).stderr


@pytest.mark.thorough
def test_blend_beats_most_liked_on_itm():
    methods = {name: EVALUATED[name] for name in ("most-liked", "blend")}
    data = data_set("ITM")
    outcome = cross_validate(data.feedback, data.places, methods, TrainOptions())
    assert outcome.estimate("blend", "ndcg", against="most-liked")["low"] > 0.04


@pytest.mark.thorough
def test_bad_reviews_and_new_restaurants_on_opentable(scratch):
    scratch.run("criteria", "import", DATA / "opentable/opentable_cleaned.csv")
    train_criteria(scratch)
    server = scratch.serve("criteria")
    listed = everything(server)
    one_star, five_stars = lifts(scratch, server, listed[::3]).mean(0)
    assert one_star < five_stars / 2
    for item_id, stars, count in ((listed[0], 1, 150), ("loved", 5, 30), ("loathed", 1, 30)):
        rate_in_numbers(server, item_id, stars, count)
    assert rank_of(server, listed[0]) > 10
    assert rank_of(server, "loved") < len(listed) / 2
    assert rank_of(server, "loathed") > 0.9 * len(listed)
