"""The best few of many scores."""

from typing import Any

import numpy as np

from palate.arrays import Bools, Floats, Ints
from palate.kernels import finite_kernel

_LOWEST = np.float32(-1e30)
_LONGEST_COUNTED = 512
# Two lanes for each place wanted, in whole vector registers.
_LANE_STEP = 32
# Flags that are tested at once.
_WORD = 8


@finite_kernel
def _nth_best(values: Floats, n: int) -> Any:
    """The nth largest value. Short lists are counted, which vectorises as a partition does not."""
    if len(values) > _LONGEST_COUNTED:
        return np.partition(values, len(values) - n)[len(values) - n]
    nth, too_high = _LOWEST, -_LOWEST
    for value in values:
        if nth < value < too_high:
            reached = np.int32(0)
            for other in range(len(values)):
                reached += np.int32(values[other] >= value)
            if reached >= n:
                nth = value
            else:
                too_high = value
    return nth


@finite_kernel
def top_k(scores: Floats, allowed: Bools, size: int) -> Ints:
    """The `size` best allowed positions, in ascending order; a tie goes to the earlier."""
    # Lanes' maxima give a floor in one vectorised pass, and few scores reach it.
    maxima = np.full(_LANE_STEP * (1 + 2 * size // _LANE_STEP), _LOWEST, scores.dtype)
    for start in range(0, len(scores), len(maxima)):
        part, is_open = scores[start : start + len(maxima)], allowed[start : start + len(maxima)]
        for lane in range(len(part)):
            score = part[lane]
            maxima[lane] = max(maxima[lane], score if is_open[lane] else _LOWEST)
    floor = _nth_best(maxima, size)
    reaches = np.zeros(_WORD * (1 + len(scores) // _WORD), np.uint8)
    for at in range(len(scores)):
        reaches[at] = (scores[at] >= floor) & allowed[at]
    kept, held = np.empty(len(reaches), np.int32), 0
    for word, any_reaches in enumerate(reaches.view(np.uint64)):
        if any_reaches:
            for at in range(_WORD * word, _WORD * (word + 1)):
                kept[held] = at
                held += reaches[at]
    if held <= size:
        return kept[:held].copy()
    values = scores[kept[:held]]
    floor = _nth_best(values, size)
    ties, held = size - (values > floor).sum(), 0
    for slot in range(len(values)):
        if values[slot] > floor or (values[slot] == floor and ties > 0):
            ties -= values[slot] == floor
            kept[held] = kept[slot]
            held += 1
    return kept[:held].copy()
