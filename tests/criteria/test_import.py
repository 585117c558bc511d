import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sqlalchemy import text

from harness.data import import_text, plain_hash, stored_hashes, stored_ratings, train_criteria
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.importing.syncing import Sync
from palate_criteria.storage.dataset import Dataset
from palate_criteria.storage.ratings import Rating, delete_all_of, delete_ratings, put_ratings

HEADER = "user_id,item_id,overall,food\n"
DATED = "user_id,item_id,overall,food,date\n"
FIVES = np.array([5, 5], "<f4").tobytes()


def overall(installation):
    return {"/".join(pair): scores[0] for pair, scores in stored_ratings(installation).items()}


def counts(report):
    return report.added, report.replaced, report.skipped


def test_rows_are_added_replaced_and_skipped(empty):
    assert counts(import_text(empty, HEADER + "a,x,2,2\na,x,3,\nb,x,4,4\n")) == (2, 0, 1)
    assert math.isnan(stored_ratings(empty)["a", "x"][1])
    assert counts(import_text(empty, HEADER + "a,x,5,5\nb,x,4,4\nc,x,1,1\n")) == (1, 1, 1)
    assert overall(empty) == {"a/x": 5, "b/x": 4, "c/x": 1}


def test_the_latest_date_wins_within_and_across_files(empty):
    import_text(empty, DATED + "a,x,5,5,2025-06-01\na,x,1,1,2025-01-01\n")
    import_text(empty, DATED + "a,x,2,2,2025-03-01\n")
    assert overall(empty) == {"a/x": 5}


def test_hours_ahead_count_as_now_and_a_stored_future_date_blocks_no_correction(empty):
    import_text(empty, DATED + f"a,x,5,5,{in_hours(3)}\n")
    with empty.home.database.write("criteria") as write:
        put_ratings(write, [Rating("b", "x", FIVES, 3e10)])
    import_text(empty, DATED + f"a,x,1,1,{in_hours(0)}\nb,x,1,1,2025-03-01\n")
    assert overall(empty) == {"a/x": 1, "b/x": 1}


def test_an_old_file_never_undoes_a_later_write_or_deletion(empty):
    old = HEADER + "a,x,2,2\nb,x,2,2\nc,x,2,2\nd,y,2,2\ne,x,2,2\n"
    import_text(empty, old)
    with empty.home.database.write("criteria") as write:
        put_ratings(write, [Rating("a", "x", FIVES, 1e9)])
        delete_ratings(write, [("b", "x")])
        delete_all_of(write, "user", ["c"])
        delete_all_of(write, "item", ["y"])
    assert counts(import_text(empty, old + "f,x,3,3\n")) == (1, 0, 5)
    import_text(empty, HEADER + "e,x,4,4\n")
    assert counts(import_text(empty, old)) == (0, 1, 4)  # it differs from what was last said
    assert overall(empty) == {"a/x": 5, "e/x": 2, "f/x": 3}


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat()


def delete(installation, kind):
    with installation.home.database.write("criteria") as write:
        if kind == "rating":
            delete_ratings(write, [("a", "x")])
        else:
            delete_all_of(write, kind, ["a" if kind == "user" else "x"])


@pytest.mark.parametrize("kind", ["user", "item", "rating"])
@pytest.mark.parametrize("hours", [None, -9, 1, 13])
def test_what_was_deleted_stays_out_of_any_later_export(scratch, kind, hours):
    import_text(scratch, HEADER + "a,x,2,2\nb,y,3,3\n")
    delete(scratch, kind)
    date = in_hours(hours) if hours else ""
    report = import_text(scratch, DATED + f"a,x,4,4,{date}\nb,y,3,3,\n")
    assert overall(scratch) == {"b/y": 3}
    assert f"1 belong to what was deleted (deleted users: {int(kind == 'user')}" in str(report)


@pytest.mark.parametrize("kind", ["user", "item", "rating"])
@pytest.mark.parametrize("sync", [None, Sync("all")])
@pytest.mark.parametrize(
    ("spelling", "has_zone"),
    [
        ("%Y-%m-%dT%H:%M:%SZ", True),
        ("%d %b %Y %H:%M:%S +0000", True),
        ("%s", True),
        ("%Y-%m-%d %H:%M:%S", False),
        ("%d %b %Y %H:%M:%S", False),
    ],
)
def test_a_row_just_after_a_deletion_is_new_if_it_has_a_zone_and_no_erased_user(
    scratch, kind, sync, spelling, has_zone
):
    delete(scratch, kind)
    soon = datetime.now(UTC) + timedelta(seconds=1)
    date = int(soon.timestamp()) if spelling == "%s" else soon.strftime(spelling)
    import_text(scratch, DATED + f"a,x,4,4,{date}\n", sync=sync)
    assert ("a/x" in overall(scratch)) == (has_zone and kind != "user")


