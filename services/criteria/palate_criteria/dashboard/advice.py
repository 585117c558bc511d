"""One piece of advice from an item's figures, or the reason that there is none."""

import math
import re
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from palate.answers.criteria import Advice, CriterionGap, Standing, Verdict
from palate.arrays import Floats
from palate.scale import Scale
from palate_criteria.dashboard.diagnosis import RECENT_SHARE, weakest

# Of advice where no criterion is weak. A lone shortfall is already some evidence.
_RISK, _RISK_WITH_ONE_SHORTFALL = 0.075, 0.25
# With fewer ratings, only a real shortfall counts, and finding none clears nobody.
_ENOUGH_TO_CLEAR = 20
# Gains nearer than this ratio are within their noise, and would only make the advice waver.
_CLEARLY_MORE = 1.5
# A share of the scale. Without a real shortfall or fall, a smaller gain is not worth advising.
_LEAST_GAIN = 0.0075
_DECIMALS = 6


class _Remedy(NamedTuple):
    """Raising the criterion `own` to `target`, which adds about `gain` to the overall rating."""

    own: CriterionGap
    target: float
    gain: float


def advise(
    overall: Standing,
    criteria: Sequence[CriterionGap],
    ratings: Floats,
    expected: Floats,
    slopes: Floats,
    scale: Scale,
) -> Advice:
    """Advice on what to improve. `ratings`' columns, `expected` and `slopes` follow `criteria`."""
    falls = _falls_in_words(overall, criteria)
    if not criteria:
        return no_advice(f"{falls}Too few ratings score food, service or the like to say more.")
    candidates = _fallen_criteria(criteria) or _weak_criteria(criteria, ratings, expected)
    tried = (_remedy(overall, criteria, criteria[at], slopes[at], scale) for at in candidates)
    remedies = [remedy for remedy in tried if _is_worth_advising(remedy, scale)]
    if not remedies:
        verdict, text = _without_advice(overall, criteria)
        return no_advice(falls + text, verdict)
    deepest, richest = remedies[0], max(remedies, key=lambda remedy: remedy.gain)
    own, target, gain = richest if richest.gain > _CLEARLY_MORE * deepest.gain else deepest
    finding = _finding(own, deepest.own)
    aim = "" if own["gap"] < 0 or _fall(own) else ", to beat expectations as you do elsewhere,"
    step = f"Raising it from {own['predicted']:.2f} to {target:.2f}{aim}"
    # Rounding up must not pass the top of the scale either.
    room = math.floor(round(100 * (scale.high - overall["predicted"]), _DECIMALS)) / 100
    shown = min(round(gain, 2), room)
    worth = f"about {shown:.2f}" if shown > 0 else "little"
    advice = f"Work on {_spoken(own)}: {finding}. {step} would add {worth} to your overall rating."
    return Advice(
        verdict="improve",
        criterion=own["criterion"],
        target=round(target, 2),
        overall_gain=shown,
        text=falls + advice,
    )


def label_of(criterion: str) -> str:
    """A criterion's name for display: `food_rating` reads as Food."""
    return re.sub(r" (rating|score)$", "", criterion.replace("_", " ")).capitalize()


def no_advice(text: str, verdict: Verdict = "too_few_ratings") -> Advice:
    return Advice(verdict=verdict, criterion=None, target=None, overall_gain=None, text=text)


def _remedy(
    overall: Standing,
    criteria: Sequence[CriterionGap],
    own: CriterionGap,
    slope: float,
    scale: Scale,
) -> _Remedy:
    """The target and its gain, from the figures as they are shown.

    gain = rise × min(slope, the overall rating's room to the top / the criterion's room)

    A slope is an average over all items, and overstates what is left to gain near the top.
    """
    if own["gap"] < 0:
        target = own["expected"]
    elif _fall(own):
        target = own["predicted"] + RECENT_SHARE * _fall(own)  # about where it was
    else:
        target = own["expected"] + mean(_lead(other) for other in criteria if other is not own)
    target = min(target, scale.high)
    rise, room = target - own["predicted"], scale.high - own["predicted"]
    if rise <= 0:
        return _Remedy(own, target, 0.0)
    return _Remedy(
        own, target, rise * min(float(slope), (scale.high - overall["predicted"]) / room)
    )


def _is_worth_advising(remedy: _Remedy, scale: Scale) -> bool:
    own = remedy.own
    if own["gap"] < 0 or _fall(own):
        return not _has_recovered(own)
    return remedy.gain >= _LEAST_GAIN * (scale.high - scale.low) and not _has_recovered(own)


def _has_recovered(own: CriterionGap) -> bool:
    """Whether the latest ratings have really risen, and now meet expectations."""
    rise = own["trend"] or 0
    return rise > 0 and own["predicted"] + (1 - RECENT_SHARE) * rise >= own["expected"]


