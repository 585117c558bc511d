"""An evaluation's findings as sections, which print to a terminal or render as one HTML file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from palate.statistics import Estimate


@dataclass(frozen=True)
class Strip:
    """A captioned row of JPEG images, each with a label."""

    caption: str
    images: Sequence[tuple[bytes, str]]


@dataclass(frozen=True)
class Section:
    """A titled part of a report. `rows` starts with the header, and `plots` are SVG documents."""

    title: str
    note: str = ""
    rows: Sequence[Sequence[str]] = ()
    plots: Sequence[bytes] = ()
    strips: Sequence[Strip] = ()


NOTHING = "–"


def filled(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A table without its empty columns; nothing at all if only the rows' names would be left."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {NOTHING}]
    return [list(row) for row in zip(*columns, strict=True)] if len(columns) > 1 else []


def figure(value: float, form: str = ".4f") -> str:
    return NOTHING if math.isnan(value) else format(value, form)


def interval(estimate: Estimate, form: str = ".4f") -> str:
    if math.isnan(estimate["low"]):
        return figure(estimate["mean"], form)
    return f"{estimate['mean']:{form}} ±{estimate['high'] - estimate['mean']:.4f}"


def comparison(estimate: Estimate | None) -> str:
    if estimate is None or math.isnan(estimate["mean"]):
        return NOTHING
    return f"{interval(estimate, '+.4f')} (p={estimate['p']:.2g})"
