import numpy as np
import pytest

from palate.reports import NOTHING, filled, plots
from palate.reports.verdict import Entrant, verdict
from palate.statistics import estimate, terms_of_ratio

USERS = np.arange(4)


def test_empty_columns_and_plots_are_left_out():
    assert filled([["Method", "A", "B"], ["x", NOTHING, "1"]]) == [["Method", "B"], ["x", "1"]]
    assert filled([["Method", "A"], ["x", NOTHING]]) == []
    assert plots.curves([1, 2], {"x": [np.nan] * 2}, "n", "Share") == []


@pytest.mark.parametrize(
    ("gains", "served", "words"),
    [
        (
            [-1, -1, -1, -1.1],
            True,
            "The default, a, does best, with AUC 1.000. Its lead over b is 1.0",
        ),
        ([1, -1, 1, 0], True, "could be chance. To serve it, pass method=b."),
        ([1, 1, 1, 1.1], False, "which is real. It is not served."),
    ],
)
def test_a_verdict_names_the_winner_and_how_sure_that_is(gains, served, words):
    scores, gains = np.ones(4), np.array(gains, float)
    entrants = {
        "a": Entrant("", True, estimate(scores, USERS), None),
        "b": Entrant("", served, estimate(scores + gains, USERS), estimate(gains, USERS)),
    }
    assert words in verdict(entrants, "a", "AUC").note


def test_a_ratios_interval_matches_the_bootstrap():
    random = np.random.default_rng(0)
    wholes = random.poisson(2, 500) * 1.0
    parts = random.binomial(wholes.astype(int), random.random(500)) * 1.0
    found = estimate(terms_of_ratio(parts, wholes), np.arange(500))
    draws = random.integers(0, 500, (2_000, 500))
    bounds = np.quantile(parts[draws].sum(1) / wholes[draws].sum(1), [0.025, 0.975])
    assert found["mean"] == pytest.approx(parts.sum() / wholes.sum())
    assert [found["low"], found["high"]] == pytest.approx(bounds, abs=0.005)
