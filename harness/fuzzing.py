"""Coverage-guided fuzzing of the table and date readers: `python -m harness.fuzzing SECONDS`.

Needs atheris. Any exception but BadInput stops it, and leaves the input in a `crash-` file.
"""

import gzip
import io
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris
import openpyxl
import polars as pl

with atheris.instrument_imports(include=["palate.files", "palate_criteria.ingest", "dateutil"]):
    from palate.errors import BadInput
    from palate.files.columns import ReadOptions
    from palate.files.dates import as_iso, parse_dates
    from palate.files.items import read_item_file
    from palate_criteria.ingest.event_import import read_event_file
    from palate_criteria.ingest.rating_file import RatingOptions, read_rating_file

HEADER = "user_id,item_id,overall,food,date,time,tags,price,city\n"
ROWS = 'a,x,4/5,N/A,14/03/2026,8:30 PM,"Thai,\nBar",$$,?\nb,7,2,1.5,15/03/2026,,[a],3,Ely\n'
RECORD = '{"user": {"id": 1}, "item_id": "x", "stars": 4, "scores": {"food": 5}, "date": 1e9}'
TARGETS = ["dates", "r.csv", "r.json", "r.csv.gz", "r.zip", "r.xlsx", "r.parquet"]
SEEDS = [
    ("dates", "2026/03/04 7:15:00 PM GMT+8\n14 Mar 2026\n202603141200\n3/14/26\n46114.5"),
    ("r.csv", HEADER + ROWS),
    ("r.csv", (HEADER + ROWS).replace(",", "\t")),
    ("r.json", RECORD),
    ("r.json", f"[{RECORD}]"),
]
READERS = [
    lambda path, options: read_rating_file(path, RatingOptions(read=options), None),
    read_item_file,
    read_event_file,
]


def fuzz(folder, data):
    """The first byte picks the target, and the second the reader and whether to skip bad rows."""
    if len(data) < 2:
        return
    target, choice, content = TARGETS[data[0] % len(TARGETS)], data[1], data[2:]
    if target == "dates":
        parsed = parse_dates(content.decode(errors="replace").split("\n"), ReadOptions())
        [
            as_iso(seconds)
            for seconds in parsed or ()
            if not isinstance(seconds, str) and seconds < 4e9
        ]
        return
    (folder / target).write_bytes(content)
    with suppress(BadInput):
        READERS[choice % len(READERS)](folder / target, ReadOptions(skip_bad=choice > 127))


def seeds():
    frame, binary = pl.read_csv((HEADER + ROWS).encode()), {}
    frame.write_parquet(binary.setdefault("r.parquet", io.BytesIO()), compression="uncompressed")
    with zipfile.ZipFile(binary.setdefault("r.zip", io.BytesIO()), "w") as archive:
        archive.writestr("r.csv", HEADER + ROWS)
    book = openpyxl.Workbook()
    for row in [frame.columns, *frame.rows()]:
        book.active.append(row)
    book.save(binary.setdefault("r.xlsx", io.BytesIO()))
    yield from ((target, text.encode()) for target, text in SEEDS)
    yield from ((target, file.getvalue()) for target, file in binary.items())
    yield "r.csv.gz", gzip.compress((HEADER + ROWS).encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as corpus:
        for number, (target, content) in enumerate(seeds()):
            for choice in (0, 1, 2, 129):
                start = bytes([TARGETS.index(target), choice])
                Path(corpus, f"{number}-{choice}").write_bytes(start + content)
        arguments = [sys.argv[0], corpus, f"-max_total_time={sys.argv[1]}", "-timeout=20"]
        atheris.Setup(arguments, lambda data: fuzz(Path(files), data))
        atheris.Fuzz()
