"""Sum up each five minutes of motion and measurements, in a form that does not depend on the mooring's description."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Integers, Stack
from moorsense.checks.doubts import Doubt
from moorsense.estimation.motion import MotionEstimate, distinct_errors
from moorsense.estimation.observability import Part
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY
from moorsense.floater.description import Installation
from moorsense.records.flags import Flag
from moorsense.sensors.load_cells import own_readings
from moorsense.tension.measurements import Measurements
from moorsense.tension.tracking.statics import MooringStatics, readings_of

WINDOW = 300.0
"""[s] in a summary: two or three periods of the low-frequency motion."""
_BIN, _BINS, _NEEDED = 5.0, 60, 40
"""[s] over which samples are first averaged, the bins in a window, and how many of those it needs."""
_LOW_PASS = np.hanning(15)[1:-1]
"""The weights on successive bins that leave the low-frequency part."""
_UNSOUND = Flag.JUMP | Flag.DEGRADED | Flag.FROZEN | Flag.INCONSISTENT
_LONE_READING = 0.04
"""The error of a single reading as the mean of a window, as a share of it."""


@dataclass(frozen=True, kw_only=True)
class Summaries(Stack):
    """The means of each window. The sensors are those of `Measurements`, and NaN is not known."""

    time: Floats
    """[s] at which it starts."""
    pose: Floats
    """(windows, 6) [m, rad]"""
    spread: Floats
    tilt_spread: Floats
    """The standard deviations [m, rad] of the low-frequency position and tilt."""
    position_error: Floats
    level_error: Floats
    """The standard deviations [m] of the error in the mean position, and in the mean heave."""
    readings: Floats
    reading_errors: Floats
    """(windows, sensors): what each would read with the hull held at that pose, and the error from sparse sampling."""
    slopes: Floats
    slope_errors: Floats
    """(windows, sensors): its change for each metre of low-frequency motion, and the error of that as a share."""
    wind: Complexes
    current: Complexes
    """Speed times velocity [m2/s2], as x + i y."""

    @classmethod
    def none(cls, sensors: int) -> Self:
        """Make summaries of no windows."""
        widths = {"pose": 6} | dict.fromkeys(("readings", "reading_errors", "slopes", "slope_errors"), sensors)
        empty: dict[str, Any] = {f.name: np.empty((0, widths[f.name]) if f.name in widths else 0) for f in fields(cls)}
        return cls(**empty)


def against_tracking(doubt: Doubt) -> bool:
    """Tell whether a doubt leaves the motion useless for tracking. An odd mean load may be the mooring's own."""
    return doubt.code not in ("input-balance", "input-datum")


def _means(bins: Integers, values: Floats | Complexes, count: int) -> Floats:
    """Return the mean (count,) of the values in each bin, or NaN if it has none."""
    is_known = np.isfinite(values)
    bins, known = bins[is_known], values[is_known]
    sums = np.bincount(bins, known.real, count) + (1j * np.bincount(bins, known.imag, count) if known.imag.any() else 0)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.bincount(bins, minlength=count))


