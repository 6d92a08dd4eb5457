"""Check the health of a load cell: by its readings alone, and against an estimate of its line's tension.

Calibration, evaluation and assessment all judge load cells here. No standard gives limits for these checks. They are
this project's own, set wide so that an estimate's own errors raise no finding on a sound cell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
import scipy

from moorsense.arrays import Floats, Integers, Mask

COMPARISON_TIME = 120.0
"""[s] over which a load cell is compared with what should move it."""
_DEAD_SHARE, _DEAD_TIME = 0.03, 30.0
"""A dead cell stays under this share of its high readings for longer [s] than a line stays slack."""
_FROZEN_TIME, _FROZEN_RUNS = 10.0, 20
"""A frozen cell repeats a reading for this long [s], and this many times as long as it usually does."""
_SATURATION_RATIO = 5
"""A saturated cell has this many times as many readings at its top value as at any of the next lower ones."""
_EXPLAINED_SHARE = 0.25
"""The motion explains at least this share of a sound cell's variance."""
_BEYOND_ERRORS = 2.0
"""It can be held to that only where its standard deviation is this many times the error of the estimate."""
_SMALLEST_VARIATION = 0.003
"""A cell whose standard deviation exceeds this share of its mean is not just drifting."""
_SMALLEST_CHANGE, _CHANGE_SIGMAS = 0.015, 5.0
"""A step or a drift exceeds this share of the mean tension, and this many standard deviations of the residual."""
_MEDIAN_TIME, _MEDIANS_BESIDE_A_STEP = 30.0, 5
"""Steps are sought in medians of the residual over this time [s], with this many of them on each side."""
_SHORTEST_DRIFT = 900.0
"""[s] of readings that it takes to tell a drift from low-frequency motion."""
_SPIKE_SHARE, _SPIKE_SIGMAS = 0.1, 8.0
"""A spike exceeds this share of the mean tension, and this many times the usual residual."""
_APART, _HIGHER = 4.0, 0.1
"""The factor beyond which a cell cannot be of its line, and the share by which a rejected peak is reported."""
_FEWEST_READINGS, _FEWEST_SPARSE = 20, 4
LOAD_CELL_ERROR = 0.02
"""The share by which a sound load cell may read high or low. It is this project's assumption."""


class Fault(IntEnum):
    """What is wrong with one reading. A parted line looks like a dead cell."""

    NONE = 0
    DEAD = 1
    FROZEN = 2
    SATURATED = 3
    UNRESPONSIVE = 4
    """The cell does not follow the motion."""

    @property
    def label(self) -> str:
        """The word for the fault in tables and messages."""
        return self.name.lower()


@dataclass(frozen=True, kw_only=True)
class CellFinding:
    """A fault of a load cell.

    Attributes
    ----------
    kind : str
        dead, frozen, saturated, unresponsive, unlike, step or drift. `assess` adds spike, apart and peak set aside.
    from_s, to_s : float
        When the fault began and ended [s].
    size_kN : float or None
        The step or the drift of the reading less the estimate, or the tension at which the cell saturates [kN].
    """

    kind: str
    from_s: float
    to_s: float
    size_kN: float | None = None


@dataclass(frozen=True, kw_only=True)
class EstimateErrors:
    """The standard deviations [N] of the errors that the motion's sensors leave in an estimate of tension."""

    slow: float = 0.0
    waves: float = 0.0


_EXACT = EstimateErrors()


def _run_lengths(time: Floats, values: Floats | Mask) -> tuple[Floats, Floats]:
    """Return the length [s] of the run of equal values that each sample belongs to, and the length of each run."""
    run = np.append(0, np.cumsum(values[1:] != values[:-1]))
    steps = np.diff(time, append=time[-1])
    lengths = np.bincount(run, np.minimum(steps, 2 * np.median(steps))).astype(float)
    return lengths[run], lengths


def _is_saturated(tension: Floats) -> Mask:
    top = np.quantile(tension, 0.999, method="lower")  # a few spikes may lie above the top of the range
    values, counts = np.unique(tension[tension <= top], return_counts=True)
    is_top = tension == top
    visits = np.count_nonzero(is_top[1:] & ~is_top[:-1])
    return is_top & (len(values) > 5 and visits >= 2 and counts[-1] > _SATURATION_RATIO * counts[-6:-1].max())


