"""Identify how a sensor averages and delays what it measures, by comparing it with the model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from moorsense.arrays import Floats

_AVERAGES = np.array([1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 60, 120, 300, 600])
_LAGS = np.array([0.7, 1.3, 2, 3, 4, 5, 6, 8, 10])
"""[s] of the running means and of the delays that are tried, at full scale."""
_AVERAGED, _DELAYED = 0.95, 0.6
"""The most of the misfit that an average and a delay may leave, if they are to be believed. Our own choices."""
_LEAST_LOSS, _SIGNIFICANT = 0.015, 40.0
"""The least share of the waves that an average takes away, and the fall in chi-square that shows one in any noise."""
_FAINT = 0.3
"""The share of the variance of the model's changes, under which a cell is taken to average in any case."""
_MODEL_GAIN = 0.05
"""The error in the model's gain that a short average may leave. A longer one may leave a quarter of its loss more."""
MEDIAN_SQUARE = 0.455
"""The median of the square of a standard normal variable."""
_PHASE = 3.0
"""The lag that is fitted for each candidate, in fifths of a second."""
_MOST_READINGS, _FEWEST_READINGS = 1500, 12


class RunningMeans:
    """The means of a series over any windows of time."""

    def __init__(self, time: Floats, values: Floats) -> None:
        self._time, self._values = time, values
        self._sums = np.append(0, np.cumsum(np.diff(time) * (values[1:] + values[:-1]) / 2))

    def at(self, time: Floats, length: float) -> Floats:
        """Return the means over windows of a length [s] about these times [s], or over the part that the series has."""
        if not length:
            return np.interp(time, self._time, self._values)
        first, last = (np.clip(time + side * length / 2, *self._time[[0, -1]]) for side in (-1, 1))
        means = (np.interp(last, self._time, self._sums) - np.interp(first, self._time, self._sums)) / (
            last - first + 1e-9
        )
        return np.where(last > first, means, np.interp(time, self._time, self._values))


@dataclass(frozen=True)
class Response:
    """A reading is the mean over `average` [s], about a time that lies `lag` [s] before its own."""

    average: float = 0.0
    lag: float = 0.0

    def of(self, model: RunningMeans, time: Floats) -> Floats:
        """Return what the sensor would read of the model at these times [s]."""
        return model.at(time - self.lag, self.average)

    @classmethod
    def identified(cls, model: RunningMeans, time: Floats, readings: Floats, error: float, scale: float) -> Self:
        """Find the response that best explains how the readings change.

        `error` is that of the model's wave-frequency tension, as a share of it. `scale` shrinks times by Froude's law.
        """
        every = max(round(scale / np.median(np.diff(time))), 1) if len(time) > 1 else 1
        firsts = np.arange(0, len(time) - every, max(len(time) // _MOST_READINGS, 1))
        if len(firsts) < _FEWEST_READINGS:
            return cls()
        rows = np.array([firsts, firsts + every])
        (changes,), at = np.diff(readings[rows], axis=0), time[rows]
        changes = changes.clip(*2 * np.quantile(changes, [0.01, 0.99]))  # without spikes

        def fit(response: Self) -> tuple[float, float]:
            """Return the misfit, and the gain. A small error in the lag, or in the model's phase, is no misfit."""
            early, late = (np.diff(response.of(model, at + side * 0.1 * scale), axis=0)[0] for side in (-1, 1))
            basis = np.column_stack([(early + late) / 2, late - early])
            weights = np.linalg.solve(basis.T @ basis + 1e-30 * np.eye(2), basis.T @ changes)
            is_small = abs(weights[1]) < _PHASE * weights[0]
            weights = (
                weights
                if is_small
                else np.array([max(basis[:, 0] @ changes, 0) / (basis[:, 0] @ basis[:, 0] + 1e-30), 0])
            )
            return float(np.sum((changes - basis @ weights) ** 2)), float(weights[0])

        def best(responses: Iterable[Self]) -> tuple[float, float, Self]:
            return min(((*fit(response), response) for response in responses), key=lambda one: one[0])

        plain, delayed = best([cls()]), best(cls(0.0, side * scale * lag) for lag in _LAGS for side in (-1, 1))
        misfit, gain, sharp = delayed if delayed[0] < _DELAYED * plain[0] else plain
        least, its_gain, averaged = best(
            cls(a, lag) for a in scale * _AVERAGES for lag in {0, a / 2, -a / 2, sharp.lag}
        )
        # An average looks much like an error of the model, which lowers the gain but not the cell's own variance.
        # So it also has to explain why the cell shows too little.
        noise = 2 * np.median(np.diff(readings, 4) ** 2) / 70 / MEDIAN_SQUARE if every > 2 else np.inf
        shown = (np.mean(changes**2) - np.nan_to_num(noise, posinf=0)) / (
            np.mean(np.diff(sharp.of(model, at), axis=0) ** 2) + 1e-30
        )
        if shown < _FAINT and gain < _FAINT**0.5:  # whatever it does, it must not take the waves away
            return averaged if averaged.average >= 5 * scale else cls(5 * scale, sharp.lag)
        shown = gain**2 if np.isinf(noise) else shown  # the noise of a slow cell cannot be told from the waves
        explains = shown < (1 - _LEAST_LOSS - error**2 / 2) ** 2
        explains &= abs(its_gain - 1) < min(1 - gain, _MODEL_GAIN + (1 - gain) / 4) or (
            averaged.average > 2 * scale and least < _DELAYED**2 * misfit
        )
        fits = least < max(_AVERAGED, 1 - _SIGNIFICANT / len(changes)) * misfit
        return averaged if fits and explains else sharp
