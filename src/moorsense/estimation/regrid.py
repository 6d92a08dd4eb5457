"""Interpolate samples at any times onto an even grid."""

import math

import numpy as np

from moorsense.arrays import Floats

_CLOSEST = 0.4
"""Of the usual step. Nearer samples are dropped, since they would turn their noise into steep slopes."""


def lagrange(time: Floats, values: Floats, at: Floats, points: int) -> Floats:
    """Evaluate the polynomial through so many samples (rows, channels) around each of the times `at` [s].

    Near the ends it takes fewer, down to four, since a long polynomial swings wildly off its centre.
    """
    after = np.searchsorted(time, at, side="right")
    if points > 4 and (is_near_end := np.minimum(after, len(time) - after) < points // 2).any():
        result = np.empty((len(at), values.shape[1]))
        for rows, fewer in ((is_near_end, points - 2), (~is_near_end, points)):
            result[rows] = lagrange(time, values, at[rows], fewer)
        return result
    points = min(points, len(time))
    first = (after - points // 2).clip(0, len(time) - points)
    knots, result = [time[first + j] for j in range(points)], np.zeros((len(at), values.shape[1]))
    for j in range(points):
        weight = np.ones(len(at))
        for k in range(points):
            if k != j:
                weight *= (at - knots[k]) / (knots[j] - knots[k])
        result += weight[:, np.newaxis] * values[first + j]
    return result


class Regridder:
    """Interpolates one continuous run, chunk by chunk, at 0, `new_step`, ... from its first sample.

    Samples that already lie on the grid pass unchanged. `points` is the number in each interpolating polynomial.
    """

    def __init__(self, *, step: float, new_step: float, channels: int, points: int | None = None) -> None:
        self._step, self._new_step = step, new_step
        self._points = points or (4 if step < 0.51 else 6)
        self._time: Floats = np.empty(0)
        self._values: Floats = np.empty((0, channels))
        self._end = 0.0
        self._done = 0
        self.delay = self._points // 2 * step
        """The delay [s] once the run has its first few samples."""
        self.start_delay = (self._points - 1) * step
        """The delay [s] of the very first samples, whose neighbours all lie ahead."""

    def push(self, time: Floats, values: Floats) -> Floats:
        """Take samples (rows, channels) at seconds from the start; return the grid's next rows."""
        self._end = time[-1] if len(time) else self._end
        time, values = np.append(self._time, time), np.vstack([self._values, values])
        if (np.diff(time) < _CLOSEST * self._step).any():
            kept = [0]
            for i in range(1, len(time)):
                if time[i] - time[kept[-1]] >= _CLOSEST * self._step:
                    kept.append(i)
            time, values = time[kept], values[kept]
        self._time, self._values = time, values
        if len(time) < max(self._points // 2 + 1, 4):
            return values[:0]
        horizon = time[-(self._points // 2)]
        grid = np.arange(self._done, math.ceil(horizon / self._new_step) + 1) * self._new_step
        result = self._interpolate(grid[grid < horizon])
        self._time, self._values = time[-self._points :], values[-self._points :]
        return result

    def finish(self) -> Floats:
        """Return the rest of the grid, up to its first point at or after the last sample."""
        grid = np.arange(self._done, math.ceil(self._end / self._new_step - 1e-4) + 1) * self._new_step
        return self._interpolate(np.minimum(grid, self._time[-1] + self._step))

    def _interpolate(self, at: Floats) -> Floats:
        """Interpolate at the grid's next times [s]."""
        self._done += len(at)
        return lagrange(self._time, self._values, at, self._points)
