"""An evaluation as plain data, and as a report."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from palate.arrays import Floats
from palate.reports import Section, comparison, figure, filled, interval, plots
from palate.reports.verdict import Entrant, best_of, explanations, marked, verdict, winner_of
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.protocol import Outcome
from palate_criteria.evaluation.tradeoff import STRENGTHS
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.storage.dataset import Dataset
from palate_criteria.utility.formula import DEFAULT_UTILITY, OVER, UNDER, UTILITY_METHODS, slopes

_BINS = np.linspace(0, 1, 17)
_FEWEST_CASES = 30
_MEASURES = (
    *("ndcg", "ndcg_after_one", "precision", "recall", "poor_share", "among_rated"),
    *("head_share", "own_kind", "tail_ndcg"),
)


def summarise(data: Dataset, outcome: Outcome) -> dict[str, Any]:
    scale, criteria = data.schema.scale, data.schema.criteria
    names = list(outcome.coverage)
    best = best_of({name: outcome.estimate(name, "ndcg") for name in _rivals(names)})

    def versus(name: str, measure: str, reference: str | None) -> Any:
        comparable = reference in names and name != reference
        return outcome.estimate(name, measure, reference) if comparable else None

    def penalties(row: Floats) -> dict[str, Any]:
        excess, shortfall = slopes(row)
        return {
            "over": float(row[OVER]),
            "under": float(row[UNDER]),
            "excess": dict(zip(criteria, excess.tolist(), strict=True)),
            "shortfall": dict(zip(criteria, shortfall.tolist(), strict=True)),
        }

    def expectations(method: str) -> dict[str, Any]:
        unit, sides = (np.concatenate(o[method]) for o in (outcome.expectations, outcome.sides))
        learned = scale.from_unit(unit)
        return {
            "mean": dict(zip(criteria, learned.mean(0).tolist(), strict=True)),
            "spread": dict(zip(criteria, learned.std(0).tolist(), strict=True)),
            "histogram": {
                name: (np.histogram(column, _BINS)[0] / len(unit)).tolist()
                for name, column in zip(criteria, unit.T, strict=True)
            },
            "over": float((sides > 0).mean()),
            "under": float((sides < 0).mean()),
        }

    return {
        "ratings": len(data.feedback.ratings),
        "events": len(data.feedback) - len(data.feedback.ratings),
        "users": len(data.user_ids),
        "items": len(data.item_ids),
        "scale": [scale.low, scale.high],
        "folds": len(outcome.settings),
        "by_time": outcome.by_time,
        "cases_after_one": len(outcome.cases[names[0], "ndcg_after_one"]),
        "methods": {
            name: {measure: outcome.estimate(name, measure) for measure in _MEASURES}
            | {
                "coverage": float(np.mean(outcome.coverage[name])),
                "commonest": float(np.mean(outcome.commonest[name])),
                "served": name in METHODS,
                "ndcg_against_blend": versus(name, "ndcg", DEFAULT_METHOD),
                "ndcg_against_best": versus(name, "ndcg", best),
                "poor_share_against_blend": versus(name, "poor_share", DEFAULT_METHOD),
                "among_rated_against_default": versus(name, "among_rated", DEFAULT_UTILITY),
            }
            for name in names
        },
        "tradeoff": {
            name: [
                {"variety": strength, "head_share": share, "ndcg": ndcg}
                for strength, (share, ndcg) in zip(
                    STRENGTHS, np.mean(cases, 0).tolist(), strict=True
                )
            ]
            for name, cases in outcome.tradeoff.items()
            if cases
        },
        "errors": _errors(data, outcome),
        "expectations": {method: expectations(method) for method in outcome.expectations},
        "penalties": {
            method: [
                {"fold": fold, "cluster": cluster} | penalties(row)
                for fold, clusters in enumerate(outcome.penalties[method], 1)
                for cluster, row in enumerate(clusters)
            ]
            for method in UTILITY_METHODS[1:]
            if method in outcome.penalties
        },
        "settings": outcome.settings,
    }


def _rivals(names: Collection[str]) -> list[str]:
    """The methods that may be named the winner. An ablation of the default may not."""
    return [name for name in names if name != "blend-no-criteria"] or list(names)


def _errors(data: Dataset, outcome: Outcome) -> dict[str, dict[str, float]]:
    if not outcome.errors:
        return {}
    errors = np.concatenate(outcome.errors) * (data.schema.scale.high - data.schema.scale.low)
    names = ["overall", *data.schema.criteria]
    given = {name: own[~np.isnan(own)] for name, own in zip(names, errors.T, strict=True)}
    return {
        name: {"rmse": float(np.mean(own**2) ** 0.5), "mae": float(np.mean(abs(own)))}
        for name, own in given.items()
        if len(own)
    }


def sections(summary: dict[str, Any]) -> list[Section]:
    """The report's sections on the methods compared, omitting any with nothing to show."""
    entrants = {
        name: Entrant(
            EVALUATED[name].about if name in EVALUATED else "",
            found["served"],
            found["ndcg"],
            found["ndcg_against_best"],
        )
        for name, found in summary["methods"].items()
    }
    rivals = {name: entrants[name] for name in _rivals(entrants)}
    tables = [
        _catalogue(summary, winner_of(rivals, DEFAULT_METHOD)),
        explanations(entrants, DEFAULT_METHOD),
        _how_personal(summary),
        _among_rated(summary),
    ]
    if "mf" in entrants:
        tables.append(_predicted(summary))
    if _compared(summary, "expectations"):
        tables.append(_expectations(summary))
    if _compared(summary, "penalties"):
        tables.append(_penalties(summary))
    opening = verdict(rivals, DEFAULT_METHOD, "NDCG@10", _of_the_default(summary))
    return [opening, *(section for section in tables if section.rows)]


