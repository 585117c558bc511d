"""Features from feedback on the candidate itself: everyone's ratings, and the user's own rows."""

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.ranking.causes import Cause
from palate_criteria.ranking.features.columns import Column, FeatureGroup, FeatureInputs


@finite_kernel
def _fill_ratings(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    liked_shares, shortfalls = out
    for at, item in enumerate(candidates):
        liked_shares[at] = quick_log(inputs.liked_shares[item])
        shortfalls[at] = inputs.shortfalls[item]


@finite_kernel
def _as_usually_liked(out: Floats, candidates: Ints, inputs: FeatureInputs) -> None:
    out[0] = quick_log(inputs.usual_liked_share)


# Neither is learned, so that better ratings only ever help. The first counts through Pr(likes it).
RATINGS = FeatureGroup(
    (
        Column("liked_share", is_learned=False),  # log of the share of its ratings that are likes
        Column("shortfall", weight=-RankerConfig.shortfall_weight, is_learned=False),
    ),
    _fill_ratings,
    {Cause.LIKING: _as_usually_liked},
)


@finite_kernel
def _fill_intent(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    """Flag what the user clicked, saved or rated poorly. Views would make a feedback loop."""
    clicked, saved, regrets = out
    for row, item in enumerate(items):
        kind, regret = int(signals[row, Signal.KIND]), signals[row, Signal.REGRET]
        for at in range(len(candidates) if regret or Kind.CLICK <= kind <= Kind.SAVE else 0):
            if candidates[at] == item:
                clicked[at], saved[at], regrets[at] = kind == Kind.CLICK, kind == Kind.SAVE, regret


# A click also lifts the item's neighbours, so the item itself must start by gaining more.
INTENT = FeatureGroup(
    (
        Column("clicked", sign=1, weight=2, cause=Cause.INTENT),
        Column("saved", sign=1, weight=2.5, cause=Cause.INTENT),
        Column("regret", weight=-10, is_learned=False),
    ),
    _fill_intent,
)
