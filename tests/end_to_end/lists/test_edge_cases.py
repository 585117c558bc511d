"""Ids that look alike, tiny catalogues, repeated pairs and very long lists of ids."""

import pytest

from harness.data import (
    import_text,
    stored_ratings,
    train_criteria,
)
from palate_criteria.evaluation.protocol import outer_folds
from palate_criteria.storage.dataset import Dataset
from palate_criteria.training.fit import TrainOptions

HEADER = "user_id,item_id,overall,food\n"
THREE_ITEMS = HEADER + "1,007,5,5\nNA,007,4,4\nNA,7,2,3\nNA,top,5,5\nb,top,5,4\nc,top,5,4\n"


@pytest.fixture
def small(install, backend):
    installation = install(backend)
    criteria = installation.serve("criteria")
    assert criteria.get("/readyz").status_code == 503
    assert criteria.get("/v1/recommendations?user_id=1").status_code == 503
    import_text(installation, THREE_ITEMS)
    criteria.await_version(train_criteria(installation))
    return installation, criteria


def test_a_number_and_its_text_are_one_user(small):
    as_text, as_number = (small[1].ask("POST", "/v1/recommendations", user_id=u) for u in ("1", 1))
    assert as_text == as_number
    assert as_text["basis"] == "personal"


def test_007_is_not_7_and_na_is_a_user(small):
    assert sorted(small[1].recommended("stranger")) == ["007", "7", "top"]
    assert small[1].ask("GET", "/v1/expectations", user_id="NA")["basis"] == "personal"


def test_three_items_with_one_rated_give_exactly_two(small):
    assert sorted(small[1].recommended("1", limit=10)) == ["7", "top"]


def test_a_user_who_rated_everything_gets_an_empty_list(small):
    assert small[1].recommended("NA") == []


def test_a_deleted_top_item_is_gone_at_once_and_the_list_refills(small):
    criteria = small[1]
    top, second, third = criteria.recommended("stranger")
    criteria.ask("DELETE", "/v1/items", item_id=top)
    assert criteria.recommended("stranger", limit=2) == [second, third]
    assert top not in criteria.recommended("1") + criteria.recommended(
        "stranger", method="most-liked"
    )


def test_a_repeated_pair_keeps_its_last_rating_on_one_side_of_a_split(scratch):
    pairs = [(user, item) for user in range(10) for item in range(6)]
    import_text(scratch, HEADER + "".join(f"{u},{i},{r},{r}\n" for r in (2, 5) for u, i in pairs))
    assert list(stored_ratings(scratch).values()) == [[5, 5]] * 60
    data = Dataset.read(scratch.home.database)
    for fold, held in outer_folds(data.feedback, data.places, TrainOptions()):
        assert fold.train.matrix().multiply(held.matrix()).nnz == 0


def test_zero_counts_on_a_scale_from_zero_to_one(scratch):
    rows = "".join(f"u{n},low,0,0\nu{n},lowish,0.05,0.05\nu{n},high,1,1\n" for n in range(20))
    import_text(scratch, HEADER + rows, scale="0:1")
    train_criteria(scratch)
    asked = {"user_id": "u1", "item_ids": ["low", "lowish", "high"]}
    items = scratch.serve("criteria").ask("POST", "/v1/predictions", **asked)["items"]
    low, lowish, high = (item["overall"] for item in items)
    assert 0 <= low < lowish < 0.2 < 0.8 < high <= 1


@pytest.mark.thorough
def test_70000_ids_in_one_import_and_one_delete(empty):
    ids = [f"u{number}" for number in range(70_000)]
    assert import_text(empty, HEADER + "".join(f"{user},x,3,3\n" for user in ids)).added == 70_000
    empty.serve("criteria").ask("DELETE", "/v1/users", user_ids=ids[1:])
    assert list(stored_ratings(empty)) == [("u0", "x")]
