"""What an experiment's page says of its figures, and of how far off a verdict is."""

import numpy as np
import pytest

from palate.experiments.assignment import Experiment
from palate.experiments.report import sections, summarise

EXPERIMENT = Experiment("trial", "criteria", ["blend", "ease"], "ab" * 32, 0, None)


def tallies(users):
    """From (method, views, clicks) for each user."""
    names = (f"user-{number}" for number in range(10**6))
    for method, views, clicks in users:
        name = next(name for name in names if EXPERIMENT.assign(name).method == method)
        answer_id = EXPERIMENT.assign(name).answer_id
        yield from [(name, answer_id, "view", views), (name, answer_id, "click", clicks)]


def reported(users, days=10):
    summary = summarise(EXPERIMENT, tallies(users), days, window_days=90)
    return summary, *sections(summary)


def crowd(copies=1):
    """Of 400 users, blend's click 5.5% of their views and ease's 5%."""
    clicks = {"blend": np.arange(200) < 110, "ease": np.arange(200) < 100}
    return copies * [(method, 10, int(one)) for method, own in clicks.items() for one in own]


def test_a_few_users_get_the_plain_rate_and_are_told_what_is_lacking():
    _, verdict, table = reported([("blend", 36, 2), ("blend", 24, 3), ("blend", 6, 0)])
    assert table.rows[1][2:6] == ["66", "5", "0", "7.58%"]
    assert "needs 50 users with views, and 10 who clicked: blend has 3 and 2" in verdict.note
    assert table.note == ""


@pytest.mark.parametrize("odd", [[], [("blend", 5_000, 0)], [("blend", 1, 9)]])
def test_a_rate_that_is_not_clicks_over_views_says_why(odd):
    *_, table = reported(crowd() + odd)
    assert ("not quite its count divided by the views" in table.note) == bool(odd)


def test_the_users_said_to_be_needed_do_give_a_winner_and_fewer_do_not():
    summary, verdict, _ = reported(crowd(), days=2)
    copies = summary["users_needed"] / 400
    assert "0.50 points apart" in verdict.note
    assert f"about {np.ceil(2 * (copies - 1)):.0f} more days" in verdict.note
    assert reported(crowd(int(copies) + 1))[0]["winner"] == "blend"
    assert reported(crowd(int(copies) - 1))[0]["winner"] is None


def test_a_verdict_out_of_reach_is_called_so():
    assert "will not come in the 90 days" in reported(crowd(), days=60)[1].note
    alike = [(method, 10, number % 2) for method in EXPERIMENT.methods for number in range(100)]
    assert "No likely number of users" in reported(alike)[1].note


def test_an_old_experiment_needs_a_larger_lead():
    young, old = (reported(crowd(12), days) for days in (80, 365))
    assert (young[0]["winner"], old[0]["winner"]) == ("blend", None)
    assert "last 90 days" in old[2].note