def _compared(summary: dict[str, Any], part: str) -> dict[str, Any]:
    """A part of the summary, without the methods that were trained but not asked for."""
    return {name: found for name, found in summary[part].items() if name in summary["methods"]}


def _of_the_default(summary: dict[str, Any]) -> str:
    found = summary["methods"].get(DEFAULT_METHOD)
    if found is None:
        return ""
    sentence = f"The default's lists cover {found['coverage']:.0%} of the catalogue."
    if math.isnan(poor := found["poor_share"]["mean"]):
        return sentence
    return (
        f"{sentence} Of its suggestions that users went on to rate, {poor:.0%} were rated poorly."
    )


def _catalogue(summary: dict[str, Any], winner: str | None) -> Section:
    methods = summary["methods"]
    scores = {name: found["ndcg"] for name, found in methods.items()}
    counts = [f"{summary[n]:,} {n}" for n in ("ratings", "events", "users", "items") if summary[n]]
    held_out = (
        "The latest fifth is held out, and judged on the users who were there before it."
        if summary["by_time"]
        else f"There are too few dates to split by time, so {summary['folds']} folds are drawn."
    )
    has_light_users = summary["cases_after_one"] >= _FEWEST_CASES
    header = ["Method", "NDCG@10", "Minus blend's", "Poor share", "Coverage"]
    rows = [[*header, "Precision@10", "Recall@10", "NDCG@10 after one place"]]
    for name, shown in marked(scores, winner).items():
        found = methods[name]
        rows.append(
            [
                shown,
                interval(found["ndcg"]),
                comparison(found["ndcg_against_blend"]),
                figure(found["poor_share"]["mean"], ".1%"),
                figure(found["coverage"], ".1%"),
                figure(found["precision"]["mean"]),
                figure(found["recall"]["mean"]),
                figure(found["ndcg_after_one"]["mean"] if has_light_users else math.nan),
            ]
        )
    poor = (
        "The poor share is of the top 10 that the user did rate: "
        "those at or below the middle, and not liked. "
    )
    has_poor_share = not all(math.isnan(found["poor_share"]["mean"]) for found in methods.values())
    light = "After one place means for users who had been to just one. " if has_light_users else ""
    star = "★ marks the winner. " if winner else ""
    note = (
        f"{', '.join(counts)}. {held_out} Every item new to the user is ranked; a hit is a "
        f"held-out like or unrated visit. {poor if has_poor_share else ''}Coverage is the "
        f"share of items in any top 10. {light}{star}± is a 95% interval over "
        "users, and p is from a paired t-test."
    )
    return Section("Catalogue", note, filled(rows), plots.intervals(scores, "NDCG@10"))


