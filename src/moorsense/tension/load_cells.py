"""The stretches in which a load cell's readings cannot be tension."""

from enum import IntEnum

import numpy as np

from moorsense.arrays import Floats, Integers, Mask

BLOCK = 120.0
"""[s] over which a cell is compared with what should move it."""
_DEAD_SHARE, _DEAD_TIME = 0.03, 30.0  # of its high readings, for longer than a line stays slack
_FROZEN_TIME, _FROZEN_RUNS = 10.0, 20  # s, and times as long as it usually repeats a reading
_RAIL = 5  # times as many readings as at any of the next lower values
_EXPLAINED = 0.25  # of a sound cell's variance, at least, by the motion
_LIVELY = 0.003  # of its mean: a cell that varies more is not just drifting


class Fault(IntEnum):
    NONE = 0
    DEAD = 1
    """It reads next to nothing. A parted line looks the same."""
    FROZEN = 2
    SATURATED = 3
    UNRESPONSIVE = 4
    """It does not follow the motion."""

    @property
    def label(self) -> str:
        return self.name.lower()


def _run_lengths(time: Floats, values: Floats | Mask) -> tuple[Floats, Floats]:
    """[s] of the run of equal values that each sample belongs to, and of each run."""
    run = np.append(0, np.cumsum(values[1:] != values[:-1]))
    steps = np.diff(time, append=time[-1])
    lengths = np.bincount(run, np.minimum(steps, 2 * np.median(steps))).astype(float)
    return lengths[run], lengths


def _at_the_rail(tension: Floats) -> Mask:
    top = np.quantile(tension, 0.999, method="lower")  # a few spikes may lie above the rail
    levels, counts = np.unique(tension[tension <= top], return_counts=True)
    is_rail = tension == top
    visits = np.count_nonzero(is_rail[1:] & ~is_rail[:-1])
    return is_rail & (len(levels) > 5 and visits >= 2 and counts[-1] > _RAIL * counts[-6:-1].max())


def own_faults(time: Floats, tension: Floats) -> Integers:
    """A `Fault` for each of a cell's readings, none of which is NaN, as far as they show it by themselves."""
    faults = np.zeros(len(time), np.int64)
    if len(time) > 2:
        stood, runs = _run_lengths(time, tension)
        usual = np.median(runs) if len(runs) > 4 else 0
        faults[stood > max(_FROZEN_TIME, _FROZEN_RUNS * usual)] = Fault.FROZEN
        faults[_at_the_rail(tension)] = Fault.SATURATED
        is_low = tension <= _DEAD_SHARE * np.quantile(tension, 0.95)
        faults[is_low & (_run_lengths(time, is_low)[0] > _DEAD_TIME)] = Fault.DEAD
    return faults


def blocks_of(time: Floats) -> list[Integers]:
    number = (time - time[:1]) // BLOCK
    return np.split(np.arange(len(time)), np.flatnonzero(np.diff(number)) + 1) if len(time) else []


def follows(time: Floats, tension: Floats, drivers: Floats) -> bool:
    """Whether a block of readings goes with drivers (readings, any number), beyond a slow drift. Too few always do."""
    if (freedom := len(time) - 3 - drivers.shape[1]) < 20:
        return True
    slow = np.vander((time - time.mean()) / BLOCK, 3)
    drifting, both, driven = (
        np.sum((tension - basis @ np.linalg.lstsq(basis, tension)[0]) ** 2)
        for basis in (slow, np.hstack([slow, drivers]), np.hstack([slow[:, 2:], drivers]))
    )
    is_slow = tension.std() > _LIVELY * abs(tension.mean()) and driven < 0.1 * len(time) * tension.var()
    return bool(is_slow or both / freedom < (1 - _EXPLAINED) * drifting / (len(time) - 3))