def _in_windows(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean (windows, ...) of binned values (bins, ...), and their deviations (windows, _BINS, ...) or 0."""
    values = values.reshape(-1, _BINS, *values.shape[1:])
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1)
    return mean, np.nan_to_num(values - mean[:, np.newaxis])


def _low_passed(values: Floats) -> Floats:
    """Return the low-frequency part of binned values (bins, columns), or NaN near any that are missing."""
    return np.asarray(
        scipy.ndimage.convolve1d(values, _LOW_PASS / _LOW_PASS.sum(), axis=0, mode="constant", cval=np.nan)
    )


def _of_sensors(
    binned: Floats, poses: Floats, wander: Floats, statics: MooringStatics
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the fields of `Summaries` for binned readings (bins, sensors) and poses, with position errors [m]."""
    mean_pose, slow = np.nan_to_num(_in_windows(poses)[0]), _low_passed(poses)
    modelled, is_whole = np.full(binned.shape, np.nan), np.isfinite(slow[:, 0])
    modelled[is_whole] = readings_of(statics.forces(slow[is_whole]))
    at_mean, stiffness = readings_of(statics.forces(mean_pose)), statics.slopes(mean_pose)
    filtered, counts = _low_passed(binned), np.isfinite(binned).reshape(-1, _BINS, binned.shape[1]).sum(axis=1)
    difference, errors = _in_windows(filtered - modelled)
    motion = _in_windows(np.where(np.isnan(filtered), np.nan, modelled))[1]
    square = (motion**2).sum(axis=1) + 1e-30
    excess = (errors * motion).sum(axis=1) / square
    left = ((errors - excess[:, np.newaxis] * motion) ** 2).sum(axis=1)
    diluted = _BINS * (stiffness * wander[:, np.newaxis]) ** 2 / square
    is_dense = np.isfinite(filtered - modelled).reshape(-1, _BINS, binned.shape[1]).sum(axis=1) >= _NEEDED
    sparse, deviations = _in_windows(binned)
    sampling = np.sqrt((deviations**2).sum(axis=1) + (_LONE_READING * sparse) ** 2) / counts.clip(min=1)
    return (
        np.where(is_dense, at_mean + difference, sparse),
        np.where(is_dense, 0, sampling),
        np.where(is_dense, (1 + excess) * stiffness, np.nan),
        np.where(is_dense, np.sqrt(left / square / 3 + (3 * diluted) ** 2), np.nan),
    )


def summaries_of(
    estimate: MotionEstimate, measured: Measurements, installation: Installation, start: float
) -> Summaries:
    """Sum up the windows from `start` [s] on in which the hull's mean pose is known. Both have the same rows."""
    lines = len(installation.mooring.lines)
    has_pose = estimate.observed(Part.MEAN)[:, [0, 1, 3, 4]].all(axis=1) & estimate.is_plausible()
    has_pose &= estimate.observed(Part.LOW_FREQUENCY)[:, :2].all(axis=1) & (estimate.flags & _UNSOUND == 0)
    if not has_pose.any():
        return Summaries.none(2 * lines)
    bins = ((estimate.time - start) // _BIN).astype(np.int64)
    windows, places = np.unique(bins // _BINS, return_inverse=True)
    bins, count = places * _BINS + bins % _BINS, len(windows) * _BINS

    def binned(values: Floats | Complexes) -> Floats:
        return _means(bins, np.where(has_pose, values, np.nan), count)

    poses = np.column_stack([binned(column) for column in estimate.hull_motion(installation).T])
    poses[:, 5] = np.angle(binned(np.exp(1j * estimate.motion[:, 5])))
    poses[np.isfinite(poses[:, 5]), 5] = np.unwrap(poses[np.isfinite(poses[:, 5]), 5])
    densities, kinds = distinct_errors(estimate.errors)
    wander = _in_windows(binned(np.sqrt(densities[:, :2].max(axis=1) @ (BANDWIDTH * (FREQUENCY < 0.02)))[kinds]))[0]
    readings = np.full((count, 2 * lines), np.nan)
    for sensor in measured.sensors:
        readings[:, sensor] = binned(own_readings(measured.time, measured.readings[:, sensor]))
    unknown = np.full((4, len(windows), 2 * lines), np.nan)
    of_sensors = (
        _of_sensors(readings, poses, wander, MooringStatics(installation.mooring)) if measured.sensors else unknown
    )
    variances = (_in_windows(_low_passed(poses))[1] ** 2).mean(axis=1)
    found = Summaries(
        time=start + WINDOW * windows,
        pose=_in_windows(poses)[0],
        spread=np.sqrt(variances[:, :2].sum(axis=1)),
        tilt_spread=np.sqrt(variances[:, 3:5].sum(axis=1)),
        position_error=np.hypot(wander, _in_windows(binned(estimate.position_uncertainty))[0]),
        level_error=_in_windows(binned(estimate.uncertainty[:, 2]))[0],
        **dict(zip(("readings", "reading_errors", "slopes", "slope_errors"), of_sensors, strict=True)),
        wind=_in_windows(binned(np.abs(measured.wind) * measured.wind))[0] + 0j,
        current=_in_windows(binned(np.abs(estimate.current_velocity) * estimate.current_velocity))[0] + 0j,
    )
    return found[np.isfinite(poses[:, 0]).reshape(-1, _BINS).sum(axis=1) >= _NEEDED]
