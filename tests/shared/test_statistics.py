import numpy as np
import pytest
from scipy import stats

from palate.statistics import estimate


def test_one_value_a_user_is_students_t_test():
    values = np.random.default_rng(0).normal(0.2, 1, 40)
    found, reference = estimate(values, np.arange(40)), stats.ttest_1samp(values, 0)
    assert found["p"] == pytest.approx(reference.pvalue)
    assert (found["low"], found["high"]) == pytest.approx(reference.confidence_interval())


def test_repeating_each_users_case_adds_no_confidence():
    values, users = np.random.default_rng(0).normal(size=30), np.arange(30)
    assert estimate(np.tile(values, 5), np.tile(users, 5)) == pytest.approx(estimate(values, users))
