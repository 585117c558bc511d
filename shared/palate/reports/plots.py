"""Plots as SVG. Each function gives one plot, or none where there is nothing to draw."""

import io
import math
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.figure import Figure

from palate.reports.verdict import marked
from palate.statistics import Estimate


def intervals(estimates: Mapping[str, Estimate], label: str) -> list[bytes]:
    if all(math.isnan(estimate["mean"]) for estimate in estimates.values()):
        return []
    estimates = {name: estimates[name] for name in marked(estimates)}
    figure = Figure(figsize=(6, 1 + 0.27 * len(estimates)), layout="constrained")
    axes = figure.subplots()
    means = [estimate["mean"] for estimate in estimates.values()]
    halves = [estimate["high"] - estimate["mean"] for estimate in estimates.values()]
    axes.errorbar(means, list(estimates), xerr=halves, fmt="o", color="#9a3412", capsize=3)
    axes.invert_yaxis()
    axes.set_xlabel(label)
    axes.grid(alpha=0.3)
    return [_svg(figure)]


def curves(
    positions: Sequence[float],
    lines: Mapping[str, Sequence[float]],
    across: str,
    up: str,
    cases: Sequence[int] = (),
) -> list[bytes]:
    """Plot the `lines`. `cases`, the count at each position, is dashed against a second axis."""
    if len(positions) < 2 or all(math.isnan(value) for line in lines.values() for value in line):
        return []
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, values in lines.items():
        axes.plot(positions, values, marker="o", markersize=3, label=name)
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    if cases:
        second = axes.twinx()
        second.plot(positions, cases, color="grey", linestyle="--")
        second.set(ylabel="Cases (dashed)", ylim=(0, None))
    # A criterion's name is text, not a formula.
    for text in axes.legend(axes.lines, list(lines)).get_texts():
        text.set_parse_math(False)
    return [_svg(figure)]


def paths(lines: Mapping[str, Sequence[tuple[float, float]]], across: str, up: str) -> list[bytes]:
    """Plot lines that each have their own positions."""
    if not lines:
        return []
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=name)
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    axes.legend()
    return [_svg(figure)]


def _svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(content, format="svg")
    return content.getvalue()
