"""A table as people save it gives the clean file's result, or an error that names the cause."""

import csv
import gzip
import io
import json
import math
import tracemalloc
import zipfile
from datetime import UTC, datetime
from functools import partial

import numpy as np
import openpyxl
import orjson
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate import limits
from palate.errors import BadInput, TooLarge
from palate.files.columns import ReadOptions
from palate.files.dates import parse_dates
from palate.files.export import as_exported, csv_text, write_export
from palate.files.table import Table
from palate_criteria.ingest.event_import import read_event_file
from palate_criteria.ingest.rating_file import RatingOptions, read_rating_file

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
        (user_id, item_id, [None if math.isnan(v) else v for v in scores], date)
        for (user_id, item_id, date), scores in zip(file.rows.rows(), file.scores, strict=True)
    ]


def saved(tmp_path, content, name="ratings.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def with_dates(first, second):
    return CLEAN.replace("2026-03-14", first).replace("2026-04-02", second)


def widened(*cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(CLEAN.splitlines(), cells, strict=True))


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
    "unix times": with_dates(str(int(MARCH)), str(int(APRIL))),
    "weekdays": with_dates("Sat 14/03/2026", "Thu 02/04/2026"),
    "zones in brackets": with_dates("2026-03-14 08:00 (GMT+8)", "2026-04-01 16:00 (PST)"),
    "french quotes": widened("note", "«\xa0café\xa0»", "“café…”").encode("cp1252"),
    "a time that is no time": widened("time", "lunch", "0:00"),
    "serials": with_dates("46095", "46114"),
    "digits alone": with_dates("202603140000", "202604020000"),
    "offsets after GMT": with_dates("2026/03/14 8:00:00 AM GMT+8", "2026/04/01 9:00:00 PM UTC-3"),
    "as JavaScript prints": with_dates(
        "Sat Mar 14 2026 01:00:00 GMT+0100 (Central European Standard Time)", "Thu Apr 02 2026"
    ),
    "a line break in a header": CLEAN.replace("food", '"Food\n(1-5)"'),
    "ratings in words": CLEAN.replace(",4.5,5,", ",4.5 stars,5 - Excellent,").replace(
        "1.5", "1.5/5"
    ),
    "not rated, in words": CLEAN.replace("5,,", "5,Not applicable,"),
    "an unused header twice": widened("Note,note", "a,b", "c,d"),
    "a long cell": widened("html", "x" * 200_000, ""),
    "an id that is no criterion": widened("reviewId", "1", "2"),
    "a stray quote": widened("note", '"Best in town', 'get the 12"').replace(",", "\t"),
    "an unclosed quote": widened("note", '"Best" in town', '"cold').replace(",", "\t"),
    "a name beside the id": widened("restaurant", "Oak", "Elm").replace("item_id", "place_id"),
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
    for text, options in {
        "02/04/2026": {"date_order": "dmy"},
        "04/02/2026": {"date_order": "mdy"},
        "26.02.04": {"date_format": "%y.%d.%m"},
    }.items():
        assert parse_dates([text], ReadOptions(**options)) == [APRIL]


def test_options_name_an_encoding_and_what_means_no_rating(tmp_path):
    path = saved(
        tmp_path, CLEAN.replace("Café Ñu", "Łódź").replace("5,,", "5,0.0,").encode("cp1250")
    )
    with pytest.raises(BadInput, match=r"row 2: service .* --not-rated 0"):
        read(path)
    found = read(path, read=ReadOptions(encoding="cp1250", not_rated=["0"]))
    assert found[0] == ("007", "Łódź", *EXPECTED[0][2:])


def test_a_time_is_part_of_the_date_or_else_a_criterion(tmp_path):
    for clock in ("8:30 PM", "20h30", "20.30"):
        later = read(saved(tmp_path, widened("Time", clock, "")))
        assert [row[3] for row in later] == [MARCH + 20.5 * 3600, APRIL]
    path = saved(tmp_path, "user,item,rating,time\na,x,4,3 stars\n")
    for criteria in (None, ["time"]):
        assert read_rating_file(path, RatingOptions(criteria), None).schema.criteria == ["time"]


def test_gzip_zip_a_json_array_and_nested_parquet(tmp_path):
    frame = pl.read_csv(CLEAN.encode())
    nested = frame.select(
        "item_id",
        "overall",
        "date",
        user=pl.struct(id="user_id"),
        scores=pl.struct("food", "service"),
    )
    nested.write_parquet(tmp_path / "r.parquet")
    with zipfile.ZipFile(tmp_path / "r.zip", "w") as archive:
        archive.writestr("export/r.json", json.dumps(nested.to_dicts(), indent=2))
        archive.writestr("__MACOSX/export/._r.json", "")
    saved(tmp_path, gzip.compress(CLEAN.encode()), "r.csv.gz")
    assert all(read(tmp_path / name) == EXPECTED for name in ("r.parquet", "r.zip", "r.csv.gz"))


def test_an_open_document_spreadsheet(tmp_path):
    def row(line):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "r.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        rows = "".join(map(row, CLEAN.splitlines()))
        archive.writestr(
            "content.xml",
            f'<office:body><table:table table:name="a">{rows}</table:table></office:body>',
        )
    assert read(tmp_path / "r.ods") == EXPECTED


def test_what_fuzzing_found(tmp_path):
    with pytest.raises(BadInput, match="row 2: time '3' is not a date"):
        read_event_file(saved(tmp_path, "user,item,time\na,x,3\n"), ReadOptions())
    parquet = io.BytesIO()
    pl.read_csv(CLEAN.encode()).write_parquet(parquet)
    with pytest.raises(BadInput, match="not a readable Parquet file"):
        read(saved(tmp_path, parquet.getvalue().replace(b"food", b"fo\xf4d"), "r.parquet"))


def test_a_broken_json_line_is_a_bad_row(tmp_path):
    lines = pl.read_csv(CLEAN.encode()).write_ndjson() + '{"user_id": "cut sh'
    with pytest.raises(BadInput, match=r"row 3: this is not one JSON object\nNothing"):
        read(saved(tmp_path, lines, "r.jsonl"))
    assert read(tmp_path / "r.jsonl", read=ReadOptions(skip_bad=True)) == EXPECTED


def test_a_long_json_integer_stays_whole(tmp_path):
    path = saved(tmp_path, f'{{"user_id": {10**22 + 1}}}\n{{"user_id": {10**22 + 2}}}', "u.jsonl")
    assert Table(path, ["user_id"], [], ReadOptions()).ids("user_id").n_unique() == 2


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("D2", "#REF!", "row 2: food '#REF!' is a spreadsheet's error"),
        ("D2", "=2+3", "row 2: food '#FORMULA WITH NO SAVED VALUE!'"),
        ("A3", 1045120000000000000, "row 3: user_id .* was rounded"),
        ("XFD1048576", "stray", "cells in a sheet"),
    ],
)
def test_what_a_workbook_has_lost_is_named(tmp_path, cell, value, message):
    book = openpyxl.Workbook()
    for line in CLEAN.splitlines():
        book.active.append(line.split(","))
    book.active[cell] = value
    book.save(tmp_path / "r.xlsx")
    with pytest.raises(BadInput, match=message):
        read(tmp_path / "r.xlsx")


