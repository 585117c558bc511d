"""What an owner is shown of an item's ratings moves by five people at a time."""

from itertools import count

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from palate_criteria.storage.ratings import Rating, delete_all_of, put_ratings, read_ratings
from palate_criteria.storage.withholding import shown_ratings

USERS = 16
SCORES = st.tuples(
    st.integers(1, 5), st.sampled_from([1, 5, np.nan]), st.sampled_from([None, 1e9, 1e9 + 1])
)
WRITE = st.dictionaries(st.integers(0, USERS - 1), SCORES, min_size=1, max_size=8)
serial = count()


def as_matrix(ratings_by_user):
    matrix = np.zeros((USERS, 3))
    for user_id, rating in ratings_by_user.items():
        scores = np.nan_to_num(np.frombuffer(rating.scores, "<f4"))
        matrix[int(user_id)] = *scores, rating.date or 0
    return matrix


@settings(max_examples=25)
@given(steps=st.lists(WRITE | st.integers(0, USERS - 1), min_size=8, max_size=16))
def test_each_column_moves_by_five_people_and_lags_by_under_five(empty, steps):
    database, item_id, before = empty.home.database, f"item {next(serial)}", as_matrix({})
    for step in steps:
        with database.write("criteria") as write:
            if isinstance(step, int):
                delete_all_of(write, "user", [str(step)])
                before[step] = 0
            else:
                rows = [
                    Rating(str(user), item_id, np.array(scores, "<f4").tobytes(), date)
                    for user, (*scores, date) in step.items()
                ]
                put_ratings(write, rows)
            shown = as_matrix(shown_ratings(write.connection, item_id))
            stored = read_ratings(write.connection, "item", [item_id])
            current = as_matrix({rating.user_id: rating for rating in stored})
        for kind in (before == 0, before != 0):
            assert not {*((shown != before) & kind).sum(0)} & {1, 2, 3, 4}
        for kind in (shown == 0, shown != 0):
            assert (((current != shown) & kind).sum(0) < 5).all()
        before = shown