def test_a_row_from_over_a_day_after_the_deletion_is_new(empty):
    delete(empty, "user")
    with empty.home.database.transaction() as connection:
        connection.execute(text("UPDATE deletions SET deleted_at = deleted_at - 48 * 3600"))
    import_text(empty, DATED + f"a,x,2,2,{in_hours(-47)}\na,y,3,3,{in_hours(-1)}\n")
    assert overall(empty) == {"a/y": 3}


def test_a_flag_restores_deleted_rows_but_undoes_no_later_write(empty):
    old = HEADER + "a,x,2,2\na,y,2,2\n"
    import_text(empty, old)
    delete(empty, "user")
    with empty.home.database.write("criteria") as write:
        put_ratings(write, [Rating("a", "y", FIVES, 1e9)])
    assert counts(import_text(empty, old + "b,x,1,1\n")) == (1, 0, 2)
    assert counts(import_text(empty, old, restore_deleted=True)) == (1, 0, 1)
    import_text(empty, HEADER + "a,z,3,3\n")
    assert overall(empty) == {"a/x": 2, "a/y": 5, "a/z": 3, "b/x": 1}


@pytest.mark.parametrize("kind", ["user", "item", "rating"])
def test_no_hash_of_a_deleted_rating_is_kept(empty, kind):
    import_text(empty, HEADER + "a,x,5,5\n")
    receipt = plain_hash([FIVES.hex(), None])
    assert receipt in stored_hashes(empty)
    delete(empty, kind)
    import_text(empty, HEADER + "a,x,5,5\nb,y,1,1\n")
    assert receipt not in stored_hashes(empty)


def test_a_bad_row_stores_nothing_and_records_no_criteria(empty):
    with pytest.raises(BadInput, match="row 3"):
        import_text(empty, HEADER + "a,x,2,2\nb,x,7,2\n")
    import_text(empty, "user_id,item_id,overall,noise\nc,x,1,1\n")
    assert overall(empty) == {"c/x": 1}


def test_later_imports_must_agree_with_the_first(scratch):
    import_text(scratch, "user_id,item_id,overall,Food,Wait Time\na,x,9,8,7\n", scale="0:10")
    import_text(scratch, "wait_time,FOOD,rating,item,user\n1,2,10,y,a\n")
    assert stored_ratings(scratch)["a", "y"] == [10, 2, 1]
    with pytest.raises(BadInput, match="recorded the criteria food, wait time; this one has food"):
        import_text(scratch, HEADER + "a,x,2,2\n")
    with pytest.raises(BadInput, match="recorded the scale 0:10"):
        import_text(scratch, HEADER + "a,x,2,2\n", scale="1:5")


def test_a_later_import_can_add_a_criterion(empty):
    old = "a,x,2,2\nb,x,3,3\nb,y,1,1\n"
    import_text(empty, HEADER + old)
    train_criteria(empty)
    criteria = empty.serve("criteria")
    criteria.rate("a", "x", 5)
    wider = "user_id,item_id,overall,food,noise\na,x,2,2,4\nb,x,3,3\nb,y,1,1,2\nc,x,4,4,1\n"
    with pytest.raises(BadInput, match="--criteria picks among a file's columns, and adds"):
        import_text(empty, wider)
    assert counts(import_text(empty, wider, criteria=["noise"])) == (1, 1, 2)
    assert counts(import_text(empty, HEADER + "d,x,1,1\n")) == (1, 0, 0)
    criteria.rate("e", "new", 3, noise=2)
    assert overall(empty)["a/x"] == 5

    def predicted():
        answer = criteria.ask("POST", "/v1/predictions", user_id="c", item_ids=["x", "new"])
        return [list(item["criteria"]) for item in answer["items"]]

    assert predicted() == [["food"]] * 2
    criteria.await_version(train_criteria(empty))
    assert predicted() == [["food", "noise"]] * 2


def nightly(installation, users, name="nightly", stars=3, **options):
    rows = "".join(f"{user},x,{stars},3\n" for user in users)
    return import_text(installation, HEADER + rows, sync=Sync(name, **options)).removed


def test_a_sync_removes_only_its_own_rows_and_they_can_return(empty):
    everyone = list("abcdefghijklmnopqrstuvwxyz0123456789")
    import_text(empty, HEADER + "other,x,1,1\na,x,3,3\n")
    assert nightly(empty, everyone) == nightly(empty, "b", "partner") == 0
    with empty.home.database.write("criteria") as write:
        put_ratings(write, [Rating("c", "x", FIVES, 1e9)])
        delete_ratings(write, [("e", "x")])
    assert (nightly(empty, everyone), nightly(empty, everyone[4:])) == (0, 2)
    assert {f"{user}/x" for user in [*everyone, "other"]} - overall(empty).keys() == {
        "a/x",
        "d/x",
        "e/x",
    }
    assert nightly(empty, everyone) == 0
    assert (len(overall(empty)), overall(empty)["c/x"]) == (len(everyone), 5)