def test_faults_come_together_and_can_be_left_out_unless_the_scale_is_wrong(tmp_path):
    bad = ",x,3,3,3,\nb,x,9,3,3,\nc,x,3,3,3,soon\nd,x,3,3,3,,extra\n"
    with pytest.raises(BadInput, match=r"(?s)row 4.*row 5.*row 6.*row 7.*4 of 6 .* --skip-bad"):
        read(saved(tmp_path, CLEAN + bad))
    assert read(saved(tmp_path, CLEAN + bad), read=ReadOptions(skip_bad=True)) == EXPECTED
    with pytest.raises(BadInput, match=r"(?s)--scale.*20 of 22 rows are bad$"):
        read(saved(tmp_path, CLEAN + "b,x,9,3,3,\n" * 20), read=ReadOptions(skip_bad=True))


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
        (CLEAN.replace("1.5", "1,5"), "row 3: there are more cells than headers"),
        (CLEAN.replace("Café", '"Café'), "row 2: check the quotes"),
        (with_dates("01/02/2026", "03/04/2026"), "row 2: .* --date-order"),
        (with_dates("14/03/2026", "03/14/2026"), "row 3: .* is not a date"),
        (with_dates("2026-03-14", "soon"), "row 3: date 'soon' is not a date"),
        (with_dates("2026-03-14", "46114"), "row 3: .* is not in the column's format"),
        (with_dates("2062-03-14", "2026-04-02"), "row 2: .* is in the future"),
        (with_dates("2026-03-14 9:00 CST", "2026-04-02"), "row 2: .* CST, which is ambiguous"),
        (CLEAN.encode().replace(b"NA", b"N\xe9"), "row 3: this is not utf-8.* --encoding"),
        (CLEAN.replace("NA,", "1.04512E+20,"), "row 3: user_id .* was rounded"),
        (CLEAN.replace("1.5", "3/10"), "row 3: food '3/10' is off the scale"),
        (widened("partySize", "2", "4"), "partySize may be no criterion.* --criteria food,service"),
        (widened("stars", "2", "4").replace("overall", "rating"), "overall could be any of"),
        (widened("note", '"Best in town', 'get the 12"'), "row 2: check the quotes"),
        (CLEAN + "b,x,3,3,Skipped,\n" * 3, "row 4: service 'Skipped' .* --not-rated"),
        (widened("time", "19:00-21:00", "0:00"), "row 2: time '19:00-21:00' is not one time"),
        (CLEAN + "b,x,3,04. Mai,3,\nc,x,3,03. Mai,3,\nd,x,3,02. Mai,3,\n", "row 4: food '04. Mai'"),
        ("196\t242\t3\t881250949\n", "row 1: if it has no header"),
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


