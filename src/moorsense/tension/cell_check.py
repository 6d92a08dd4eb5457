"""A load cell against an estimate of its line's tension: failures, steps and drift."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from moorsense.arrays import Floats, Integers, Mask
from moorsense.tension.load_cells import BLOCK, Fault, blocks_of, follows, own_faults

_LEAST = 0.015  # of the mean tension: a smaller step or drift is within any estimate's own errors
_SIGMAS = 5.0
_SIDE = 5  # levels either side of a step
_LEVEL_TIME, _MOST_FOR_A_SLOPE = 30.0, 400  # s in a level, and levels
_SHORTEST_DRIFT = 900.0  # s


@dataclass(frozen=True, kw_only=True)
class CellFinding:
    kind: str
    """dead, frozen, saturated, unresponsive, unlike, step or drift."""
    from_s: float
    to_s: float
    size_kN: float | None = None
    """Of a step or a drift in the cell less the estimate, or the level at which it saturates."""


def _failures(time: Floats, reading: Floats, faults: Integers) -> Iterator[CellFinding]:
    for fault in np.unique(faults[faults > 0]):
        at, is_rail = time[faults == fault], fault == Fault.SATURATED
        size = float(reading[faults == fault][0]) / 1e3 if is_rail else None
        for run in np.split(at, [] if is_rail else np.flatnonzero(np.diff(at) > 2 * BLOCK) + 1):
            yield CellFinding(kind=Fault(fault).label, from_s=float(run[0]), to_s=float(run[-1]), size_kN=size)


def _noise(levels: Floats, apart: int) -> float:
    """The standard deviation of a level, by the changes between those so far apart."""
    return float(stats.median_abs_deviation(levels[apart:] - levels[:-apart], scale="normal")) / 2**0.5


def _steps(levels: Floats, least: float) -> Iterator[tuple[int, float]]:
    """The first level after each step, and its size."""
    if len(levels) < 4 * _SIDE:
        return
    medians = np.median(np.lib.stride_tricks.sliding_window_view(levels, _SIDE), axis=1)
    jumps = medians[_SIDE:] - medians[:-_SIDE]
    jumps, limit = jumps - np.median(jumps), max(least, _SIGMAS * _noise(levels, _SIDE) * 2**0.5)
    while np.abs(jumps[peak := int(np.abs(jumps).argmax())]) > limit:
        near = np.arange(max(peak + _SIDE - 3, 1), min(peak + _SIDE + 4, len(levels)))
        sudden = (levels[near] - levels[near - 1]) * np.sign(jumps[peak])
        if sudden.max() > 0.4 * abs(jumps[peak]):
            yield int(near[sudden.argmax()]), float(jumps[peak])
        jumps[max(peak - _SIDE, 0) : peak + _SIDE + 1] = 0


def _changes(time: Floats, reading: Floats, estimate: Floats) -> Iterator[CellFinding]:
    rows = pd.DataFrame({"time": time, "miss": reading - estimate, "estimate": estimate})
    at, levels, loads = rows.groupby((time - time[0]) // _LEVEL_TIME).median().to_numpy(copy=True).T
    least = _LEAST * float(np.mean(np.abs(estimate)))
    # A mooring that is unlike its description misses by more as the load grows, which is no fault of the cell.
    if len(levels) > 2 * _SIDE and np.diff(loads).std():
        usual = np.abs(np.diff(levels)) <= np.quantile(np.abs(np.diff(levels)), 0.95)
        levels -= np.polyfit(np.diff(loads)[usual], np.diff(levels)[usual], 1)[0] * loads
    for first, size in sorted(_steps(levels, least)):
        when = float(at[first - 1 : first + 1].mean())
        yield CellFinding(kind="step", from_s=when, to_s=when, size_kN=size / 1e3)
        levels[first:] -= size
    if len(levels) > 4 * _SIDE and (span := time[-1] - time[0]) >= _SHORTEST_DRIFT:
        some = slice(None, None, len(at) // _MOST_FOR_A_SLOPE + 1)
        slope = stats.theilslopes(levels[some], at[some]).slope
        if abs(slope * span) > max(least, _SIGMAS * stats.median_abs_deviation(levels - slope * at, scale="normal")):
            yield CellFinding(kind="drift", from_s=float(time[0]), to_s=float(time[-1]), size_kN=slope * span / 1e3)


def check_cell(time: Floats, reading: Floats, estimates: Sequence[Floats]) -> tuple[list[CellFinding], Mask]:
    """The findings against the closest of the estimates, and the rows in which the cell has failed."""
    faults = own_faults(time, reading)
    estimate = min(estimates, key=lambda one: np.median(np.abs(np.diff(one - reading))))
    if estimate.std() <= 1e-4 * abs(estimate.mean()):  # nothing moves, so a still cell is right
        faults[faults == Fault.FROZEN] = Fault.NONE
    drivers = np.column_stack([np.interp(time + lag, time, one) for lag in (-1, 0, 1) for one in estimates])
    is_unlike = np.zeros(len(time), bool)
    for rows in blocks_of(time):
        rows = rows[faults[rows] == Fault.NONE]
        # In a calm, a sound cell shows little but its own noise.
        if len(rows) and not follows(time[rows], reading[rows], drivers[rows]):
            own, due = reading[rows].std(), estimate[rows].std()
            faults[rows] = Fault.UNRESPONSIVE * (own < 0.3 * due)
            is_unlike[rows] = own >= 0.3 * due and own > _LEAST / 2 * estimate[rows].mean()
    findings, is_sound = list(_failures(time, reading, faults)), faults == Fault.NONE
    if is_unlike.any():
        findings.append(CellFinding(kind="unlike", from_s=float(time[is_unlike][0]), to_s=float(time[is_unlike][-1])))
    if is_sound.any():
        findings += _changes(time[is_sound], reading[is_sound], estimate[is_sound])
    return sorted(findings, key=lambda finding: finding.from_s), ~is_sound
