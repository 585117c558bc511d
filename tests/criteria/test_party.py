"""A party's list, on the planted town."""

import numpy as np
import pytest

from harness.planted import ADORED, ITEMS, LOATHED, diner
from palate_criteria.data.feedback import Kind
from palate_criteria.methods import METHODS
from palate_criteria.methods.party import for_party
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import RankRequest
from palate_criteria.ranking.retrieval import joint_likelihoods, likelihoods


def ranking(model, histories, strategy="mean"):
    members, method = (
        [diner(model, own) for own in histories],
        for_party(METHODS["blend"], strategy),
    )
    request = RankRequest(model, method, members, np.ones(ITEMS, bool), ITEMS, is_party=True)
    return rank([request._replace(explains=True)])[0]


def visits(*items):
    return dict.fromkeys(items, Kind.VISIT)


def test_only_what_all_have_been_to_is_left_out_and_no_members_place_is_named(model):
    found = ranking(model, [visits(0, 1), visits(1, 2)])
    assert set(range(ITEMS)) - set(found.shown.items.tolist()) == {1}
    assert set(found.causes.rows.tolist()) == {NOTHING}


def test_the_mean_follows_the_majority_and_least_misery_does_not(model):
    def lead_of_the_majority(strategy):
        found = ranking(model, [visits(0, 1, 2)] * 3 + [visits(10, 11, 12)], strategy)
        scores = found.scores[found.shown.items.argsort()]
        return scores[3:10].mean() - scores[13:20].mean()

    assert lead_of_the_majority("mean") > 1
    assert abs(lead_of_the_majority("least_misery")) < lead_of_the_majority("mean") / 2


def test_enjoyment_counts_for_more_in_company(model):
    def lead(size):
        method, user = for_party(METHODS["blend"], "mean"), diner(model, visits(0))
        passing = np.isin(np.arange(ITEMS), [ADORED, LOATHED])
        (found,) = rank([RankRequest(model, method, [user] * size, passing, is_party=True)])
        assert found.shown.items.tolist() == [ADORED, LOATHED]
        return found.scores[0] - found.scores[1]

    assert lead(4) > lead(2) > lead(1)


def test_candidates_go_by_the_product_of_the_members_odds(model):
    members, inputs = [diner(model, visits(item)) for item in (0, 1, 10)], model.retrieval_inputs
    overall = model.predict(model.cold_start_user(), np.arange(ITEMS, dtype=np.int32))[:, 0]
    logs = sum(np.log(likelihoods(own.items, own.signals, inputs)) for own in members)
    plain = logs + 2 * model.config.enjoyment_in_company * (overall - 1)
    found = np.log(joint_likelihoods(members, inputs, model.odds_in_company))
    assert found == pytest.approx(plain, abs=1e-3)