@pytest.mark.parametrize("name", ["bomb.csv.gz", "bomb.zip"])
def test_what_unpacks_past_the_limit_is_refused_without_being_kept(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 200 * limits.MIB)
    with (
        zipfile.ZipFile(
            tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as zipped,
        zipped.open("r.csv", "w") if "zip" in name else gzip.open(tmp_path / name, "wb", 1) as file,
    ):
        for _ in range(201):
            file.write(bytes(limits.MIB))
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="bytes is past the limit"):
            read(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < limits.TEXT_FILE_BYTES / 2
    finally:
        tracemalloc.stop()


# A cell is trimmed, and a workbook cannot hold most control characters.
CELLS = st.text(
    st.sampled_from("\",;|\t\n '=1") | st.characters(categories=["L", "N", "P", "S"]), max_size=8
).map(str.strip)


def write_csv(path, rows, separator):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def write_workbook(path, rows):
    book = openpyxl.Workbook()
    for top, row in enumerate(rows, 1):
        for left, cell in enumerate(row, 1):
            book.active.cell(top, left, cell).data_type = "s"
    book.save(path)


def as_frame(rows):
    return pl.DataFrame(rows[1:], dict.fromkeys(rows[0], pl.String), orient="row")


WRITERS = {
    **{f"csv {at}.csv": partial(write_csv, separator=mark) for at, mark in enumerate(",;\t|")},
    "polars.csv": lambda path, rows: as_frame(rows).write_csv(path),
    "polars.parquet": lambda path, rows: as_frame(rows).write_parquet(path),
    "polars.jsonl": lambda path, rows: as_frame(rows).write_ndjson(path),
    "polars.json": lambda path, rows: as_frame(rows).write_json(path),
    "openpyxl.xlsx": write_workbook,
}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=60)
@given(rows=st.lists(st.lists(CELLS, min_size=3, max_size=3).filter(any), min_size=1, max_size=5))
def test_a_written_table_reads_back_cell_for_cell(tmp_path, name, rows):
    WRITERS[name](tmp_path / name, [["user_id", "item_id", "note"], *rows])
    table = Table(tmp_path / name, ["user_id", "item_id"], [], ReadOptions())
    columns = [table.cells(at).fill_null("") for at in range(3)]
    assert list(map(list, zip(*columns, strict=True))) == rows


@given(cell=CELLS.filter(bool))
def test_an_exported_id_reads_back(tmp_path, cell):
    path = saved(tmp_path, csv_text([["user_id", "rank"], [cell, 1]]))
    table = Table(path, ["user_id"], [], ReadOptions())
    assert as_exported(path, table.cells("user_id")).to_list() == [cell]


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
