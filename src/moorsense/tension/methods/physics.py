"""The `physics` method: dynamic lumped-mass lines, whose fairleads follow the smoothed motion."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.estimation.regrid import lagrange
from moorsense.estimation.sampling import STENCIL, Sampling
from moorsense.floater.description import Installation
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLine
from moorsense.mooring.dynamics.mesh import check_mesh
from moorsense.mooring.limits import check_reach
from moorsense.mooring.statics.catenary import LineResponse
from moorsense.tension.estimator import TensionMethod, TensionRows
from moorsense.tension.intervals import PredictionIntervals
from moorsense.tension.methods.continuous_runs import ContinuousRuns
from moorsense.tension.methods.line_outputs import LineOutputs

_SETTLING = 60.0
"""[s] in which drag damps out a line's start from its static shape."""
_ROPE_SETTLING = 120.0
"""[s] that it takes to average a rope's strain over the low-frequency motion."""
_WORTH_THREADS = 10.0
"""[s] of motion in a chunk, below which starting threads costs more than it saves."""


def settling_time(mooring: Mooring) -> float:
    """Return the time [s] after a start in which a mooring's tension is still flagged."""
    types = (segment.type for line in mooring.lines for segment in line.segments_from_anchor)
    return _ROPE_SETTLING if any(kind.dynamic_stiffness for kind in types) else _SETTLING


def extended(motion: Floats, *, before: bool, after: bool) -> Floats:
    """Continue evenly sampled motion (samples, 6) by `STENCIL` samples past either end, along a cubic."""
    index, steps = np.arange(float(len(motion))), np.arange(1.0, STENCIL + 1)
    earlier = lagrange(index, motion, -steps[::-1], 4) if before else motion[:0]
    return np.vstack([earlier, motion, lagrange(index, motion, index[-1] + steps, 4) if after else motion[:0]])


def fairlead_motion(mooring: Mooring, motion: Floats, step: float) -> tuple[Floats, Floats]:
    """Return the fairleads' positions [m] and velocities [m/s] (samples, lines, 3), less `STENCIL` at each end."""
    path = mooring.fairleads(motion)
    # Fourth order: with the usual central difference, a line's stiffness shows the error at 5 Hz.
    return path[STENCIL:-STENCIL], (8 * (path[3:-1] - path[1:-3]) - (path[4:] - path[:-4])) / (12 * step)


class DynamicLines:
    """Integrates each line under evenly sampled motion. It is the `EvenMethod` of the method `name`."""

    def __init__(self, name: str, installation: Installation, outputs: LineOutputs, sampling: Sampling) -> None:
        sampling.check_rate(name)
        mooring = installation.mooring
        self._mooring, self._outputs = mooring, outputs
        self._sampling = sampling
        self.step = self.output_step = sampling.line_step
        self._lines = []
        for number, line in zip(outputs.numbers, mooring.lines, strict=True):
            with concerning(f"line {number}"):
                check_mesh(line, mooring)
                self._lines.append(LumpedLine(line, mooring, interval=self.output_step))
        self._declaration = outputs.declaration(name, round(sampling.line_delay, 6))
        self._intervals = PredictionIntervals(mooring, installation.tolerance, installation.sensors.pivot)
        self.settling, self.widths = (
            settling_time(mooring),
            outputs.widths | dict.fromkeys(("motion_error", "wave_error"), len(self._lines)),
        )
        self._recent: Floats = np.empty((0, 6))
        self._done = 0

    def as_method(self) -> TensionMethod:
        """Return the tension method that runs these lines, with prediction intervals."""
        return ContinuousRuns(
            self._declaration, self, step=self._sampling.step, points=self._sampling.points, intervals=self._intervals
        )

    def check(self, time: Floats, motion: Floats) -> None:
        check_reach(self._mooring, self._mooring.fairleads(motion), time, self._outputs.numbers)

    def push(self, motion: Floats) -> TensionRows:
        self._recent = np.vstack([self._recent, motion])
        if len(self._recent) < 2 * STENCIL + bool(self._done):
            return TensionRows.none()
        return self._follow(extended(self._recent, before=not self._done, after=False))

    def finish(self) -> TensionRows:
        rows = (
            self._follow(extended(self._recent, before=not self._done, after=True))
            if len(self._recent)
            else TensionRows.none()
        )
        self._recent, self._done = self._recent[:0], 0
        return rows

    def _follow(self, motion: Floats) -> TensionRows:
        """Lead the lines through this motion, less `STENCIL` samples at each end."""
        self._recent = motion[-2 * STENCIL :]
        path, velocity = fairlead_motion(self._mooring, motion, self.output_step)

        def follow(index: int) -> LineResponse:
            line = self._lines[index]
            if not self._done:
                line.start(path[0, index], velocity[0, index])
            response = line.follow(path[:, index], velocity[:, index])
            if not np.isfinite(response.tensions).all():
                number = self._outputs.numbers[index]
                raise InputError(f"line {number} became unstable. Check the motion for jumps, and the line's data")
            return response

        if len(path) * self.output_step < _WORTH_THREADS:
            responses = list(map(follow, range(len(self._lines))))
        else:
            with ThreadPoolExecutor(min(len(self._lines), os.cpu_count() or 1)) as pool:
                responses = list(pool.map(follow, range(len(self._lines))))
        rows = self._outputs.rows((self._done + np.arange(len(path))) * self.output_step, responses)
        none = np.zeros((len(path), len(self._lines)))
        rows = self._corrected(
            replace(rows, motion_error=none, wave_error=none), motion[STENCIL:-STENCIL], path, velocity
        )
        self._done += len(path)
        return rows

    def _corrected(self, rows: TensionRows, motion: Floats, path: Floats, velocity: Floats) -> TensionRows:
        """Let `hybrid` correct the next rows of a run, given their motion and their fairleads' path and velocity."""
        return rows


def physics(installation: Installation, sampling: Sampling, *, ends: bool = False) -> TensionMethod:
    """Make the `physics` method. With `ends`, it also gives the tension at anchors and joints."""
    outputs = LineOutputs(installation.mooring, ends=ends)
    return DynamicLines("physics", installation, outputs, sampling).as_method()
