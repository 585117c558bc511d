"""Items follow changes between trainings, on the planted town."""

import numpy as np
import pytest

from harness.planted import ADORED, CIRCLES, GUESTS, ITEMS, rows_of, town_model, town_rows
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.feedback import Kind
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.online.item_updates import deltas_by

USERS = CIRCLES * GUESTS
# By users whom the town has numbers for, but no rows.
BAD_REVIEWS = [(user, ADORED, 0.0, 100) for user in range(USERS - GUESTS, USERS)]


@pytest.fixture
def catalogue(model):
    return Catalogue.of(model, [f"{item:03}" for item in range(ITEMS)], {})


def with_rows(catalogue, rows, sign=1):
    feedback = rows_of(rows, USERS)
    return catalogue.with_deltas(feedback.items, sign * deltas_by(catalogue.published, feedback))


def test_new_ratings_move_an_item_about_as_a_training_would(catalogue):
    live, trained = with_rows(catalogue, BAD_REVIEWS).model, town_model(town_rows() + BAD_REVIEWS)
    counts = [Stat.POPULARITY, Stat.LIKES, Stat.RATINGS, Stat.POSITIVES, Stat.SATISFACTION]
    assert live.stats.table[:, counts] == pytest.approx(trained.stats.table[:, counts], abs=1e-4)
    before, after, retrained = (
        own.predict(own.cold_start_user(), np.array([ADORED], np.int32))[0, 0]
        for own in (catalogue.model, live, trained)
    )
    assert after == pytest.approx(retrained, abs=0.05)
    assert after < before - 0.2


def test_the_order_of_changes_does_not_matter_and_taking_them_back_restores_all(catalogue):
    first, second = BAD_REVIEWS[:5], BAD_REVIEWS[5:]
    one = with_rows(with_rows(catalogue, first), second)
    other = with_rows(with_rows(catalogue, second), first)
    undone = with_rows(one, BAD_REVIEWS, -1)
    for found, wanted in ((one.model, other.model), (undone.model, catalogue.model)):
        assert np.array_equal(found.stats.table, wanted.stats.table)
        assert np.array_equal(found.mf.item_bias, wanted.mf.item_bias)


@pytest.mark.parametrize(("guests", "is_capped"), [(1, False), (12, True)])
def test_a_new_item_has_a_head_start_up_to_a_usual_items_popularity(catalogue, guests, is_capped):
    catalogue = catalogue.with_details({"new": {"name": "New"}})
    visits = [(user, ITEMS, Kind.VISIT, 100) for user in range(guests)]
    stats = with_rows(catalogue, visits).model.stats
    head_start = stats.table[ITEMS, Stat.POPULARITY] - guests
    assert 0 < head_start <= stats.usual_popularity + 1e-4
    assert (head_start == pytest.approx(stats.usual_popularity)) == is_capped
