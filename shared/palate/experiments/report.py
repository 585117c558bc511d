"""An experiment's findings, from the events that quote its answers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from palate.experiments.assignment import Experiment
from palate.experiments.evidence import FEWEST_ACTORS, FEWEST_USERS, Rate, is_uneven, risk_at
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


def summarise(
    experiment: Experiment, tallies: Iterable[Tally], days: float, window_days: float
) -> dict[str, Any]:
    """The findings as plain data, `days` after the start, from the last `window_days` of events."""
    risk = risk_at(days / window_days)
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
        methods[method]["users_who_clicked"] = int(
            np.count_nonzero(counts["clicks"] * counts["views"])
        )
        for name, action in _RATES.items():
            rates[name].append(Rate.of(counts[action], counts["views"]))
            methods[method][name] = _interval(rates[name][-1], risk, least=0)
    leads = {name: first.less(second) for name, (first, second) in rates.items()}
    sizes, lead = [own["users"] for own in methods.values()], leads["clicks_per_view"]
    uneven, growth = is_uneven(*sizes), lead.growth_needed(risk)
    return {
        "name": experiment.name,
        "service": experiment.service,
        "started_at": as_iso(round(experiment.started_at)),
        "stopped_at": experiment.stopped_at and as_iso(round(experiment.stopped_at)),
        "days": days,
        "window_days": window_days,
        "methods": methods,
        "first_less_second": {name: _interval(own, risk) for name, own in leads.items()},
        "uncredited_events": uncredited,
        "uneven_split": uneven,
        "warnings": [_UNEVEN] * uneven,
        "winner": experiment.methods[lead.value < 0] if lead.is_sure(risk) and not uneven else None,
        "users_needed": growth and math.ceil(growth * sum(sizes)),
    }


def _interval(rate: Rate, risk: float, least: float = -math.inf) -> dict[str, float | None]:
    low, high = rate.value - rate.margin(risk), rate.value + rate.margin(risk)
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
    rows.append([f"{next(iter(summary['methods']))}'s lead, in points", "", "", "", "", *leads])
    period = f"{summary['started_at']} to {summary['stopped_at'] or 'now'}"
    return [
        Section(f"{summary['name']}, {period}", _verdict(summary)),
        Section(f"The {summary['service']} service", " ".join(_notes(summary)), rows),
    ]


def _verdict(summary: dict[str, Any]) -> str:
    if summary["warnings"]:
        return " ".join(summary["warnings"])
    if summary["winner"]:
        return f"{summary['winner']} wins on clicks for each view."
    if not any(own["views"] for own in summary["methods"].values()):
        return "No views yet: send a view event, with the answer_id, for each card shown."
    return f"No winner{'' if summary['stopped_at'] else ' yet'}. {_how_far_off(summary)}"


def _how_far_off(summary: dict[str, Any]) -> str:
    methods, lead = summary["methods"], summary["first_less_second"]["clicks_per_view"]
    if lead["high"] is None:
        counts = (
            f"{method} has {own['users']:,} and {own['users_who_clicked']:,}"
            for method, own in methods.items()
        )
        return (
            f"Before they can be compared, each method needs {FEWEST_USERS} users with views, and "
            f"{FEWEST_ACTORS} who clicked: {'; '.join(counts)}."
        )
    gap = (
        f"The methods are {100 * abs(lead['mean']):.2f} points apart in clicks a view, and chance "
        f"could explain up to {100 * (lead['high'] - lead['mean']):.2f}."
    )
    if (needed := summary["users_needed"]) is None:
        return f"{gap} No likely number of users would confirm so small a gap."
    users = sum(own["users"] for own in methods.values())
    rounded = math.ceil(float(f"{needed:.2g}"))
    more = f"If the gap is real, it takes about {max(rounded, users + 1):,} users to confirm it"
    return f"{gap} {more}; there are {users:,}. {_wait(summary, needed / users)}".strip()


def _wait(summary: dict[str, Any], growth: float) -> str:
    days, window = summary["days"], summary["window_days"]
    if summary["stopped_at"] or days < 1:
        return ""
    if days * growth > window:
        return f"At this pace, so many will not come in the {window:g} days that a report counts."
    more = math.ceil(days * (growth - 1))
    return f"At this pace, that is about {more} more day{'s' * (more > 1)}."


def _notes(summary: dict[str, Any]) -> Iterator[str]:
    methods = summary["methods"].values()
    if any(own["clicks_per_view"]["high"] is not None for own in methods):
        yield "In brackets are 95% intervals over users, which hold however often you look."
    if any(
        own["views"] and f"{own[rate]['mean']:.2%}" != f"{own[action] / own['views']:.2%}"
        for own in methods
        for rate, action in _RATES.items()
    ):
        yield (
            "A rate is not quite its count divided by the views, so that a crawler cannot decide "
            "the result: a user has at most one click and one booking for each view, and the "
            "busiest 1% of users weigh no more than the next busiest."
        )
    if summary["days"] > summary["window_days"]:
        yield f"Only the events of the last {summary['window_days']:g} days are counted."
    if uncredited := summary["uncredited_events"]:
        yield f"Events with an id that their user was not given: {uncredited:,}."
