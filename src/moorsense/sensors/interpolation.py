"""Keep one sensor's samples at its own rate, and interpolate them to the times of a log's rows."""

import numpy as np

from moorsense.arrays import Floats, Integers, Mask
from moorsense.compiling import compiled
from moorsense.records.flags import Flag
from moorsense.records.record import GAP_STEPS
from moorsense.sensors.description import Sensor
from moorsense.sensors.screening import Samples, Screen

_POINTS = 4
"""The samples in each interpolating polynomial, which makes it a cubic."""
_REACH = 1.05
"""Sampling intervals, forwards to the last sample that is waited for, and backwards to the last that will do."""
_HOLE_STEPS, _HOLE_TIME = 2.5, 1.0
"""Samples that are further apart than both, in intervals and in seconds, have a gap between them."""
_BRIDGED = int(Flag.BRIDGED)


@compiled
def _are_new(time: Floats, values: Floats, step: float, last: Floats) -> Mask:
    """Mark the rows that do not just repeat the sensor's last sample, whose time and values `last` holds."""
    is_new = np.zeros(len(time), np.bool_)
    for i in range(len(time)):
        elapsed = time[i] - last[0]
        is_same = True
        for k in range(values.shape[1]):
            is_same &= values[i, k] == last[1 + k]
        if not elapsed < (1.5 if is_same else 0.4) * step:
            is_new[i], last[0] = True, time[i]
            for k in range(values.shape[1]):
                last[1 + k] = values[i, k]
    return is_new


@compiled
def _interpolate(time: Floats, values: Floats, at: Floats, step: float) -> tuple[Floats, Integers]:
    """Evaluate a cubic through the nearest samples that have arrived, and flag where it bridges a missing one."""
    result, flags = np.full((len(at), values.shape[1]), np.nan), np.zeros(len(at), np.int64)
    hole = max(_HOLE_STEPS * step, _HOLE_TIME)
    for row in range(len(at)):
        before = int(np.searchsorted(time, at[row] + 1e-6 * step)) - 1
        if before < 0:
            continue
        first = last = before
        if last + 1 < len(time) and time[last + 1] <= at[row] + _REACH * step and time[last + 1] - time[last] < hole:
            last += 1
        elif at[row] - time[last] > (_REACH * step if step > 0.5 else min(_HOLE_TIME / 2, 2 * _REACH * step)):
            continue
        while first > 0 and last - first + 1 < _POINTS and time[first] - time[first - 1] < hole:
            first -= 1
        for column in range(values.shape[1]):
            result[row, column] = 0
        for j in range(first, last + 1):
            weight = 1.0
            for k in range(first, last + 1):
                weight *= 1 if k == j else (at[row] - time[k]) / (time[j] - time[k])
            for column in range(values.shape[1]):
                result[row, column] += weight * values[j, column]
        is_missing = time[last] - time[before] > GAP_STEPS * step or at[row] - time[last] > 0.3 * step
        flags[row] = _BRIDGED if is_missing else 0
    return result, flags


def wait_for(sensor: Sensor) -> float:
    """Return the time [s] after a row by when all that it needs of a sensor has been logged."""
    return sensor.latency + _REACH / sensor.rate


class SensorSeries:
    """One sensor's screened samples. `levers` and `bearing` are as for `Screen`.

    A compass or an accelerometer may read the same twice. In other sensors, a repeated reading is a missing sample.
    """

    def __init__(self, sensor: Sensor, levers: Floats, *, may_repeat: bool = False, bearing: int | None = None) -> None:
        self._step, self._latency, self._may_repeat = 1 / sensor.rate, sensor.latency, may_repeat
        self._screen = Screen(levers, step=self._step, bearing=bearing, must_move=not may_repeat)
        self._last = np.full(1 + len(levers), np.nan)
        self._samples, self._repeats = self._screen.push(np.empty(0), np.empty((0, len(levers)))), np.empty(0)

    def add(self, time: Floats, values: Floats) -> None:
        """Screen the next rows of the log, whose values (rows, channels) are NaN where the sensor has no sample."""
        is_whole = np.isfinite(values).all(axis=1)
        time, values = time[is_whole], values[is_whole]
        new = _are_new(time, values, self._step, self._last)
        if self._may_repeat:
            self._repeats = np.append(self._repeats, time[~new] - self._latency)
        self._samples = Samples.joined([self._samples, self._screen.push(time[new] - self._latency, values[new])])

    def at(self, time: Floats) -> Samples:
        """Interpolate to times [s]. Each row has the uncertainty and the flags of the sample before it."""
        samples, usable = self._samples, np.isfinite(self._samples.values).all(axis=1)
        values, flags = _interpolate(samples.time[usable], samples.values[usable], time, self._step)
        if len(self._repeats) and flags.any():
            heard = np.union1d(samples.time[usable], self._repeats)
            flags &= _interpolate(heard, np.empty((len(heard), 0)), time, self._step)[1]
        uncertainty, before = np.zeros_like(values), np.searchsorted(samples.time, time + 1e-6 * self._step) - 1
        rows = np.flatnonzero(before >= 0)
        rows = rows[time[rows] - samples.time[before[rows]] < max(_HOLE_STEPS * self._step, _HOLE_TIME)]
        uncertainty[rows] = samples.uncertainty[before[rows]]
        flags[rows] |= samples.flags[before[rows]]
        return Samples(time=time, values=values, uncertainty=uncertainty, flags=flags)

    def between(self, start: float, end: float) -> Samples:
        """Return the samples that were accepted after `start`, up to and with `end` [s]."""
        samples = self._samples[slice(*np.searchsorted(self._samples.time, [start, end], "right"))]
        return samples[np.isfinite(samples.values).all(axis=1)]

    def forget(self, time: float) -> None:
        """Drop the samples that nothing from this time [s] on needs."""
        oldest = time - _POINTS * max(_HOLE_STEPS * self._step, _HOLE_TIME) - 1
        self._samples, self._repeats = self._samples[self._samples.time > oldest], self._repeats[self._repeats > oldest]
