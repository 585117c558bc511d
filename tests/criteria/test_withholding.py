"""What an owner is shown of an item's ratings moves by five people at a time."""

from itertools import combinations, count
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate_criteria.storage.ratings import (
    Rating,
    delete_all_of,
    delete_ratings,
    put_ratings,
    read_ratings,
)
from palate_criteria.storage.withholding import shown_ratings

USERS = 16
SCORES = st.tuples(
    st.integers(1, 5), st.sampled_from([1, 5, np.nan]), st.sampled_from([None, 1e9, 1e9 + 1])
)
WRITE = st.dictionaries(st.integers(0, USERS - 1), SCORES, min_size=1, max_size=8)
serial = count()


def as_matrix(ratings_by_user, users=USERS):
    matrix = np.zeros((users, 3))
    for user_id, rating in ratings_by_user.items():
        scores = np.nan_to_num(np.frombuffer(rating.scores, "<f4"))
        matrix[int(user_id.partition("@")[0])] = *scores, rating.date or 0
    return matrix


def rate(write, item_id, ratings_by_user):
    rows = [
        Rating(f"{user}@{item_id}", item_id, np.array(scores, "<f4").tobytes(), date)
        for user, (*scores, date) in ratings_by_user.items()
    ]
    put_ratings(write, rows)


def delete(write, item_id, user, way):
    if way == "erased":
        delete_all_of(write, "user", [f"{user}@{item_id}"])
    else:
        delete_ratings(write, [(f"{user}@{item_id}", item_id)], for_good=way == "deleted")


@settings(max_examples=25)
@given(steps=st.lists(WRITE | st.integers(0, USERS - 1), min_size=8, max_size=16))
def test_each_column_moves_by_five_people_and_lags_by_under_five(empty, steps):
    database, item_id, before = empty.home.database, f"item {next(serial)}", as_matrix({})
    has_deleted = False
    for step in steps:
        with database.write("criteria") as write:
            if isinstance(step, int):
                delete(write, item_id, step, "erased")
                has_deleted = True
            else:
                rate(write, item_id, step)
            shown = as_matrix(shown_ratings(write.connection, item_id))
            stored = read_ratings(write.connection, "item", [item_id])
            current = as_matrix({rating.user_id: rating for rating in stored})
        # Where fewer than five are left in all, the owner gets no figure.
        is_told = np.maximum((shown != 0).sum(0), (before != 0).sum(0)) >= 5
        for kind in (before == 0, before != 0):
            assert not {*((shown != before) & kind).sum(0)[is_told]} & {1, 2, 3, 4}
        for kind in (shown != 0, (shown == 0) & (not has_deleted)):
            assert (((current != shown) & kind).sum(0) < 5).all()
        assert not shown[current[:, 0] == 0].any()
        before = shown


@pytest.mark.parametrize("seed", range(6))
def test_no_two_states_differ_by_under_five_people_whoever_leaves_or_returns(scratch, seed):
    random, users, values = Random(seed), 120, count(1)
    ratings, seen = {}, [as_matrix({}, users)]
    for step in range(80):
        with scratch.home.database.write("criteria") as write:
            if ratings and random.random() < 0.25:
                way = random.choice(["erased", "deleted", "synced away"])
                delete(write, "cafe", random.choice(list(ratings)), way)
            else:
                written = random.sample(range(10 + step), random.choice([1, 2, 3, 7]))
                for user in written:  # new, changed, or as it was before a deletion
                    if user not in ratings or random.random() < 0.3:
                        ratings[user] = next(values), next(values) if user % 2 else np.nan, 1e9
                rate(write, "cafe", {user: ratings[user] for user in written})
            seen.append(as_matrix(shown_ratings(write.connection, "cafe"), users))
    assert len({matrix.tobytes() for matrix in seen}) > 8
    for first, second in combinations(seen, 2):
        assert not {*(first != second).sum(0)} & {1, 2, 3, 4}


@pytest.mark.parametrize("seed", range(4))
def test_no_sum_of_states_gives_one_persons_rating(scratch, seed):
    random, users, newcomers, raters, seen = Random(seed), 400, count(), [], []
    for _ in range(60):
        with scratch.home.database.write("criteria") as write:
            if raters and random.random() < 0.5:
                delete(write, "cafe", raters.pop(random.randrange(len(raters))), "deleted")
            else:
                written = [next(newcomers) for _ in range(random.choice([3, 5, 8, 12]))]
                rate(write, "cafe", dict.fromkeys(written, (4, 4, None)))
                raters += written
            seen.append(as_matrix(shown_ratings(write.connection, "cafe"), users)[:, 0] != 0)
    states = np.array(seen, float)
    # 1 for a person whom some weighted sum of the states leaves alone.
    isolated = (np.linalg.pinv(states, rcond=1e-9) @ states).diagonal()
    assert 0 < isolated.max() < 0.5


def test_the_other_four_leave_and_return_with_five_newcomers(empty):
    def counted_after(change, *arguments):
        with empty.home.database.write("criteria") as write:
            change(write, "cafe", *arguments)
            return (as_matrix(shown_ratings(write.connection, "cafe"), 99)[:, 0] != 0).sum()

    assert counted_after(rate, dict.fromkeys(range(23), (4, 4, None))) == 23
    assert counted_after(delete, 0, "deleted") == 18
    later = [counted_after(rate, {user: (4, 4, None)}) for user in (0, 30, 31, 32, 33, 34)]
    assert later == [18, 18, 18, 18, 18, 28]
