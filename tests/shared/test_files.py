"""A table as people save it gives the clean file's result, or an error that names the cause."""

import csv
import io
import math
import zipfile
from datetime import UTC, datetime

import numpy as np
import openpyxl
import orjson
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate import limits
from palate.errors import BadInput, TooLarge
from palate.files.columns import ReadOptions
from palate.files.dates import parse_dates
from palate.files.export import csv_text, write_export
from palate_criteria.ingest.importing import RatingOptions, read_rating_file

CLEAN = """user_id,item_id,overall,food,service,date
007,Café Ñu,4.5,5,,2026-03-14
NA,7,2,1.5,3,2026-04-02
"""
MARCH, APRIL = (datetime(2026, m, d, tzinfo=UTC).timestamp() for m, d in ((3, 14), (4, 2)))
EXPECTED = [("007", "Café Ñu", [4.5, 5, None], MARCH), ("NA", "7", [2, 1.5, 3], APRIL)]


def read(path, **options):
    file = read_rating_file(path, RatingOptions(**options), None)
    assert file.schema.criteria == ["food", "service"]
    return [
        (*r[:2], [None if math.isnan(v) else v for v in np.frombuffer(r.scores, "<f4")], r.date)
        for r in file
    ]


def saved(tmp_path, content, name="ratings.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def with_dates(first, second):
    return CLEAN.replace("2026-03-14", first).replace("2026-04-02", second)


SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title rows": 'Ratings, spring "26\n\nsep=,\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "two files joined": CLEAN + CLEAN,
    "other headers": CLEAN.replace(
        "user_id,item_id,overall,food", "UserID,Restaurant ID,Rating,FOOD"
    ),
    "recbole": CLEAN.replace("user_id,item_id,overall", "user_id:token,item_id:token,rating:float"),
    "an index column": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "not applicable": CLEAN.replace("5,,", "5,N/A,"),
    "day first": with_dates("14/03/2026", "02/04/2026"),
    "month first": with_dates("3/14/26", "4/2/26"),
    "named months": with_dates("14 Mar 2026", '"April 2, 2026"'),
    "epoch and serial": with_dates(str(int(MARCH)), "46114"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_text_as_people_save_it(tmp_path, name):
    assert read(saved(tmp_path, SPELLINGS[name])) == EXPECTED


def test_workbook_with_a_title_numeric_ids_and_a_notes_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    day = datetime.fromisoformat
    for row in (
        ["Spring ratings"],
        [],
        CLEAN.splitlines()[0].split(","),
        ["007", "Café Ñu", 4.5, 5, None, day("2026-03-14")],
        ["NA", 7, 2, 1.5, 3, day("2026-04-02")],
    ):
        sheet.append(row)
    book.save(tmp_path / "ratings.xlsx")
    assert read(tmp_path / "ratings.xlsx") == EXPECTED


def test_parquet_and_json_lines(tmp_path):
    frame = pl.read_csv(CLEAN.encode(), try_parse_dates=True)
    frame.write_parquet(tmp_path / "ratings.parquet")
    nested = frame.select(pl.exclude("food", "service"), criteria=pl.struct("food", "service"))
    lines = saved(tmp_path, b"\n".join(map(orjson.dumps, nested.to_dicts())), "ratings.jsonl")
    assert read(tmp_path / "ratings.parquet") == read(lines) == EXPECTED


def test_options_name_columns_and_the_order_of_dates(tmp_path):
    path = saved(tmp_path, CLEAN.replace("user_id", "Gast"))
    assert read(path, read=ReadOptions({"user_id": "gast"})) == EXPECTED
    assert parse_dates(["02/04/2026"], "dmy") == parse_dates(["04/02/2026"], "mdy") == [APRIL]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (" \n\n", "the file is empty"),
        (CLEAN.splitlines()[0], "a header but no rows"),
        (CLEAN.replace("item_id", "thing"), "row 1: there is no item_id column"),
        (CLEAN.replace("service", "Food"), "appears twice"),
        ("Title\n\n" + CLEAN.replace(",2,", ",6,"), "row 5: overall '6' is off the scale 1:5"),
        (CLEAN.replace(",2,", ",,"), "row 3: overall is blank"),
        (CLEAN.replace("1.5", "9"), "row 3: food '9' is off the scale .* --criteria"),
        (CLEAN.replace("1.5", "1.5x"), "row 3: food '1.5x' is not a number"),
        (CLEAN.replace("1.5", "inf"), "row 3: food 'inf' is off the scale"),
        (CLEAN.replace("NA,", ","), "row 3: user_id is blank"),
        (CLEAN.replace("NA,", "N\0A,"), "row 3: .* NUL"),
        (CLEAN.replace("NA,", "N" * 300 + ","), "row 3: .* over 256 characters"),
        (CLEAN.replace("1.5", "1,5"), "row 3: 7 cells under 6 headers"),
        (CLEAN.replace("Café", '"Café'), "row 2: check the quotes"),
        (with_dates("01/02/2026", "03/04/2026"), "row 2: .* --date-order"),
        (with_dates("14/03/2026", "03/14/2026"), "row 3: .* is not a date"),
        (with_dates("2026-03-14", "soon"), "row 3: date 'soon' is not a date"),
    ],
)
def test_errors_name_the_file_row_and_cause(tmp_path, content, message):
    with pytest.raises(BadInput, match=f"ratings.csv.*{message}"):
        read(saved(tmp_path, content))


@pytest.mark.parametrize("name", ["r.xlsx", "r.parquet", "r.jsonl", "r.csv"])
def test_a_file_of_another_kind_is_refused(tmp_path, name):
    with pytest.raises(BadInput, match=name):
        read(saved(tmp_path, np.random.default_rng(0).bytes(500), name))


def test_files_past_the_limits_are_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.TEXT_FILE_BYTES + 1)
    with pytest.raises(TooLarge, match="bytes is past the limit"):
        read(tmp_path / "huge.csv")
    with pytest.raises(TooLarge, match="columns is past the limit"):
        read(saved(tmp_path, "user_id,item_id,overall," + ",".join(f"c{n}" for n in range(300))))
    monkeypatch.setattr(limits, "FILE_ROWS", 1)
    with pytest.raises(TooLarge, match="rows is past the limit"):
        read(saved(tmp_path, CLEAN))
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 1_000_000)
    with pytest.raises(TooLarge, match="unpacked bytes"):
        read(tmp_path / "bomb.xlsx")


IDS = st.text(
    st.characters(categories=["L", "N", "P", "S"], codec="utf-8"), min_size=1, max_size=12
)


@given(st.sets(IDS, min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_id_survives(tmp_path, ids, separator):
    text = io.StringIO()
    rows = [["user_id", "item_id", "overall", "food", "service"], *([i, i, 3, 3, 3] for i in ids)]
    csv.writer(text, delimiter=separator).writerows(rows)
    assert {row[0] for row in read(saved(tmp_path, text.getvalue()))} == ids


def test_exported_text_cannot_be_a_formula():
    row = next(csv.reader([csv_text([["=1+1", " @x", "-2", -2, 'Café "Ñu"']])]))
    assert row == ["'=1+1", "' @x", "'-2", "-2", 'Café "Ñu"']


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def batches():
        yield [("new",)]
        raise BadInput("stopped")

    path = saved(tmp_path, "old", "out.csv")
    with pytest.raises(BadInput):
        write_export(path, {"a": str}, batches())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
