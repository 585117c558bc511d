"""Attribution and claims, on the planted town."""

from typing import get_args

import numpy as np
import pytest

from harness.planted import ADORED, FAMOUS, ITEMS, LOATHED, RISING, diner
from palate.answers.criteria import ReasonType
from palate_criteria.data.feedback import Kind
from palate_criteria.explain.claims import Claim, Page, claims_of, unpacked, vary_leads
from palate_criteria.explain.facts import Facts
from palate_criteria.methods import METHODS
from palate_criteria.ranking.causes import CAUSE_COUNT, NOTHING, Cause
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import RankRequest


def explained(model, user, item):
    """The item's gain for each cause, and the user's item and the tag that are named."""
    request = RankRequest(model, METHODS["blend"], [user], np.arange(ITEMS) == item, explains=True)
    gains, (row,), (tag,) = rank([request])[0].causes
    return gains[0], None if row == NOTHING else user.items[row], tag


def claims(model, items, gains, user=None):
    """What is claimed of each item, given these gains."""
    user, blank = user or model.cold_start_user(), np.full(len(items), NOTHING)
    known = np.zeros(model.history.user_count, bool), np.ones(ITEMS, bool), np.zeros(ITEMS)
    of_cards = items, gains, blank * 0, blank * -1, blank, blank, blank
    found = claims_of(
        Page(*of_cards, user.items, user.signals, NOTHING, 1.0), Facts.of(model, *known)
    )
    return [[unpacked(claim)[0] for claim in own if claim != NOTHING] for own in found.tolist()]


def test_a_cause_gains_only_where_it_was_planted(model):
    user = diner(model, dict.fromkeys(range(5), Kind.VISIT) | {50: Kind.SAVE})
    personal = [Cause.INTENT, Cause.HISTORY, Cause.TAG, Cause.NEARNESS]
    gains, _, tag = explained(model, user, 8)
    assert (gains[personal] > 0).tolist() == [False, True, True, True]
    assert tag == model.places.tag_codes["kind 0"]
    assert explained(model, user, 50)[0][Cause.INTENT] > 1
    gains, named, tag = explained(model, user, 108)
    assert (gains[personal].tolist(), named, tag) == (
        pytest.approx([0] * 4, abs=1e-3),
        None,
        NOTHING,
    )


def test_the_place_that_is_named_is_the_one_that_shares_guests(model):
    user = diner(model, {0: Kind.VISIT, 10: Kind.VISIT, 20: Kind.VISIT})
    assert [explained(model, user, item)[1] for item in (5, 15, 25)] == [0, 10, 20]


@pytest.mark.parametrize(
    ("cause", "item"), [(Cause.POPULARITY, FAMOUS), (Cause.TREND, RISING), (Cause.LIKING, ADORED)]
)
def test_what_holds_for_anyone_gains_most_at_its_planted_item(model, cause, item):
    stranger, items = model.cold_start_user(), [0, FAMOUS, RISING, ADORED, LOATHED]
    assert max(items, key=lambda own: explained(model, stranger, own)[0][cause]) == item


def test_a_gain_is_claimed_only_where_it_is_true(model):
    items = np.array([0, FAMOUS, RISING, ADORED, LOATHED], np.int32)
    gains = np.zeros((len(items), CAUSE_COUNT))
    gains[:, [Cause.TREND, Cause.LIKING, Cause.POPULARITY]] = 1
    claimed = claims(model, items, gains)

    def where(*wanted):
        return [item for item, own in zip(items, claimed, strict=True) if set(own) & set(wanted)]

    assert where(Claim.TRENDING) == [RISING]
    assert set(where(Claim.WELL_RATED)) - {0} == {ADORED}
    assert FAMOUS in where(Claim.POPULAR, Claim.POPULAR_OF_KIND)
    assert 0 not in where(Claim.POPULAR, Claim.POPULAR_OF_KIND)


def test_specific_causes_come_first_and_small_ones_not_at_all(model):
    gains, user = np.zeros((1, CAUSE_COUNT)), diner(model, {ADORED: Kind.VISIT})
    gains[0, [Cause.POPULARITY, Cause.TAG, Cause.NEARNESS, Cause.HISTORY]] = 9, 1, 2, 0.01
    (claimed,) = claims(model, np.array([FAMOUS], np.int32), gains, user)
    assert claimed == [Claim.MATCHES_TASTE, Claim.NEAR_YOUR_PLACES, Claim.POPULAR_OF_KIND]


def test_a_claim_that_has_led_enough_of_its_ten_gives_way():
    cards = np.array([[Claim.POPULAR, Claim.TRENDING, NOTHING]] * 11)
    vary_leads(cards, 3)
    assert "".join(Claim(first).name[0] for first in cards[:, 0]) == "PPPTTTPTPTP"
    assert (np.sort(cards) == [NOTHING, Claim.TRENDING, Claim.POPULAR]).all()


def test_each_claim_is_a_type_of_reason():
    assert {claim.name.lower() for claim in Claim} == set(get_args(ReasonType))
