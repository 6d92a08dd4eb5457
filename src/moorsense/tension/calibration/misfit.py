"""The parameters of a fit, and the misfit between a simulated line and its load cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import mesh_of
from moorsense.mooring.dynamics.mesh import Mesh
from moorsense.mooring.retensioning import Event
from moorsense.mooring.topology import network_of
from moorsense.tension.calibration.windows import CalibrationWindow, LineKind, Readings

OFFSET, CLOCK = "load-cell offset", "clock offset"
"""The names of the load cell's own parameters, in N and s."""
Values = Mapping[str, float]
"""The values of one line's parameters, by name."""
_Build = Callable[[Values, frozenset[Event]], Mooring]
_INDEPENDENT_TIME, _MOST_INDEPENDENT = 20.0, 200
"""The time [s] of readings that counts as one independent reading, and the most of those for a line.

These are our own choices: about two waves, and a count beyond which the line model's own errors do not average out.
"""
_CLUSTER_TIME = 200.0
"""The time [s] beyond which residuals are unrelated. Our own choice, about a period of low-frequency motion."""
_MODEL_ERROR = 0.01
"""The least error of the line model, as a share of the tension's standard deviation. Our own choice."""


@dataclass(frozen=True, kw_only=True)
class FitParameter:
    """A parameter of a fit, with the `mean` and the standard deviation `std` of its Gaussian prior."""

    name: str
    line: int | None = None
    """The number of its line, or None if all lines share it."""
    mean: float = 0.0
    std: float
    step: float = 0.02
    """The step of its finite difference, as a share of `std`."""
    joined: tuple[int, ...] = ()
    """The numbers of the lines that are joined to its own, and so feel it too."""

    def acts_on(self, line: int | None) -> bool:
        """Tell whether the line with this number depends on it."""
        return self.line in (None, line) or line in self.joined


def values_for(line: int | None, parameters: Sequence[FitParameter], values: Floats) -> dict[str, float]:
    """Return the values of a line's own parameters and of the shared ones, by name."""
    return {p.name: float(value) for p, value in zip(parameters, values, strict=True) if p.acts_on(line)}


class LineMisfit:
    """The misfit of one simulated line to those of its load cell's readings that are not held out.

    The loss is Cauchy's, so that outliers weigh little, and the size of the errors is estimated from the residuals.

    Parameters
    ----------
    line : int
        The line's number.
    windows : sequence of CalibrationWindow
        The motion and the readings.
    build : callable
        A function that makes a mooring with this line first, and any that are joined to it,
        from its values and the re-tensionings that are past.
    independent : float, optional
        The number of independent readings that the data count for. The default follows from their length.
    kind : str
        The kind of line that `build` makes.

    Attributes
    ----------
    tension, cluster_starts : ndarray
        The readings [N], and the index of the first in each cluster. The errors of different clusters are unrelated.
    """

    def __init__(
        self,
        line: int,
        windows: Sequence[CalibrationWindow],
        build: _Build,
        independent: float = 0,
        kind: LineKind = "real",
    ) -> None:
        parts = {window: window.readings[line][~window.readings[line].is_held_out] for window in windows}
        self.line, self._build, self._parts = line, build, {window: part for window, part in parts.items() if len(part)}
        self.tension = Readings.joined(list(self._parts.values())).tension
        clusters = [(p.time - p.time[0]) // _CLUSTER_TIME + 1000 * n for n, p in enumerate(self._parts.values())]
        self.cluster_starts = np.unique(np.concatenate(clusters), return_index=True)[1]
        seconds = sum(part.seconds for part in self._parts.values())
        self._independent = independent or min(seconds / _INDEPENDENT_TIME + 1, _MOST_INDEPENDENT)
        self._floor, self._run = _MODEL_ERROR * self.tension.std(), lru_cache(12 * len(windows))(CalibrationWindow.run)
        self._mesh: Mesh | None = None
        self._kind = kind

    def mesh_at(self, values: Values) -> Self:
        """Keep the mesh that suits these values from now on, so that the misfit is smooth in them."""
        self._mesh = mesh_of(network_of(self._build(values, next(iter(self._parts)).past), 0))
        return self

    def residuals(self, values: Values) -> Floats:
        """Return what the load cell would read [N] with these values, less what it did read."""
        moorings = {past: self._build(values, past) for past in {window.past for window in self._parts}}
        runs = (
            (self._run(window, moorings[window.past], self._mesh, self._kind), part)
            for window, part in self._parts.items()
        )
        simulated = [np.interp(part.time - values.get(CLOCK, 0), run.time, run.tension) for run, part in runs]
        return np.concatenate(simulated) + values.get(OFFSET, 0) - self.tension

    def held_out_error(self, values: Values, windows: Sequence[CalibrationWindow]) -> float:
        """Return the mean absolute error [N] with these values on the windows' held-out readings, or else on all."""
        errors, parts = [], [window.readings[self.line] for window in windows]
        for window, part in zip(windows, parts, strict=True):
            run = self._run(window, self._build(values, window.past), self._mesh, self._kind)
            errors.append(np.interp(part.time - values.get(CLOCK, 0), run.time, run.tension) - part.tension)
        is_held_out = Readings.joined(parts).is_held_out
        return float(np.abs(np.concatenate(errors)[is_held_out | ~is_held_out.any()]).mean())

    def residuals_or_nan(self, values: Values) -> Floats:
        """Return the residuals [N], or NaN for values that give an impossible line."""
        try:
            return self.residuals(values)
        except ValueError:
            return np.full(len(self.tension), np.nan)

    def derivative(self, values: Values, parameter: FitParameter) -> Floats:
        """Return the change in the residuals [N] per prior standard deviation, or 0 where no trial is possible."""
        name, here = parameter.name, self.residuals(values)
        for step in (parameter.step, -parameter.step):
            trial = self.residuals_or_nan({**values, name: values[name] + step * parameter.std})
            if np.isfinite(trial).all():
                return (trial - here) / step
        return 0 * here

    def loss(self, residuals: Floats) -> tuple[float, Floats]:
        """Return the loss, which is -2 log(likelihood), and each residual's weight [1/N].

        The squares of the weighted residuals add up to about the number of independent readings.
        """
        outlier = 4 * (1.5 * np.median(np.abs(residuals)) + self._floor)
        robust, share = 1 / np.hypot(1, residuals / outlier), self._independent / len(residuals)
        loss = self._independent * np.log1p(np.mean(-2 * np.log(robust)) * (outlier / self._floor) ** 2)
        return loss, robust * np.sqrt(share / (np.mean((robust * residuals) ** 2) + self._floor**2))
