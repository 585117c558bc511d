"""The opening of a report: which method won, if any did, and what each of them is."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from palate.reports import Section, figure
from palate.statistics import Estimate

_SIGNIFICANCE = 0.05


class Entrant(NamedTuple):
    """One method's result in a comparison.

    `against_best` is the paired difference from the highest scorer, which itself has none.
    """

    about: str
    is_served: bool
    score: Estimate
    against_best: Estimate | None


def best_of(scores: Mapping[str, Estimate]) -> str | None:
    """The highest scorer, however slight its lead."""
    known = {name: score["mean"] for name, score in scores.items() if not math.isnan(score["mean"])}
    return max(known, key=known.__getitem__, default=None)


def winner_of(entrants: Mapping[str, Entrant], default: str) -> str | None:
    """The method whose lead over every other is statistically significant, or None."""
    best = best_of({name: entrant.score for name, entrant in entrants.items()})
    return best if len(entrants) > 1 and not _within_chance(entrants, default) else None


def marked(scores: Mapping[str, Estimate], winner: str | None = None) -> dict[str, str]:
    """Each name as a table shows it, best first, with a star on the winner."""
    known = {name: np.nan_to_num(score["mean"]) for name, score in scores.items()}
    ranked = sorted(known, key=lambda name: -known[name])
    return {name: f"{name} ★" if name == winner else name for name in ranked}


def verdict(entrants: Mapping[str, Entrant], default: str, measure: str, more: str = "") -> Section:
    scores = {name: entrant.score for name, entrant in entrants.items()}
    best = best_of(scores)
    if best is None:
        return Section("Verdict", "Too little could be held out to judge any method.")
    subject = f"The default, {default}," if best == default else best
    score = f"{measure} {figure(scores[best]['mean'], '.3f')}"
    gaps = {name: gap for name in marked(scores) if (gap := entrants[name].against_best)}
    close = [name for name in gaps if name in _within_chance(entrants, default)]
    if not gaps:
        sentences = [f"{subject} has {score}. No other method was compared with it."]
    elif close:
        sentences = [
            f"No method is clearly best. {subject} scores highest, with {score}, but its lead "
            f"over {_listed(close)} could be chance."
        ]
    else:
        second = next(iter(gaps))
        sentences = [f"{subject} does best, with {score}.", _real_lead(second, gaps[second])]
    if default in close or (close and best == default):
        sentences.append("There is no reason to leave the default.")
    elif default in gaps or (gaps and not close and best != default):
        if close:
            sentences.append(_real_lead(f"the default, {default},", gaps[default]))
        is_served = entrants[best].is_served
        sentences.append(f"To serve it, pass method={best}." if is_served else "It is not served.")
    return Section("Verdict", " ".join(filter(None, [*sentences, more])))


def explanations(entrants: Mapping[str, Entrant], default: str) -> Section:
    rows = [["Method", "Can be served", "What it is"]]
    for name, entrant in entrants.items():
        served = "Yes, by default" if name == default else "Yes" if entrant.is_served else "No"
        rows.append([name, served, entrant.about])
    return Section("The methods", "Choose a served one by a request's method.", rows)


def _within_chance(entrants: Mapping[str, Entrant], default: str) -> list[str]:
    """The methods that cannot be told from the highest scorer.

    One of many rivals may beat the default by luck, so its test has Bonferroni's correction.
    """
    return [
        name
        for name, entrant in entrants.items()
        if (gap := entrant.against_best)
        and not gap["p"] * (len(entrants) - 1 if name == default else 1) < _SIGNIFICANCE
    ]


def _real_lead(rival: str, gap: Estimate) -> str:
    size, half = abs(gap["mean"]), gap["high"] - gap["mean"]
    return f"Its lead over {rival} is {figure(size)} ±{figure(half)}, which is real."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
