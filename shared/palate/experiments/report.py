"""An experiment's findings, from the events that quote its answers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from palate.experiments.assignment import Experiment
from palate.experiments.evidence import Rate, is_uneven
from palate.files.dates import as_iso
from palate.reports import NOTHING, Section

# A user, the answer id that they quoted, a type of event, and its count.
Tally = tuple[str, str, str, int]

_COUNTED = {"views": "view", "clicks": "click", "bookings": "book"}
_RATES = {"clicks_per_view": "clicks", "bookings_per_view": "bookings"}
_UNEVEN = (
    "The split is uneven, so one method's events are probably being lost, and no winner can be "
    "trusted. Check that every page sends its views with their answer_id."
)


def summarise(experiment: Experiment, tallies: Iterable[Tally]) -> dict[str, Any]:
    users: dict[str, dict[str, Counter[str]]] = {
        m: defaultdict(Counter) for m in experiment.methods
    }
    uncredited = 0
    for user_id, answer_id, kind, count in tallies:
        if method := experiment.credited(user_id, answer_id):
            users[method][user_id][kind] += count
        else:
            uncredited += count
    methods: dict[str, dict[str, Any]] = {}
    rates: dict[str, list[Rate]] = {name: [] for name in _RATES}
    for method, own in users.items():
        counts = {
            n: np.array([u[kind] for u in own.values()], float) for n, kind in _COUNTED.items()
        }
        methods[method] = {"users": int(np.count_nonzero(counts["views"]))}
        methods[method] |= {name: int(column.sum()) for name, column in counts.items()}
        for name, action in _RATES.items():
            rates[name].append(Rate.of(counts[action], counts["views"]))
            methods[method][name] = _interval(rates[name][-1], least=0)
    leads = {name: first.less(second) for name, (first, second) in rates.items()}
    uneven, lead = is_uneven(*(own["users"] for own in methods.values())), leads["clicks_per_view"]
    return {
        "name": experiment.name,
        "service": experiment.service,
        "started_at": as_iso(round(experiment.started_at)),
        "stopped_at": experiment.stopped_at and as_iso(round(experiment.stopped_at)),
        "methods": methods,
        "first_less_second": {name: _interval(own) for name, own in leads.items()},
        "uncredited_events": uncredited,
        "uneven_split": uneven,
        "warnings": [_UNEVEN] * uneven,
        "winner": experiment.methods[lead.value < 0] if lead.is_sure and not uneven else None,
    }


def _interval(rate: Rate, least: float = -math.inf) -> dict[str, float | None]:
    low, high = rate.value - rate.margin, rate.value + rate.margin
    ends = {"mean": rate.value, "low": max(low, least) if math.isfinite(low) else low, "high": high}
    return {name: value if math.isfinite(value) else None for name, value in ends.items()}


def sections(summary: dict[str, Any]) -> list[Section]:
    def shown(interval: dict[str, float | None], form: str) -> str:
        mean, low, high = (
            NOTHING if end is None else format(end, form) for end in interval.values()
        )
        return mean if low == NOTHING else f"{mean} ({low} to {high})"

    rows = [["Method", "Users", "Views", "Clicks", "Bookings", "Clicks a view", "Bookings a view"]]
    for method, own in summary["methods"].items():
        counts = [f"{own[name]:,}" for name in ("users", *_COUNTED)]
        rows.append([method, *counts, *(shown(own[name], ".2%") for name in _RATES)])
    leads = [shown(lead, "+.2%").replace("%", "") for lead in summary["first_less_second"].values()]
    rows.append(["Lead, in points", "", "", "", "", *leads])
    verdict = f"No winner{'' if summary['stopped_at'] else ' yet'}: the evidence is not enough."
    if summary["winner"]:
        verdict = f"{summary['winner']} wins on clicks for each view."
    elif not any(own["views"] for own in summary["methods"].values()):
        verdict = "No views yet: send a view event, with the answer_id, for each card shown."
    notes = ["The 95% intervals are over users, and hold however often you look."]
    if summary["uncredited_events"]:
        notes.append(
            f"Events with an id that their user was not given: {summary['uncredited_events']:,}."
        )
    end = summary["stopped_at"] or "now"
    return [
        Section(
            f"{summary['name']}, {summary['started_at']} to {end}",
            " ".join(summary["warnings"]) or verdict,
        ),
        Section(f"The {summary['service']} service", " ".join(notes), rows),
    ]
