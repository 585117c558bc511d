"""Generated ratings with planted expectations, and two groups with opposite penalties."""

import numpy as np
import pytest

from harness.data import without_places
from palate_cli.demo.generated_ratings import PLANTED_DIFFERENCES, generate_ratings
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.protocol import cross_validate
from palate_criteria.training.fit import TrainOptions, fit

PLANTED = generate_ratings(400, 80, 12_000, seed=10)


def test_pem_plus_recovers_each_groups_sign_and_the_expectations():
    model = fit(*without_places(PLANTED.ratings), TrainOptions()).model.utilities["pem+"]
    differences = (model.penalties[:, 0] - model.penalties[:, 1])[model.clusters]
    for group, planted in enumerate(PLANTED_DIFFERENCES):
        assert np.mean(np.sign(differences[PLANTED.groups == group]) == np.sign(planted)) > 0.7
    assert np.corrcoef(model.expectations.ravel(), PLANTED.expectations.ravel())[0, 1] > 0.3


@pytest.fixture(scope="module")
def outcome():
    methods = {name: EVALUATED[name] for name in ("most-liked", "ubm", "pem", "pem+", "blend")}
    return cross_validate(*without_places(PLANTED.ratings), methods, TrainOptions())


@pytest.mark.parametrize(
    ("better", "worse", "measure"),
    [
        ("pem+", "pem", "among_rated"),
        ("pem", "ubm", "among_rated"),
        ("blend", "most-liked", "ndcg"),
    ],
)
@pytest.mark.thorough
def test_the_richer_method_wins(outcome, better, worse, measure):
    assert outcome.estimate(better, measure, against=worse)["mean"] > 0
