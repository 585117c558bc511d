"""Variety: fewer of the most popular items, the user's own kinds in proportion, and one branch.

Cards are picked greedily, as in maximal marginal relevance. What a card is worth only falls as
others are picked, so the values descend, and the start of a list does not depend on its length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel, inner_kernel, quick_log
from palate.ndcg import TOP
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import Signal
from palate_criteria.data.names import UNNAMED
from palate_criteria.data.places import NO_TAG
from palate_criteria.ranking.top_k import top_k

_PICKED = -1e30
# A chain's further branches are retrieved after other items.
_FURTHER_BRANCH = np.float32(1e-6)


class VarietyInputs(NamedTuple):
    """The parts of a model that variety needs, as kernels take them."""

    config: Sequence[RankerConfig]
    fame: Floats
    kinds: Ints
    tag_starts: Ints
    tagged: Ints
    chains: Ints
    chain_count: int


@finite_kernel
def picked_kinds(items: Ints, signals: Floats, kinds: Ints, tag_count: int) -> Floats:
    """For each tag code, the weight of the user's places of that kind, and at NO_TAG that of all.

    A place of two kinds gives each a half. Views and poor meals do not count.
    """
    picked = np.zeros(max(tag_count, 1), np.float32)
    for row, item in enumerate(items):
        if signals[row, Signal.REGRET] or int(signals[row, Signal.KIND]) == Kind.VIEW:
            continue
        count = 0
        for tag in kinds[item]:
            count += tag != NO_TAG
        for tag in kinds[item]:
            if tag != NO_TAG:
                picked[tag] += signals[row, Signal.WEIGHT] / count
        picked[NO_TAG] += signals[row, Signal.WEIGHT]
    return picked


@finite_kernel
def _cards_due(items: Ints, signals: Floats, inputs: VarietyInputs) -> Floats:
    """For each tag code, the cards in ten that would be in proportion to the user's places."""
    due = picked_kinds(items, signals, inputs.kinds, len(inputs.tag_starts) - 1)
    due *= np.float32(TOP / (due[NO_TAG] + 1))
    due[NO_TAG] = 0
    return due


@finite_kernel
def varied_odds(
    odds: Floats,
    allowed: Bools,
    items: Ints,
    signals: Floats,
    strength: float,
    inputs: VarietyInputs,
) -> Floats:
    """The odds for retrieval, moved roughly as `varied_scores` will move the scores."""
    config, fame, starts = inputs.config[0], inputs.fame, inputs.tag_starts
    varied = odds.copy()
    if strength:
        # A straight line up to what a head item loses, so that the loop vectorises.
        loss = config.fame_weight * np.log1p(config.fame_scale) + config.head_weight / 2
        slope = np.float32(np.expm1(strength * loss))
        for item in range(len(fame)):
            varied[item] /= np.float32(1) + slope * min(fame[item], np.float32(1))
        due = _cards_due(items, signals, inputs)
        for tag in top_k(due, due > 0, TOP):
            gain = config.own_kind_weight * due[tag] / (due[tag] + 1) + config.other_kind_weight / 2
            lift = np.exp(strength * gain)
            for item in inputs.tagged[starts[tag] : starts[tag + 1]]:
                varied[item] *= lift
    if inputs.chain_count > 1:
        _keep_one_branch(varied, allowed, inputs)
    return varied


@finite_kernel
def _keep_one_branch(odds: Floats, allowed: Bools, inputs: VarietyInputs) -> None:
    best = np.zeros(inputs.chain_count, odds.dtype)
    for item, chain in enumerate(inputs.chains):
        if chain != UNNAMED and allowed[item]:
            best[chain] = max(best[chain], odds[item])
    for item, chain in enumerate(inputs.chains):
        if odds[item] < best[chain]:
            odds[item] *= _FURTHER_BRANCH


@finite_kernel
def varied_scores(
    scores: Floats,
    candidates: Ints,
    ends: Ints,
    wanted: int,
    items: Ints,
    signals: Floats,
    strength: float,
    inputs: VarietyInputs,
) -> Floats:
    """Each candidate's value when it is picked. The tiers, which have these `ends`, go in turn.

    value = score − gap · [its chain was shown] + strength · (
        − fame weight · log(1 + scale · fame)
        − head weight · [it is in the head] · crowding(the head's cards shown)
        − other kind weight · [it is of none of the user's kinds] · crowding(such cards shown)
        + own kind weight · the best, of its kinds, of due / (due + 1 + that kind's cards shown))

    crowding(n) = min(n / crowded cards, 1), so a list that is already personal loses little.
    After `wanted` picks, the rest keep the values that they have then.
    """
    config, kinds, chains = inputs.config[0], inputs.kinds, inputs.chains
    due, shown = _cards_due(items, signals, inputs), np.ones(len(inputs.tag_starts), np.float32)
    alone, values = scores.astype(np.float64), np.empty(len(candidates))
    is_head, is_other, of_kind = np.zeros((3, len(candidates)))
    for at, item in enumerate(candidates):
        fame = inputs.fame[item] if item < len(inputs.fame) else 0.0
        alone[at] -= strength * config.fame_weight * quick_log(1 + config.fame_scale * fame)
        of_kind[at] = _unmet_share(item, kinds, due, shown)
        is_head[at], is_other[at] = fame >= 1, of_kind[at] == 0
    own_kinds, by_kind = np.flatnonzero(of_kind), strength * config.own_kind_weight
    picks, picked_values = np.empty(wanted, np.int64), np.empty(wanted)
    is_shown = np.zeros(inputs.chain_count, np.bool_)
    heads, others, count, start = 0.0, 0.0, 0, 0
    for end in ends:
        while start < end:
            by_head = strength * config.head_weight * min(heads / config.crowded_cards, 1)
            by_other = strength * config.other_kind_weight * min(others / config.crowded_cards, 1)
            for at in range(start, end):
                loss = by_head * is_head[at] + by_other * is_other[at]
                values[at] = alone[at] + by_kind * of_kind[at] - loss
            best = start + int(values[start:end].argmax())
            if count == wanted or alone[best] <= _PICKED:
                break
            picks[count], picked_values[count], alone[best] = best, values[best], _PICKED
            count, heads, others = count + 1, heads + is_head[best], others + is_other[best]
            item = candidates[best]
            if not is_other[best]:
                for slot in range(kinds.shape[1]):
                    shown[kinds[item, slot]] += 1
                for own in own_kinds:
                    of_kind[own] = _unmet_share(candidates[own], kinds, due, shown)
            if chains[item] != UNNAMED and not is_shown[chains[item]]:
                is_shown[chains[item]] = True
                for at, other in enumerate(candidates):
                    alone[at] -= config.chain_gap * (chains[other] == chains[item])
        start = end
    values[picks[:count]] = picked_values[:count]
    return values


@inner_kernel
def _unmet_share(item: int, kinds: Ints, due: Floats, shown: Floats) -> float:
    best = 0.0
    for slot in range(kinds.shape[1]):
        tag = kinds[item, slot]
        best = max(best, due[tag] / (due[tag] + shown[tag]))
    return best