def faults_in_readings(time: Floats, tension: Floats) -> Integers:
    """Return the `Fault` that each reading [N] shows without an estimate to compare it with. None may be NaN."""
    faults = np.zeros(len(time), np.int64)
    if len(time) > 2:
        unchanged_for, runs = _run_lengths(time, tension)
        usual = np.median(runs) if len(runs) > 4 else 0
        faults[unchanged_for > max(_FROZEN_TIME, _FROZEN_RUNS * usual)] = Fault.FROZEN
        faults[_is_saturated(tension)] = Fault.SATURATED
        is_low = tension <= _DEAD_SHARE * np.quantile(tension, 0.95)
        faults[is_low & (_run_lengths(time, is_low)[0] > _DEAD_TIME)] = Fault.DEAD
    return faults


def without_repeats(values: Floats) -> Floats:
    """Return readings with NaN for those that a logger only repeats, while it waits for a slower sensor's next."""
    known = np.flatnonzero(np.isfinite(values))
    changes = np.abs(np.diff(values[known]))
    holds = np.diff(np.flatnonzero(changes))
    # A reading that is rounded also repeats, but for any time, and then changes by one unit of its last digit.
    if len(holds) < 2 or (usual := np.median(holds)) < 2 or np.mean(np.abs(holds - usual) <= 1 + usual / 20) < 0.8:
        return values
    if np.median(changes[changes > 0]) < 2.5 * changes[changes > 0].min() and usual < 5:
        return values
    found = values.copy()
    found[known[np.append(True, changes == 0)]] = np.nan
    return found


def own_readings(time: Floats, values: Floats) -> Floats:
    """Return a sensor's own readings, with NaN for repeats and for those that are faulty by themselves."""
    values = without_repeats(values).copy()
    known = np.flatnonzero(np.isfinite(values))
    values[known[faults_in_readings(time[known], values[known]) > 0]] = np.nan
    return values


def comparison_windows(time: Floats) -> list[Integers]:
    """Split the rows into windows of `COMPARISON_TIME`."""
    number = (time - time[:1]) // COMPARISON_TIME
    return np.split(np.arange(len(time)), np.flatnonzero(np.diff(number)) + 1) if len(time) else []


def follows_motion(time: Floats, tension: Floats, regressors: Floats, noise: float = 0.0) -> bool:
    """Tell whether regressors (readings, any number) explain a window of readings better than a slow drift does.

    The variance [N2] of any `noise` is left out of that. Readings that are too few to tell are taken to follow.
    """
    freedom = len(time) - 3 - regressors.shape[1]
    if freedom < _FEWEST_READINGS:
        return True
    drift = np.vander((time - time.mean()) / COMPARISON_TIME, 3)
    after_drift, after_both, after_motion = (
        np.sum((tension - basis @ np.linalg.lstsq(basis, tension)[0]) ** 2)
        for basis in (drift, np.hstack([drift, regressors]), np.hstack([drift[:, 2:], regressors]))
    )
    if tension.std() > _SMALLEST_VARIATION * abs(tension.mean()) and after_motion < 0.1 * len(time) * tension.var():
        return True  # the motion is itself as slow as a drift
    return bool(
        after_both / freedom - 1.3 * noise < (1 - _EXPLAINED_SHARE) * max(after_drift / (len(time) - 3) - noise, 0)
    )


def _fault_findings(time: Floats, reading: Floats, faults: Integers) -> Iterator[CellFinding]:
    """Make a finding of each run of faulty readings. All saturated readings make one."""
    for fault in np.unique(faults[faults > 0]):
        at, is_saturated = time[faults == fault], fault == Fault.SATURATED
        size = float(reading[faults == fault][0]) / 1e3 if is_saturated else None
        for run in np.split(at, [] if is_saturated else np.flatnonzero(np.diff(at) > 2 * COMPARISON_TIME) + 1):
            yield CellFinding(kind=Fault(fault).label, from_s=float(run[0]), to_s=float(run[-1]), size_kN=size)


