"""The opening of a report: which method won, and what each of them is."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from palate.reports import Section, figure
from palate.statistics import Estimate

_SIGNIFICANCE = 0.05


class Entrant(NamedTuple):
    """`against_default` is the paired difference in score, where the default was measured too."""

    about: str
    is_served: bool
    score: Estimate
    against_default: Estimate | None


def best_of(scores: Mapping[str, Estimate]) -> str | None:
    known = {name: score["mean"] for name, score in scores.items() if not math.isnan(score["mean"])}
    return max(known, key=known.__getitem__, default=None)


def marked(scores: Mapping[str, Estimate]) -> dict[str, str]:
    """Each name as a table shows it, best first, with a star on the best."""
    best = best_of(scores)
    known = {name: np.nan_to_num(score["mean"]) for name, score in scores.items()}
    ranked = sorted(known, key=lambda name: -known[name])
    return {name: f"{name} ★" if name == best else name for name in ranked}


def verdict(entrants: Mapping[str, Entrant], default: str, measure: str, more: str = "") -> Section:
    scores = {name: entrant.score for name, entrant in entrants.items()}
    best = best_of(scores)
    if best is None:
        return Section("Verdict", "Too little could be held out to judge any method.")
    score = f"{measure} {figure(scores[best]['mean'], '.3f')}"
    if best == default:
        sentences = [f"The default, {default}, does best, with {score}."]
        if rival := best_of({name: own for name, own in scores.items() if name != default}):
            sentences.append(_lead(f"Its lead over {rival}", entrants[rival].against_default))
    else:
        use = (
            f"To serve it, pass method={best}." if entrants[best].is_served else "It is not served."
        )
        lead = _lead(f"Its lead over the default, {default},", entrants[best].against_default)
        sentences = [f"{best} does best, with {score}.", lead, use]
    return Section("Verdict", " ".join(filter(None, [*sentences, more])))


def explanations(entrants: Mapping[str, Entrant], default: str) -> Section:
    rows = [["Method", "Can be served", "What it is"]]
    for name, entrant in entrants.items():
        served = "Yes, by default" if name == default else "Yes" if entrant.is_served else "No"
        rows.append([name, served, entrant.about])
    return Section("The methods", "Choose a served one by a request's method.", rows)


def _lead(subject: str, difference: Estimate | None) -> str:
    if difference is None:
        return ""
    size, half = abs(difference["mean"]), difference["high"] - difference["mean"]
    judged = "is real" if difference["p"] < _SIGNIFICANCE else "could be chance"
    return f"{subject} is {figure(size)} ±{figure(half)}, which {judged}."
