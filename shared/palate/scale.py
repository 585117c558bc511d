"""The rating scale. Models work on 0–1, so one learning rate suits every scale."""

import math
from dataclasses import dataclass
from typing import Self, TypeVar

from palate.arrays import Floats
from palate.errors import BadInput

Rating = TypeVar("Rating", float, Floats)


@dataclass(frozen=True)
class Scale:
    low: float = 1.0
    high: float = 5.0
    liked_from: float = 4.0

    @classmethod
    def choose(cls, bounds: str | None, liked_from: float | None, recorded: Self | None) -> Self:
        """The scale that an import asks for, which must agree with the recorded one."""
        base = recorded or cls()
        low, high = _parse(bounds) if bounds else (base.low, base.high)
        if liked_from is None:
            liked_from = recorded.liked_from if recorded else round(low + 0.75 * (high - low), 9)
        scale = cls(low, high, liked_from)
        if recorded and scale != recorded:
            raise BadInput(
                f"the first import recorded the scale {recorded}, liked from "
                f"{recorded.liked_from:g}; this one asks for {scale}, liked from {liked_from:g}"
            )
        scale.check(liked_from, "--liked-from")
        return scale

    def __str__(self) -> str:
        return f"{self.low:g}:{self.high:g}"

    def check(self, rating: float, place: str) -> None:
        if not self.low <= rating <= self.high:
            raise BadInput(f"{place}: {rating:g} is off the scale {self}")

    def to_unit(self, rating: Rating) -> Rating:
        return (rating - self.low) / (self.high - self.low)

    def from_unit(self, unit: Rating) -> Rating:
        return self.low + unit * (self.high - self.low)


def _parse(bounds: str) -> tuple[float, float]:
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        low = high = math.nan
    if not -1e6 <= low < high <= 1e6:
        raise BadInput(f"--scale {bounds}: give MIN:MAX with MIN below MAX, such as 1:5")
    return low, high
