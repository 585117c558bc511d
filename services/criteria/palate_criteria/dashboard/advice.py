"""One piece of advice from an item's figures, or the reason that there is none."""

import re
from collections.abc import Sequence

import numpy as np

from palate.answers.criteria import Advice, CriterionGap, Standing, Verdict
from palate.arrays import Floats
from palate.scale import Scale
from palate_criteria.models.diagnosis import weakest

# Of advice where no criterion is weak. A lone shortfall is already some evidence.
_RISK, _RISK_WITH_ONE_SHORTFALL = 0.075, 0.25
# With fewer ratings, only a real shortfall counts, and finding none clears nobody.
_ENOUGH_TO_CLEAR = 20
_LONE_FALL = 2
_DECIMALS = 6


def advise(
    overall: Standing,
    criteria: Sequence[CriterionGap],
    ratings: Floats,
    expected: Floats,
    slopes: Floats,
    scale: Scale,
) -> Advice:
    """`ratings` (raters, criteria), `expected` and `slopes` have the same criteria, in order."""
    sliding = _sliding_criterion(criteria)
    at = _weak_criterion(criteria, ratings, expected) if sliding is None else sliding
    if at is None:
        return _without_advice(overall, criteria)
    own, name = criteria[at], _spoken(criteria[at])
    target, aim = own["expected"], ""
    if sliding is not None:
        finding = "it falls short of what your diners expect, and has dropped in the latest ratings"
    elif own["gap"] < 0:
        finding = "it falls furthest short of what your diners expect"
    else:
        lead = np.mean([_lead(other) for other in criteria if other is not own])
        target = min(own["expected"] + float(lead), scale.high)
        aim = ", to match how well you do elsewhere,"
        finding = "it is where you do least well against what your diners expect"
    gain = float(slopes[at]) * (target - own["predicted"])
    step = f"Raising it from {own['predicted']:.2f} to {target:.2f}{aim}"
    worth = f"about {gain:.2f}" if round(gain, 2) > 0 else "little"
    return Advice(
        verdict="improve",
        criterion=own["criterion"],
        target=round(target, 2),
        overall_gain=round(gain, 2),
        text=f"Work on {name}: {finding}. {step} would add {worth} to your overall rating.",
    )


def label_of(criterion: str) -> str:
    """`food_rating` reads as Food."""
    return re.sub(r" (rating|score)$", "", criterion.replace("_", " ")).capitalize()


def no_advice(text: str, too_few: bool = True) -> Advice:
    verdict: Verdict = "too_few_ratings" if too_few else "nothing_stands_out"
    return Advice(verdict=verdict, criterion=None, target=None, overall_gain=None, text=text)


def _sliding_criterion(criteria: Sequence[CriterionGap]) -> int | None:
    """One that has dropped far more than the rest, and is now as short as any, within margins."""
    falls = np.array([-(criterion["trend"] or 0) for criterion in criteria])
    at, worst = int(falls.argmax()), min(criteria, key=_lead)
    own, stands_alone = criteria[at], falls[at] > _LONE_FALL * np.delete(falls, at).max(initial=0)
    is_as_short = own["gap"] < 0 and _lead(own) - _lead(worst) <= own["margin"] + worst["margin"]
    return at if stands_alone and is_as_short else None


def _weak_criterion(
    criteria: Sequence[CriterionGap], ratings: Floats, expected: Floats
) -> int | None:
    """Only one that the figures, as they are shown, also put lowest and not above expectations."""
    if len(criteria) == 1:
        return 0 if criteria[0]["gap"] < 0 else None
    shortfalls = sum(criterion["gap"] < 0 for criterion in criteria)
    at = weakest(ratings, expected, _RISK_WITH_ONE_SHORTFALL if shortfalls == 1 else _RISK)
    if at is None or criteria[at]["gap"] > min(0, *(other["gap"] for other in criteria)):
        return None
    if not criteria[at]["gap"] and criteria[at]["ratings"] < _ENOUGH_TO_CLEAR:
        return None
    return at if _lead(criteria[at]) <= min(map(_lead, criteria)) else None


def _without_advice(overall: Standing, criteria: Sequence[CriterionGap]) -> Advice:
    short = [_spoken(criterion) for criterion in criteria if criterion["gap"] < 0]
    if short:
        named = "everything" if len(short) == len(criteria) else _listed(short)
        text = f"You fall short on {named}. No one thing is clearly weaker than the rest."
        if len(short) == 1:
            text = f"You fall short on {named}, but your other ratings may be no better."
        return no_advice(text, too_few=False)
    rivals = overall["peer_rating"]
    if rivals is not None and overall["predicted"] + overall["margin"] < rivals:
        text = "Your overall rating is below your rivals', but the detailed ratings do not say why."
        return no_advice(text, too_few=False)
    if max(criterion["ratings"] for criterion in criteria) < _ENOUGH_TO_CLEAR:
        return no_advice("There are too few ratings to say what you should improve.")
    return no_advice("Nothing stands out: nowhere do you clearly fall short.", too_few=False)


def _lead(criterion: CriterionGap) -> float:
    return round(criterion["predicted"] - criterion["expected"], _DECIMALS)


def _spoken(criterion: CriterionGap) -> str:
    return criterion["label"].lower()


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