def _how_personal(summary: dict[str, Any]) -> Section:
    rows = [["Method", "Head share", "Commonest", "Own kind", "Tail NDCG@10"]] + [
        [
            name,
            figure(found["head_share"]["mean"], ".1%"),
            figure(found["commonest"], ".1%"),
            figure(found["own_kind"]["mean"], ".1%"),
            interval(found["tail_ndcg"]),
        ]
        for name, found in summary["methods"].items()
    ]
    note = (
        "The head is the most visited places that have a sixth of their city's guests, and the "
        "head share is their share of the cards. Commonest is the share of lists that hold the "
        "most shown place. Own kind is the share of cards of a kind that the user has been to. "
        "Tail NDCG counts only hits outside the head. The default gives up some NDCG to do well "
        "here, so the plot re-ranks it and its baselines alike. Each line goes from a "
        "variety of 0, on the right, to 1 in steps of a quarter."
    )
    paths = {
        name: [(point["head_share"], point["ndcg"]) for point in points]
        for name, points in summary["tradeoff"].items()
    }
    return Section("How personal", note, filled(rows), plots.paths(paths, "Head share", "NDCG@10"))


def _among_rated(summary: dict[str, Any]) -> Section:
    methods = summary["methods"]
    scores = {name: found["among_rated"] for name, found in methods.items()}
    rows = [["Method", "NDCG@10", f"Minus {DEFAULT_UTILITY}'s"]] + [
        [shown, interval(scores[name]), comparison(methods[name]["among_rated_against_default"])]
        for name, shown in marked(scores).items()
    ]
    note = "Only each user's held-out items are ranked; the gain is the rating above the lowest."
    return Section("Among rated items", note, filled(rows), plots.intervals(scores, "NDCG@10"))


def _predicted(summary: dict[str, Any]) -> Section:
    rows = [[name, figure(e["rmse"]), figure(e["mae"])] for name, e in summary["errors"].items()]
    note = "BiasedMF's error on held-out ratings, in points of the scale."
    return Section("Predicted ratings", note, filled([["Criterion", "RMSE", "MAE"], *rows]))


def _penalties(summary: dict[str, Any]) -> Section:
    folds = range(1, summary["folds"] + 1)
    rows = [["Method", *(f"Fold {fold}" for fold in folds)]]
    for method, found in _compared(summary, "penalties").items():
        cells = (
            " ".join(f"{own['over'] - own['under']:+.2f}" for own in found if own["fold"] == fold)
            for fold in folds
        )
        rows.append([method, *cells])
    return Section("Penalties", "P_over − P_under for each cluster, in each fold.", rows)


def _expectations(summary: dict[str, Any]) -> Section:
    found, (low, high) = _compared(summary, "expectations"), summary["scale"]
    plotted = DEFAULT_UTILITY if DEFAULT_UTILITY in found else next(iter(found))
    criteria = list(found[plotted]["mean"])
    middles = (low + (high - low) * (_BINS[1:] + _BINS[:-1]) / 2).tolist()
    return Section(
        "Expectations",
        "Mean ± deviation between users, and the share of held-out ratings on each side.",
        [["Method", *criteria, "Over", "Under"]]
        + [
            [
                method,
                *(f"{e['mean'][name]:.2f} ±{e['spread'][name]:.2f}" for name in criteria),
                f"{e['over']:.0%}",
                f"{e['under']:.0%}",
            ]
            for method, e in found.items()
        ],
        plots.curves(
            middles, found[plotted]["histogram"], f"Expectation, by {plotted}", "Share of users"
        ),
    )