def _steps(residual: Floats, smallest: float) -> Iterator[tuple[int, float]]:
    """Find the steps in medians of the residual [N]. Yield the index of the first median after each, and its size."""
    side = _MEDIANS_BESIDE_A_STEP
    if len(residual) < 4 * side:
        return
    jumps = np.median(np.lib.stride_tricks.sliding_window_view(residual, side), axis=1)
    jumps = jumps[side:] - jumps[:-side]
    jumps -= np.median(jumps)
    scatter = scipy.stats.median_abs_deviation(residual[side:] - residual[:-side], scale="normal")
    while np.abs(jumps).max() > max(smallest, _CHANGE_SIGMAS * scatter):
        peak = int(np.abs(jumps).argmax())
        near = np.arange(max(peak + side - 3, 1), min(peak + side + 4, len(residual)))
        sudden = (residual[near] - residual[near - 1]) * np.sign(jumps[peak])
        if sudden.max() > 0.4 * abs(jumps[peak]):
            yield int(near[sudden.argmax()]), float(jumps[peak])
        jumps[max(peak - side, 0) : peak + side + 1] = 0


def _steps_and_drift(time: Floats, reading: Floats, estimate: Floats) -> Iterator[CellFinding]:
    """Find the steps of the reading less the estimate, and then its drift by the Theil-Sen slope."""
    rows = pd.DataFrame({"time": time, "residual": reading - estimate, "estimate": estimate})
    at, residual, load = rows.groupby((time - time[0]) // _MEDIAN_TIME).median().to_numpy(copy=True).T
    smallest, span = _SMALLEST_CHANGE * float(np.mean(np.abs(estimate))), time[-1] - time[0]
    # A mooring that is unlike its description leaves a residual that grows with the load. That is no fault of the cell.
    if len(residual) > 2 * _MEDIANS_BESIDE_A_STEP and np.diff(load).std():
        is_usual = np.abs(np.diff(residual)) <= np.quantile(np.abs(np.diff(residual)), 0.95)
        residual -= np.polyfit(np.diff(load)[is_usual], np.diff(residual)[is_usual], 1)[0] * load
    for first, size in sorted(_steps(residual, smallest)):
        when = float(at[first - 1 : first + 1].mean())
        yield CellFinding(kind="step", from_s=when, to_s=when, size_kN=size / 1e3)
        residual[first:] -= size
    if len(residual) > 4 * _MEDIANS_BESIDE_A_STEP and span >= _SHORTEST_DRIFT:
        thinned = slice(None, None, len(at) // 400 + 1)  # since the slope takes every pair of points
        slope = scipy.stats.theilslopes(residual[thinned], at[thinned]).slope
        scatter = scipy.stats.median_abs_deviation(residual - slope * at, scale="normal")
        if abs(slope * span) > max(smallest, _CHANGE_SIGMAS * scatter):
            yield CellFinding(kind="drift", from_s=float(time[0]), to_s=float(time[-1]), size_kN=slope * span / 1e3)


def check_load_cell(
    time: Floats, reading: Floats, estimates: Sequence[Floats], errors: EstimateErrors = _EXACT
) -> tuple[list[CellFinding], Mask]:
    """Check a load cell against the closest of several estimates of its line's tension.

    Parameters
    ----------
    time, reading : (rows,) arrays
        The times [s] and the cell's readings [N], without NaN.
    estimates : sequence of (rows,) arrays
        Estimates of the tension [N].
    errors : EstimateErrors, optional
        Theirs. A cell is not blamed for a difference that these could make.

    Returns
    -------
    findings : list of CellFinding
        In order of time.
    has_failed : (rows,) array of bool
        The rows in which the reading is no tension.
    """
    faults = faults_in_readings(time, reading)
    estimate = min(estimates, key=lambda one: np.median(np.abs(np.diff(one - reading))))
    if estimate.std() <= 1e-4 * abs(estimate.mean()):  # nothing moves, so a still cell is right
        faults[faults == Fault.FROZEN] = Fault.NONE
    regressors = np.column_stack([np.interp(time + lag, time, one) for lag in (-1, 0, 1) for one in estimates])
    is_unlike, by_errors = np.zeros(len(time), bool), _BEYOND_ERRORS * np.hypot(errors.slow, errors.waves)
    for rows in comparison_windows(time):
        rows = rows[faults[rows] == Fault.NONE]
        if len(rows) and not follows_motion(time[rows], reading[rows], regressors[rows]):
            if reading[rows].var() < 0.3**2 * (estimate[rows].var() - errors.waves**2):
                faults[rows] = Fault.UNRESPONSIVE
            elif reading[rows].std() > max(_SMALLEST_CHANGE / 2 * estimate[rows].mean(), by_errors):  # not calm
                noise = np.var(np.diff(reading[rows] - estimate[rows], 2)) / 6
                is_unlike[rows] = not follows_motion(time[rows], reading[rows], regressors[rows], noise)
    findings, is_sound = list(_fault_findings(time, reading, faults)), faults == Fault.NONE
    if is_unlike.any():
        findings.append(CellFinding(kind="unlike", from_s=float(time[is_unlike][0]), to_s=float(time[is_unlike][-1])))
    if is_sound.any():
        findings += _steps_and_drift(time[is_sound], reading[is_sound], estimate[is_sound])
    return sorted(findings, key=lambda finding: finding.from_s), ~is_sound


def _is_spike(reading: Floats, estimate: Floats) -> Mask:
    """Mark one or two readings that leave both their neighbours and the estimate. After slack, that may be a snap."""
    deviation = np.abs(reading - estimate - scipy.ndimage.median_filter(reading - estimate, 5, mode="mirror"))
    limit = max(_SPIKE_SHARE * abs(estimate.mean()), _SPIKE_SIGMAS * np.quantile(deviation, 0.9))
    return (deviation > limit) & (scipy.ndimage.minimum_filter1d(estimate, 101) > 0.3 * estimate.mean())


def _faults_beside(
    time: Floats, reading: Floats, estimate: Floats, errors: EstimateErrors, findings: list[CellFinding]
) -> Mask:
    """Mark the readings that have failed, or that are too unlike the estimate to correct it, and note why."""
    found, has_failed = check_load_cell(time, reading, [estimate], errors)
    findings += (own := [one for one in found if one.kind not in ("step", "drift")])  # those are for the tracker
    for one in (one for one in own if one.kind in ("unlike", "saturated")):
        has_failed |= (time >= one.from_s) & (time <= one.to_s)
    return has_failed


def sound_readings(
    time: Floats,
    raw: Floats,
    reading: Floats,
    estimate: Floats,
    errors: EstimateErrors,
    pretension: float,
    findings: list[CellFinding],
) -> Floats:
    """Pick a load cell's sound readings, in up to an hour of them.

    Parameters
    ----------
    time, raw, reading : (rows,) arrays
        The times [s], and the readings [N] before and after their known errors were taken out. NaN is no reading.
    estimate : (rows,) array
        The estimated tension [N], or NaN where the readings can only be judged by themselves.
    errors : EstimateErrors
        Those of the estimate.
    pretension : float
        That of the line [N].
    findings : list of CellFinding
        What is wrong with the cell is added to it.

    Returns
    -------
    (rows,) array
        The readings [N], or NaN where they are set aside.
    """
    is_sound, is_spike = np.zeros((2, len(time)), bool)
    known = np.flatnonzero(np.isfinite(raw))
    faults = faults_in_readings(time[known], raw[known])
    reading = reading.copy()
    reading[known[faults > 0]] = raw[known[faults > 0]]  # a cell that is dead or frozen stays so
    for has_estimate in (True, False):
        rows = np.flatnonzero(np.isfinite(reading) & (np.isfinite(estimate) == has_estimate))
        if len(rows) < (_FEWEST_SPARSE if has_estimate else _FEWEST_READINGS):
            continue
        at, own = time[rows], reading[rows]
        usual = estimate[rows] if has_estimate else scipy.ndimage.median_filter(own, 5)
        is_spike[rows] = _is_spike(own, usual)
        if has_estimate:
            is_sound[rows] = ~_faults_beside(at, np.where(is_spike[rows], usual, own), usual, errors, findings)
        else:
            findings += _fault_findings(at, own, faults := faults_in_readings(at, own))
            is_sound[rows] = faults == Fault.NONE
        level = np.median(usual) if has_estimate else pretension
        if is_sound[rows].any() and not 1 / _APART < (median := np.median(own[is_sound[rows]])) / level < _APART:
            findings.append(CellFinding(kind="apart", from_s=at[0], to_s=at[-1], size_kN=float(median - level) / 1e3))
            is_sound[rows] = False
    findings += [CellFinding(kind="spike", from_s=at, to_s=at) for at in time[is_spike].tolist()]
    is_sound &= ~is_spike
    set_aside = np.where(is_sound | is_spike, 0, np.nan_to_num(np.fmin(raw, reading)))
    if set_aside.max() > (1 + _HIGHER) * np.fmax.reduce(np.where(is_sound, reading, estimate), initial=0):
        when = float(time[set_aside.argmax()])
        findings.append(CellFinding(kind="peak set aside", from_s=when, to_s=when, size_kN=set_aside.max() / 1e3))
    return np.where(is_sound, reading, np.nan)