def test_a_sync_refuses_to_remove_over_a_tenth_and_then_stores_nothing(empty):
    nightly(empty, range(20))
    with pytest.raises(BadInput, match=r"3 of its 20 rows.* --force"):
        nightly(empty, range(3, 99), stars=4)
    assert list(overall(empty).values()) == [3] * 20
    assert (nightly(empty, range(2, 20), stars=4), nightly(empty, [9], force=True)) == (2, 17)


def test_a_dry_run_gives_the_counts_and_stores_nothing(empty):
    path = empty.write("r.csv", DATED + "007,x,4 stars,,14/03/2026\nb,x,9,1,\n")
    printed = empty.run("criteria", "import", path, "--dry-run", "--skip-bad").stdout
    assert (
        'user_id="007", item_id="x", date="2026-03-14T00:00:00Z", overall=4.0, food=null' in printed
    )
    assert "1 added, 0 replaced, 1 skipped\nOf those skipped, 1 were bad" in printed
    assert counts(import_text(empty, "user,item,rating,noise\n007,x,1,1\n")) == (1, 0, 0)


def test_a_dropped_criterion_leaves_the_others_in_place_and_an_old_file_old(empty):
    old = "user,item,rating,wave,food\na,x,2,4,1\nb,x,3,2,5\nb,y,1,3,2\n"
    import_text(empty, old)
    train_criteria(empty)
    criteria = empty.serve("criteria")
    criteria.rate("a", "x", 5, food=4)
    assert "none of wave, food" in empty.run("criteria", "drop-criterion", "fod", fails=True).stderr
    empty.run("criteria", "drop-criterion", "Wave")
    import_text(empty, old + "c,x,4,1,3\n")
    import_text(empty, HEADER + "a,x,2,1\nd,y,4,2\n")
    criteria.rate("e", "y", 3, food=3)
    for user_id, food in {"a": 4, "b": 5, "c": 3, "d": 2, "e": 3}.items():
        stored = criteria.ask("GET", "/v1/users", user_id=user_id)["ratings"][0]
        assert stored["criteria"] == {"food": food}
    criteria.await_version(train_criteria(empty))
    assert list(criteria.ask("GET", "/v1/expectations", user_id="b")["expectations"]) == ["food"]
    assert counts(import_text(empty, "user,item,rating,food,wave\nf,x,2,3,4\n", criteria=["wave"]))[
        0
    ]
    assert criteria.ask("GET", "/v1/users", user_id="f")["ratings"][0]["criteria"] == {
        "food": 3,
        "wave": 4,
    }


def test_a_sync_has_the_last_word_on_its_own_rows_alone(scratch):
    def sync(rows, **options):
        read = ReadOptions(**options)
        return import_text(scratch, DATED + rows, sync=Sync("all", force=True), read=read)

    first = "a,x,5,5,2025-01-01\nb,x,4,4,\n"
    sync(first)
    sync(first + "a,x,1,1,2025-02-01\n")
    import_text(scratch, DATED + "b,x,2,2,2025-02-01\n")
    sync(first.replace("4,4,", "4,4,2025-01-01"))
    assert overall(scratch) == {"a/x": 5, "b/x": 2}
    assert sync(",x,5,5,\nc,y,1,1,\n", skip_bad=True).removed == 0


@pytest.mark.parametrize(("liked_from", "poor"), [(None, [1, 2, 3]), (3, [1, 2]), (2, [1])])
def test_no_rating_is_both_liked_and_poor(scratch, liked_from, poor):
    rows = "".join(f"u{stars},x,{stars},\n" for stars in range(1, 6))
    import_text(scratch, HEADER + rows, liked_from=liked_from)
    feedback = Dataset.read(scratch.home.database).feedback
    assert np.arange(1, 6)[feedback.poor].tolist() == poor


@pytest.mark.parametrize("ending", ["", "\n", ","])
@pytest.mark.parametrize("skip_bad", [False, True])
def test_a_sync_refuses_a_file_that_was_cut_off(scratch, ending, skip_bad):
    nightly(scratch, range(30))
    cut = HEADER + "".join(f"{user},x,3,3\n" for user in range(28)) + f"28,x,1{ending}"
    with pytest.raises(BadInput, match=r"row 30: the last row has too few cells"):
        import_text(scratch, cut, sync=Sync("nightly"), read=ReadOptions(skip_bad=skip_bad))
    assert list(overall(scratch).values()) == [3] * 30


def test_half_a_row_is_bad_but_rows_may_leave_off_their_blank_cells(scratch):
    with pytest.raises(BadInput, match="row 3: the file ends in the middle of this row"):
        import_text(scratch, HEADER + "a,x,3,3\nb,x,1")
    assert import_text(scratch, HEADER + "a,x,3,3\nb,x,1\n").added == 2
    assert import_text(scratch, HEADER + "c,x,3\nd,x,3,3\ne,x,1\n", sync=Sync("all")).added == 3
