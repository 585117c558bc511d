import numpy as np
import pytest

from palate.reports import NOTHING, filled, plots
from palate.reports.verdict import Entrant, verdict, winner_of
from palate.statistics import estimate, terms_of_ratio

USERS = np.arange(4)


def test_empty_columns_and_plots_are_left_out():
    assert filled([["Method", "A", "B"], ["x", NOTHING, "1"]]) == [["Method", "B"], ["x", "1"]]
    assert filled([["Method", "A"], ["x", NOTHING]]) == []
    assert plots.curves([1, 2], {"x": [np.nan] * 2}, "n", "Share") == []


CLEAR, SLIGHT = np.array([1, 1, 1, 1.1]), np.array([0.1, -0.1, 0.1, 0])
# p is .03.
BARE = np.array([0.4, 1, 1, 1.7])


def entered(**gains):
    best = max(gains, key=lambda name: np.mean(gains[name]))
    scores = {name: np.ones(4) + gain for name, gain in gains.items()}
    return {
        name: Entrant(
            "",
            name != "baseline",
            estimate(own, USERS),
            None if name == best else estimate(own - scores[best], USERS),
        )
        for name, own in scores.items()
    }


@pytest.mark.parametrize(
    ("gains", "winner", "words"),
    [
        ({"a": 0, "b": -CLEAR}, "a", "The default, a, does best, with AUC 1.000. Its lead over b"),
        ({"a": 0, "b": BARE}, "b", "which is real. To serve it, pass method=b."),
        ({"a": 0, "baseline": CLEAR}, "baseline", "which is real. It is not served."),
        ({"a": 0, "b": SLIGHT}, None, "over a could be chance. There is no reason to leave"),
        ({"a": 0, "b": -SLIGHT}, None, "over b could be chance. There is no reason to leave"),
        ({"a": 0, "b": BARE, "c": -CLEAR}, None, "over a could be chance"),
        ({"a": 0, "b": CLEAR, "c": CLEAR - SLIGHT}, None, "real. To serve it, pass method=b."),
        (
            {"b": 0, "c": SLIGHT},
            None,
            "c scores highest, with AUC 1.025, but its lead over b could",
        ),
        ({"b": 0}, None, "No other method was compared"),
    ],
)
def test_a_verdict_names_a_winner_only_if_every_lead_is_real(gains, winner, words):
    entrants = entered(**gains)
    said = verdict(entrants, "a", "AUC").note
    assert words in said
    assert winner_of(entrants, "a") == winner
    assert ("does best" in said) == bool(winner)


def test_a_ratios_interval_matches_the_bootstrap():
    random = np.random.default_rng(0)
    wholes = random.poisson(2, 500) * 1.0
    parts = random.binomial(wholes.astype(int), random.random(500)) * 1.0
    found = estimate(terms_of_ratio(parts, wholes), np.arange(500))
    draws = random.integers(0, 500, (2_000, 500))
    bounds = np.quantile(parts[draws].sum(1) / wholes[draws].sum(1), [0.025, 0.975])
    assert found["mean"] == pytest.approx(parts.sum() / wholes.sum())
    assert [found["low"], found["high"]] == pytest.approx(bounds, abs=0.005)