def _fallen_criteria(criteria: Sequence[CriterionGap]) -> list[int]:
    """Indices of criteria that really fell, furthest first, unless a shortfall is much deeper.

    A fall counts as a shortfall of its own size, since the mean has yet to show most of it.
    """
    worst = min(criteria, key=_lead)

    def is_as_deep(own: CriterionGap) -> bool:
        depth = max(_fall(own), -_lead(own))
        return depth + own["margin"] + worst["margin"] >= -_lead(worst)

    fallen = [at for at, own in enumerate(criteria) if _fall(own) and is_as_deep(own)]
    return sorted(fallen, key=lambda at: -_fall(criteria[at]))


def _weak_criteria(
    criteria: Sequence[CriterionGap], ratings: Floats, expected: Floats
) -> list[int]:
    """Indices of the weakest criterion, if any, and of real shortfalls within a margin of it."""
    lowest = _weak_criterion(criteria, ratings, expected)
    if lowest is None:
        return []
    worst = criteria[lowest]

    def is_alike(own: CriterionGap) -> bool:
        return own["gap"] < 0 and _lead(own) - _lead(worst) <= max(own["margin"], worst["margin"])

    return [lowest, *(at for at, own in enumerate(criteria) if at != lowest and is_alike(own))]


def _weak_criterion(
    criteria: Sequence[CriterionGap], ratings: Floats, expected: Floats
) -> int | None:
    """The weakest criterion's index, if the shown figures also put it lowest, with no surplus."""
    if len(criteria) == 1:
        return 0 if criteria[0]["gap"] < 0 else None
    shortfalls = sum(criterion["gap"] < 0 for criterion in criteria)
    at = weakest(ratings, expected, _RISK_WITH_ONE_SHORTFALL if shortfalls == 1 else _RISK)
    if at is None or criteria[at]["gap"] > min(0, *(other["gap"] for other in criteria)):
        return None
    if not criteria[at]["gap"] and criteria[at]["ratings"] < _ENOUGH_TO_CLEAR:
        return None
    return at if _lead(criteria[at]) <= min(map(_lead, criteria)) else None


def _falls_in_words(overall: Standing, criteria: Sequence[CriterionGap]) -> str:
    """The sentence that opens the advice where a rating has really dropped, with its space."""
    standings = [("overall", overall), *((_spoken(own), own) for own in criteria)]
    falls = [f"{name} by {_fall(own):.2f}" for name, own in standings if _fall(own)]
    return f"Your latest ratings have fallen: {_listed(falls)}. " if falls else ""


def _finding(own: CriterionGap, deepest: CriterionGap) -> str:
    """The clause that says why `own` is advised. `deepest` fell the most, or is the weakest."""
    if _fall(own) and own is deepest:
        return "it has dropped, and winning it back comes first"
    if _fall(own):
        return f"winning it back is worth more than winning back {_spoken(deepest)}"
    if own is not deepest:
        return f"it is about as far below expectations as {_spoken(deepest)}, and is worth more"
    if own["gap"] < 0:
        return "it falls furthest short of what your diners expect"
    return "it is where you do least well against what your diners expect"


def _without_advice(overall: Standing, criteria: Sequence[CriterionGap]) -> tuple[Verdict, str]:
    behind = [own for own in criteria if own["gap"] < 0]
    recovered = [_spoken(own) for own in behind if _has_recovered(own)]
    short = [_spoken(own) for own in behind if not _has_recovered(own)]
    rivals = overall["peer_rating"]
    if recovered:
        text = f"Your latest ratings for {_listed(recovered)} have risen to what diners expect."
        text += f" You still fall short on {_listed(short)}." if short else " Keep that up."
    elif len(short) == 1:
        text = f"You fall short on {short[0]}, but your other ratings may be no better."
    elif short:
        named = "everything" if len(short) == len(criteria) else _listed(short)
        text = f"You fall short on {named}. No one thing is clearly weaker than the rest."
    elif any(map(_fall, [overall, *criteria])):
        text = "The detailed ratings do not say why."
    elif rivals is not None and overall["predicted"] + overall["margin"] < rivals:
        text = "Your overall rating is below your rivals', but the detailed ratings do not say why."
    elif max(criterion["ratings"] for criterion in criteria) < _ENOUGH_TO_CLEAR:
        return "too_few_ratings", "There are too few ratings to say what you should improve."
    else:
        text = "Nothing stands out: nowhere do you clearly fall short."
    return "nothing_stands_out", text


def _fall(standing: Standing) -> float:
    """How far the latest ratings have really dropped, or 0."""
    return max(0.0, -(standing["trend"] or 0))


def _lead(criterion: CriterionGap) -> float:
    return round(criterion["predicted"] - criterion["expected"], _DECIMALS)


def _spoken(criterion: CriterionGap) -> str:
    return criterion["label"].lower()


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
