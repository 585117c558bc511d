"""Which spellings of a city, tag or chain match, and the report of those that only look alike."""

import json
import os
import subprocess
import sys

import pytest

from harness.data import needs_public_data
from harness.public_data import DATA
from palate.files.columns import ReadOptions
from palate.files.items import read_item_file
from palate.items.look_alikes import find_look_alikes
from palate.text import folded


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("San Luis Potosí", "san  luis potosi"),
        ("Café", "CAFE"),
        ("Cafe\u0301", "Café"),
        ("Łódź", "lodz"),
        ("Tromsø", "tromso"),
        ("Đà Nẵng", "da nang"),
        ("Diyarbakır", "DİYARBAKIR"),
        ("Gießen", "giessen"),
        ("Αθήνα", "ΑΘΗΝΑ"),
        ("Орёл", "орел"),
        ("ﾊﾞｰ", "バー"),
    ],
)
def test_case_and_accents_do_not_matter(one, other):
    assert folded(one) == folded(other) == folded(folded(one))


@pytest.mark.parametrize(
    ("one", "other"),
    [("かき", "かぎ"), ("パン", "バン"), ("ข้าว", "ขาว"), ("दाल", "दल"), ("мой", "мои"), ("ї", "і")],
)
def test_a_mark_that_makes_another_letter_does_matter(one, other):
    assert folded(one) != folded(other)


def groups_of(items):
    return [set(group.spellings) for group in find_look_alikes(items, items)]


@pytest.mark.parametrize(
    ("detail", "spellings"),
    [
        ("city", {"San Luis Potosi", "s.l.p.", "slp", "san luis potos"}),
        ("city", {"Ciudad Victoria", "Cd Victoria", "Cd. Victoria", "victoria"}),
        ("city", {"Saint-Louis", "St. Louis"}),
        ("chain", {"McDonald's", "Mc Donalds", "McDonald"}),
        ("chain", {"Kentucky Fried Chicken", "KFC"}),
        ("tags", {"Fish & Chips", "Fish and Chips"}),
        ("tags", {"Taco", "Tacos"}),
    ],
)
def test_spellings_that_look_alike_form_a_group(detail, spellings):
    assert groups_of([{detail: spelling} for spelling in sorted(spellings)]) == [spellings]


@pytest.mark.parametrize(
    ("detail", "spellings"),
    [
        ("city", ["Potosí", "potosi"]),
        ("city", ["York", "New York", "Cork", "Bolton", "Boston"]),
        ("city", ["District 1", "District 11", "District 2"]),
        ("tags", ["Bar", "Beer Bar", "BB", "Hunan", "Hainan", "$", "$$", "!", "?"]),
        ("tags", ["ข้าว", "ขาว"]),
    ],
)
def test_those_that_match_or_differ_form_none(detail, spellings):
    assert groups_of([{detail: spelling} for spelling in spellings]) == []


def test_initials_do_not_join_two_cities():
    cities = ["Kuala Lipis", "KL", "Kuala Lumpur", "Kuala Lumpur"]
    assert groups_of([{"city": city} for city in cities]) == [{"Kuala Lumpur", "KL"}]


def test_an_import_reports_its_own_spellings_against_the_stored_ones(scratch):
    def report(rows, *options):
        path = scratch.write("items.csv", "id,city\n" + rows)
        return scratch.run("photos", "import-items", path, *options).stdout

    assert "alike" not in report("a,San Luis Potosí\nb,san luis potosi\n")
    assert "city: 'San Luis Potosí' (2), 'slp' (1)" in report("c,slp\n")
    assert "alike" not in report("d,Leeds\n")
    assert json.loads(report("c,slp\n", "--json"))["look_alikes"] == [
        {"detail": "city", "spellings": {"San Luis Potosí": 2, "slp": 1}}
    ]
    many = "".join(f"{n}{mark},Town{mark}{n}\n" for n in range(50) for mark in " -")
    lines = report(many).splitlines()
    assert len(lines) < 10
    assert "45 more groups" in lines[-1]


def test_a_terminal_that_cannot_show_a_spelling_does_not_fail_the_import(tmp_path):
    path = tmp_path / "items.csv"
    path.write_text("id,city\na,San Luis Potosí\nb,slp\n", encoding="utf-8")
    command = [sys.executable, "-m", "palate_cli", "photos", "import-items", path]
    environment = os.environ | {"PALATE_HOME": str(tmp_path), "PYTHONIOENCODING": "ascii"}
    assert b"San Luis Potos\\xed" in subprocess.check_output(command, env=environment)


@needs_public_data
def test_mexicos_cities_are_reported_and_kuala_lumpurs_tags_are_not():
    def groups_in(name):
        return groups_of(read_item_file(DATA / name, ReadOptions())[1].values())

    assert groups_in("kuala-lumpur/items.csv") == []
    assert groups_in("uci-mexico/geoplaces2.csv") == [
        {"San Luis Potosi", "s.l.p.", "s.l.p", "slp", "san luis potos"},
        {"victoria", "Ciudad Victoria", "Cd Victoria", "Cd. Victoria"},
    ]
