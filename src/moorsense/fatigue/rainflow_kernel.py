"""The four-point rainflow rule, compiled."""

import numpy as np
from numba import njit

from moorsense.arrays import Floats


@njit(cache=True, nogil=True)
def close_cycles(values: Floats) -> tuple[Floats, Floats]:
    """The two ends (cycles, 2) of each cycle that closes, and the turning points that are left. NaN is skipped."""
    ends, closed = np.empty((len(values) // 2, 2)), 0
    turns, held = np.empty(len(values)), 0
    for value in values:
        if np.isnan(value) or (held and value == turns[held - 1]):
            continue
        if held >= 2 and (value > turns[held - 1]) == (turns[held - 1] > turns[held - 2]):
            held -= 1  # the last one was no turn
        while held >= 3:
            before, start, end = turns[held - 3], turns[held - 2], turns[held - 1]
            if min(start, end) < min(before, value) or max(start, end) > max(before, value):
                break
            ends[closed, 0], ends[closed, 1] = start, end
            closed, held = closed + 1, held - 2
        turns[held] = value
        held += 1
    return ends[:closed].copy(), turns[:held].copy()
