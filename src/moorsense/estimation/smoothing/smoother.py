"""Smooth one motion from the readings of all its sources, with the model that was identified last."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from moorsense.arrays import Floats, Stack
from moorsense.estimation.smoothing import kernel
from moorsense.estimation.smoothing.identification import ErrorModel, error_density, motion_density
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY, Resampling, neighbours, own_samples
from moorsense.estimation.smoothing.state_space import state_space

_WARM_UP = 300.0
"""[s] of earlier readings on which the filter of a new model settles: two periods of the low-frequency motion."""
COARSE = 0.15**2
"""[m2] of wander above which a position is coarse. Its mean then needs the whole window, and tilt may be of help."""
_MISFIT = 1.6
"""The factor on the variance that a short look-ahead adds to a coarse position. The filter's own figure takes its model
for the truth, though that was fitted to a few slow cycles. It was set on simulated runs in varied weather."""
_SLOW = 1.0 * (FREQUENCY < 0.01)


@dataclass(frozen=True, kw_only=True)
class SourceSeries(Stack):
    """One source's readings: their `time` [s] and their `values`, none of them missing."""

    time: Floats
    values: Floats

    @classmethod
    def of(cls, time: Floats, values: Floats) -> Self:
        """Make a series of the values that are not NaN."""
        is_known = np.isfinite(values)
        return cls(time=time[is_known], values=values[is_known])

    def between(self, start: float, end: float) -> Self:
        """Return the readings after `start`, up to and with `end` [s]."""
        return self[slice(*np.searchsorted(self.time, [start, end], "right"))]


class Smoother:
    """The fixed-lag Kalman smoother of one motion, for the rows from `start` [s] until its model is next identified.

    `errors` and `window` have an entry for each source, that of the displacement first. `lag` [s] is the longest time
    from a row to the last reading that it uses. `previous` is the smoother whose rows this one's carry on from.
    """

    def __init__(
        self,
        errors: Sequence[ErrorModel],
        window: Sequence[SourceSeries],
        *,
        lever: float,
        start: float,
        lag: float,
        previous: "Smoother | None",
    ) -> None:
        self.errors, self.density = errors, motion_density(errors, lever)
        is_coarse = bool(errors[0].source.has_mean and errors[0].wander * lever**2 > COARSE)
        self._model = model = state_space(errors, self.density, lever=lever, is_coarse=is_coarse)
        self._has_mean = model.readings[:, model.mean]
        known = [one.values for one, has_mean in zip(window, self._has_mean, strict=True) if has_mean and len(one)]
        self._level = float(known[0].mean()) if known else 0.0
        self._taken_until, self._progress = (
            start - (math.inf if is_coarse else _WARM_UP),
            np.zeros(1, kernel.PROGRESS),
        )
        self._progress["times"] = -math.inf
        self._last: Floats = (
            previous._last + np.array([0, previous._level - self._level, 0, 0]) if previous else np.full(4, np.nan)
        )
        rows, states = sum(math.ceil(2.5 * (lag + 1) / one.source.step) + 8 for one in errors), len(model.decay)
        self._past = kernel.Past(
            time=np.zeros(rows),
            source=np.zeros(rows, np.int64),
            transition=np.zeros((rows, states, 2)),
            state=np.zeros((rows, states)),
            covariance=np.zeros((rows, states, states)),
            gain=np.empty((rows, states)),
            innovation=np.empty(rows),
            burst=np.zeros(rows),
            is_step=np.zeros(rows, np.bool_),
        )
        self._unforeseen = self._lack_of_hindsight(start, window) if is_coarse else 0.0

    def _lack_of_hindsight(self, start: float, window: Sequence[SourceSeries]) -> float:
        """Return the variance that a short look-ahead leaves in the slow motion, beyond what all the future would."""
        last, self._last = self._last, np.full(4, np.nan)
        self.at(np.array([start]), np.array([start - 1e-3]), window)
        self._last, output, done = last, self._model.outputs[0], self._progress["count"][0]
        variance = (
            output @ self._past.covariance[(done - 1) % len(self._past.time)] @ output
            if done
            else self.errors[0].wander
        )
        return _MISFIT * max(float(variance - error_density(self.errors, self.density) @ BANDWIDTH), 0.0)

    def at(self, time: Floats, horizons: Floats, series: Sequence[SourceSeries]) -> tuple[Floats, Floats]:
        """Estimate the motion at the next times [s], each from the readings up to its horizon [s].

        Also return the variance of the first source's noise there, over the usual.
        """
        unsure = [one.source.step for one in self.errors if one.spectrum.resampling is Resampling.INTERPOLATED]
        horizons, parts = horizons - 2.5 * max(unsure, default=0), []
        for one, readings, has_mean in zip(self.errors, series, self._has_mean, strict=True):
            first, end = np.searchsorted(readings.time, [self._taken_until, horizons[-1]])
            near = readings[max(first - 2 * neighbours(one.source.step) - 3, 0) : end + 3]
            new = near[own_samples(near.time, near.values, one.source.step, one.spectrum.resampling)]
            new = new.between(self._taken_until, horizons[-1])
            parts.append(SourceSeries(time=new.time, values=new.values - has_mean * self._level))
        new, sources = SourceSeries.joined(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
        order, self._taken_until = np.argsort(new.time, kind="stable"), horizons[-1]
        taken = new.time[order], new.values[order], sources[order]
        motion, bursts = kernel.smooth(self._model, self._past, self._progress, taken, time, horizons, self._last)
        return motion + self._level, bursts

    def error_density(self, burst: float) -> Floats:
        """Return the density of the error that is left, while the first source's noise is this many times the usual."""
        return error_density(self.errors, self.density, burst) + self._unforeseen * _SLOW / (_SLOW @ BANDWIDTH)
