"""An import plans and stages without the lock, so writes may overtake it."""

import time

import numpy as np
import polars as pl
import pytest

from harness.data import import_events_text, import_text, stored_hashes, stored_ratings
from palate.importing.ledger import short_hash
from palate.importing.staging import Staging
from palate_criteria.storage.events import read_events
from palate_criteria.storage.ratings import Rating, delete_all_of, delete_ratings, put_ratings

FIVES = np.array([5, 5], "<f4").tobytes()


@pytest.fixture
def meanwhile(empty, monkeypatch):
    """Makes a change while the next import stages, and fails if that has to wait for the lock."""

    def arrange(change):
        waiting, add = [change], Staging.add

        def add_and_meddle(self, rows):
            add(self, rows)
            if waiting:
                with empty.home.database.write("criteria", lock_seconds=0.1) as write:
                    waiting.pop()(write)

        monkeypatch.setattr(Staging, "add", add_and_meddle)

    return arrange


def test_ratings_come_out_as_if_the_write_had_been_first(empty, meanwhile):
    header = "user_id,item_id,overall,food,date\n"
    import_text(empty, header + "freed,x,3,3,2025-06-01\n")

    def change(write):
        put_ratings(write, [Rating("newer", "x", FIVES, 1.76e9), Rating("older", "x", FIVES, 1e9)])
        delete_all_of(write, "user", ["erased"])
        delete_all_of(write, "item", ["closed"])
        delete_ratings(write, [("freed", "x")], for_good=False)

    meanwhile(change)
    pairs = ["newer,x", "newer,y", "older,x", "erased,x", "calm,x", "calm,closed", "freed,x"]
    report = import_text(empty, header + "".join(f"{pair},2,2,2025-01-01\n" for pair in pairs))
    assert {"/".join(pair): own[0] for pair, own in stored_ratings(empty).items()} == {
        "newer/x": 5,
        "newer/y": 2,
        "older/x": 2,
        "calm/x": 2,
        "freed/x": 2,
    }
    assert (report.added, report.replaced) == (3, 1)
    receipts = stored_hashes(empty)
    assert short_hash(("rating", "calm", "x")) in receipts
    assert short_hash(("rating", "erased", "x")) not in receipts


def test_events_of_what_is_deleted_meanwhile_stay_out(empty, meanwhile):
    def change(write):
        delete_all_of(write, "user", ["erased"])
        delete_all_of(write, "item", ["closed"])

    meanwhile(change)
    rows = "".join(f"{pair},2025-01-01\n" for pair in ("erased,x", "calm,closed", "calm,x"))
    assert import_events_text(empty, "user_id,item_id,date\n" + rows).added == 1
    with empty.home.database.read() as connection:
        assert [event[:2] for event in read_events(connection)] == [("calm", "x")]


def test_staged_text_stays_text(empty):
    ids = ["\\.", 'a"b', "a,b", "a\nb", "\\N", "\\x00", "a\\", "é😀", "'); DROP TABLE ratings; --"]
    frame = pl.DataFrame({"user_id": ids, "item_id": ids, "overall": 4.5, "food": None})
    import_text(empty, frame.write_csv(), criteria=["food"])
    assert {pair: own[0] for pair, own in stored_ratings(empty).items()} == {
        (name, name): 4.5 for name in ids
    }


def test_a_rating_made_during_the_import_beats_an_undated_row(empty, meanwhile):
    header = "user_id,item_id,overall,food\n"
    import_text(empty, header + "first,x,3,3\n")
    with empty.home.database.write("criteria") as write:
        put_ratings(write, [Rating("before", "x", FIVES, time.time())])
    meanwhile(lambda write: put_ratings(write, [Rating("during", "x", FIVES, time.time())]))
    import_text(empty, header + "before,x,2,2\nduring,x,2,2\n")
    stored = stored_ratings(empty)
    assert (stored["before", "x"][0], stored["during", "x"][0]) == (2, 5)
