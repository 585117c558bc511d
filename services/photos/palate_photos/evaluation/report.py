"""An evaluation as plain data, and as a report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from palate.arrays import Floats, Ints
from palate.registry.store import Store, image_key
from palate.reports import Section, Strip, comparison, figure, filled, interval, plots
from palate.reports.verdict import Entrant, best_of, explanations, marked, verdict, winner_of
from palate_photos.evaluation.methods import ABOUT
from palate_photos.evaluation.protocol import Outcome, TestSplit
from palate_photos.models.heads import METHODS
from palate_photos.storage.dataset import Dataset
from palate_photos.vision.images import decode, encode

_TOPS = range(1, 11)
_LEAST_PHOTOS = (1, 2, 3, 5, 10, 20, 30, 50, 75, 100)
# The paper's top-n table keeps users with this many photos, and items with this many.
_ENOUGH = 10
# A median of fewer is mostly luck.
_FEWEST_CASES = 30
_SAMPLE_USERS, _STRIP = 4, 8


def summarise(outcome: Outcome) -> dict[str, Any]:
    own = np.concatenate(outcome.own_photos)
    counted = (own >= _ENOUGH) & (outcome.draws(next(iter(outcome.ranks)))[0].rivals + 1 >= _ENOUGH)
    levels = [least for least in _LEAST_PHOTOS if (own >= least).sum() >= _FEWEST_CASES]
    best = best_of({name: outcome.estimate(name) for name in outcome.ranks})

    def describe(name: str) -> dict[str, Any]:
        draws = outcome.draws(name)
        places = np.array([ranks.beaten_by + 1 for ranks in draws])
        percentiles = np.array([ranks.percentile for ranks in draws])
        comparable = "taste" in outcome.ranks and name != "taste"
        return {
            "served": name in METHODS,
            "auc": outcome.estimate(name),
            "auc_by_split": outcome.auc_by_split(name),
            "auc_against_taste": outcome.estimate(name, against="taste") if comparable else None,
            "auc_against_best": outcome.estimate(name, against=best) if name != best else None,
            "ndcg": outcome.estimate(name, "ndcg"),
            "top": [_mean(places[:, counted] <= top) for top in _TOPS],
            "median_percentile": [_mean(np.median(percentiles[:, own >= n], 1)) for n in levels],
        }

    return {
        "splits": len(outcome.users),
        "cases": len(own),
        "top_cases": int(counted.sum()),
        "least_photos": levels,
        "cases_by_least_photos": [int((own >= least).sum()) for least in levels],
        "methods": {name: describe(name) for name in outcome.ranks},
    }


def _mean(values: Any) -> float:
    return float(values.mean()) if values.size else float("nan")


def sections(summary: dict[str, Any]) -> list[Section]:
    """The report's sections, leaving out those for which the data has nothing to show."""
    methods, levels = summary["methods"], summary["least_photos"]
    scores = {name: found["auc"] for name, found in methods.items()}
    tops = {name: found["top"] for name, found in methods.items()}
    medians = {name: found["median_percentile"] for name, found in methods.items()}
    entrants = {
        name: Entrant(ABOUT.get(name, ""), found["served"], found["auc"], found["auc_against_best"])
        for name, found in methods.items()
    }
    winner, cases = winner_of(entrants, "taste"), summary["cases_by_least_photos"]
    star = "★ marks the winner. " if winner else ""
    by_photos = _by_level(levels, medians, ".1f")
    overall = [["Method", "AUC", "NDCG@10", "AUC minus taste's"]]
    for name, shown in marked(scores, winner).items():
        found = methods[name]
        against = comparison(found["auc_against_taste"])
        overall.append([shown, interval(found["auc"]), interval(found["ndcg"]), against])
    tables = [
        Section(
            "Finding a user's own photo",
            f"{summary['cases']:,} held-out photos over {summary['splits']} splits, each ranked "
            f"among its item's training photos by others. {star}± is a 95% interval over users.",
            filled(overall),
            plots.intervals(scores, "AUC"),
        ),
        explanations(entrants, "taste"),
        Section(
            "Top n",
            f"{summary['top_cases']:,} cases, whose user and item each have {_ENOUGH}+ photos.",
            _by_level(_TOPS, tops, ".1%"),
            plots.curves(_TOPS, tops, "n", "Share in the top n"),
        ),
        Section(
            "Median percentile",
            "Lower is better. Each column keeps the users with at least that many training "
            f"photos, and is left out where that leaves under {_FEWEST_CASES} cases.",
            by_photos and [*by_photos, ["Cases", *(f"{count:,}" for count in cases)]],
            plots.curves(
                levels, medians, "The user's photos, at least", "Median percentile", cases
            ),
        ),
    ]
    opening = verdict(entrants, "taste", "AUC", "Chance has an AUC of 0.5, and the ideal 1.")
    return [opening, *(section for section in tables if section.rows)]


def _by_level(levels: Sequence[int], values: dict[str, list[float]], form: str) -> list[list[str]]:
    rows = [[name, *(figure(value, form) for value in own)] for name, own in values.items()]
    return filled([["Method", *map(str, levels)], *rows])


def samples(data: Dataset, store: Store, test_split: TestSplit, outcome: Outcome) -> Section:
    """The report's example rankings, for users drawn at random, not chosen for their results."""
    (split, _), towers, photos = test_split, outcome.towers, data.photos
    name, (*_, ranks) = list(outcome.ranks.items())[-1]
    if towers is None or not data.schema.space.has_images:
        return Section("Samples", "These photos were imported as vectors, so there are no images.")

    def strip(caption: str, rows: Ints, held: int = -1) -> Strip:
        images = []
        for row in rows[:_STRIP].tolist():
            image = decode(store.get(image_key(data.rows[row].digest)))
            image.thumbnail((200, 200))
            credit = data.rows[row].credit or ""
            images.append((encode(image), f"★ their own. {credit}" if row == held else credit))
        return Strip(caption, images)

    strips = []
    order = np.random.default_rng(0).permutation(len(ranks.rows))
    cases = {int(photos.users[ranks.rows[at]]): at for at in order}
    for number, (user, at) in enumerate(list(cases.items())[:_SAMPLE_USERS], 1):
        held, train = int(ranks.rows[at]), split.train
        others = (photos.items[train] == photos.items[held]) & (photos.users[train] != user)
        album = np.append(train[others], held)
        logits: Floats = towers.head.logits(towers.users[user], towers.photos[album])
        place = f"came {ranks.beaten_by[at] + 1:g} of {len(album)}"
        ranked = f"{data.rows[held].item_id}, ranked for them; their held-out photo {place}"
        strips.append(strip(f"User {number}'s training photos", train[photos.users[train] == user]))
        strips.append(strip(ranked, album[np.argsort(-logits)], held))
    return Section("Samples", f"Random users, ranked by {name}.", strips=strips)
