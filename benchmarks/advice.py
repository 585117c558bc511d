"""Owners' advice: how often it is given, whether it holds, and whether it finds what is planted."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import show
from harness.advice import owners_answers, planted_ratings
from harness.installation import Installation
from harness.public_data import DATA

SPLITS = 5


def answers(ratings, *options):
    with tempfile.TemporaryDirectory() as folder:
        return owners_answers(Installation(Path(folder)), ratings, *options)


def advice(found):
    return {key: own["best_improvement"] for key, own in found.items() if own["best_improvement"]}


def opentable():
    ratings = pl.read_csv(DATA / "opentable/opentable_cleaned.csv")
    whole = answers(ratings)
    means = dict(ratings.group_by("ItemID").agg(pl.col("Rating").mean()).iter_rows())
    best = [whole[str(item)] for item, mean in means.items() if mean >= 4.5]
    agreements = []
    for seed in range(SPLITS):
        turn = pl.int_range(pl.len()).shuffle(seed).over("ItemID") % 2
        first, second = (advice(answers(ratings.filter(turn == half))) for half in (0, 1))
        agreements.append([first[key] == second[key] for key in first.keys() & second.keys()])

    def all_short(found):
        return sum(all(c["gap"] < 0 for c in own["criteria"]) for own in found if own["criteria"])

    show(
        "OpenTable",
        ["", "Restaurants"],
        ["Short on everything", f"{all_short(whole.values())} of {len(whole)}"],
        ["The same, of those rated 4.5 or more", f"{all_short(best)} of {len(best)}"],
        ["Given advice", f"{len(advice(whole))}: {dict(Counter(advice(whole).values()))}"],
        ["Halves agree", ", ".join(f"{sum(own)} of {len(own)}" for own in agreements)],
    )


def planted():
    rows = []
    for weakness in (0, 0.25, 0.5, 0.75, 1):
        ratings, weak = planted_ratings(400, weakness, seed=1)
        given = advice(answers(ratings))
        right = np.mean([given.get(key) == name for key, name in weak.items()])
        rows.append([weakness, f"{len(given) / len(weak):.1%}", f"{right:.1%}"])
    show("Generated, 400 restaurants", ["Planted, stars", "Given advice", "That one"], *rows)


if __name__ == "__main__":
    opentable()
    planted()
