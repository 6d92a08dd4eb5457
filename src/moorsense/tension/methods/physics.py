"""The `physics` method: dynamic lumped-mass lines, whose fairleads follow the smoothed motion."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError, concerning
from moorsense.estimation.regrid import lagrange
from moorsense.estimation.sampling import STENCIL, Sampling
from moorsense.floater.description import Installation
from moorsense.mooring.anchor_shifts import AnchorShifts, bearings
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLines
from moorsense.mooring.dynamics.mesh import time_scale
from moorsense.mooring.flow import Flow, SurfaceCurrent
from moorsense.mooring.limits import RUNAWAY_TENSION, check_reach
from moorsense.mooring.statics.network import NetworkResponse
from moorsense.mooring.topology import all_segments
from moorsense.tension.estimator import TensionMethod, TensionRows
from moorsense.tension.intervals import PredictionIntervals
from moorsense.tension.methods.continuous_runs import ContinuousRuns
from moorsense.tension.methods.line_outputs import LineOutputs

_SETTLING, _ROPE_SETTLING = 60.0, 120.0
"""[s] in which drag damps out a full-size line's start, and in which a rope's strain averages over the slow motion."""
_FULL_SCALE = 1.5
"""The `time_scale` [s] of a line in 22 m of water. Smaller ones settle sooner, by Froude's law."""
_LOWEST_FAIRLEAD = 0.97
"""The share of an equivalent line's depth down to which its fairlead may go."""
_WORTH_THREADS = 300.0
"""[s] of motion in a chunk, below which starting threads costs more than it saves."""


def froude_scale(mooring: Mooring) -> float:
    """Return the factor by which a small mooring's times are shorter than a full-size one's, which has 1."""
    return min(time_scale(mooring) / _FULL_SCALE, 1) if mooring.lines else 1.0


def settling_time(mooring: Mooring) -> float:
    """Return the time [s] after a start in which a mooring's tension is still flagged."""
    types = (segment.type for line in mooring.lines for segment in all_segments(line, mooring))
    settling = _ROPE_SETTLING if any(kind.dynamic_stiffness for kind in types) else _SETTLING
    return settling * froude_scale(mooring)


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


def above_the_seabed(mooring: Mooring, path: Floats, velocity: Floats) -> tuple[Floats, Floats]:
    """Hold the fairleads' path [m] and velocity [m/s] (samples, lines, 3) above a seabed that was only made up."""
    lowest = -_LOWEST_FAIRLEAD * mooring.water.depth
    is_held = (path < lowest) & (np.arange(3) == 2)
    return np.where(is_held, lowest, path), np.where(is_held, 0, velocity)


class DynamicLines:
    """Integrates each network of lines under evenly sampled motion. It is the `EvenMethod` of the method `name`."""

    def __init__(
        self,
        name: str,
        installation: Installation,
        outputs: LineOutputs,
        sampling: Sampling,
        shifts: AnchorShifts | None = None,
    ) -> None:
        sampling.check_rate(name)
        mooring = installation.mooring
        self._mooring, self._outputs = mooring, outputs
        self._sampling, self._shifts, self._away, self._began = sampling, shifts, bearings(mooring), 0.0
        self.step = self.output_step = sampling.line_step
        self._lines = []
        for network in outputs.networks:
            with concerning(f"line {outputs.numbers[network.indices[0]]}"):
                self._lines.append(LumpedLines(network, interval=self.output_step))
        self._declaration = outputs.declaration(name, round(sampling.line_delay, 6))
        self._intervals = PredictionIntervals(mooring, installation.tolerance, installation.sensors.pivot)
        self.settling, self.widths = (
            settling_time(mooring),
            outputs.widths | dict.fromkeys(("motion_error", "wave_error"), len(mooring.lines)),
        )
        self._recent: Floats = np.empty((0, 6))
        self._done, self._flow = 0, Flow(mooring)
        self._current_times, self._currents = np.empty(0), np.empty(0, complex)

    def as_method(self) -> TensionMethod:
        """Return the tension method that runs these lines, with prediction intervals."""
        return ContinuousRuns(
            self._declaration, self, step=self._sampling.step, points=self._sampling.points, intervals=self._intervals
        )

    def check(self, time: Floats, motion: Floats) -> None:
        check_reach(self._mooring, self._shifted(self._mooring.fairleads(motion), time), time, self._outputs.numbers)

    def _shifted(self, fairleads: Floats, time: Floats) -> Floats:
        """Return where the fairleads (samples, lines, 3) [m] lie beside the described anchors, at these times [s]."""
        return fairleads - self._shifts.at(time)[..., np.newaxis] * self._away if self._shifts else fairleads

    def note_current(self, began: float, elapsed: Floats, current: SurfaceCurrent) -> None:
        self._began = began
        if (flow := Flow.of(self._mooring, current)).exponent not in (None, self._flow.exponent):
            self._flow = flow
            for lines in self._lines:
                lines.set_flow(flow)
        needed = slice(max(np.searchsorted(self._current_times, self._done * self.output_step) - 1, 0), None)
        self._current_times = np.append(self._current_times[needed], elapsed)
        self._currents = np.append(self._currents[needed], self._flow.factors(current.velocity))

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
        self._current_times, self._currents = self._current_times[:0], self._currents[:0]
        return rows

    def _follow(self, motion: Floats) -> TensionRows:
        """Lead the lines through this motion, less `STENCIL` samples at each end."""
        self._recent = motion[-2 * STENCIL :]
        path, velocity = fairlead_motion(self._mooring, motion, self.output_step)

        time = (self._done + np.arange(len(path))) * self.output_step
        currents, path = np.interp(time, self._current_times, self._currents), self._shifted(path, self._began + time)
        rows = self._outputs.rows(time, self._responses(path, velocity, currents))
        none = np.zeros(path.shape[:2])
        rows = self._corrected(
            replace(rows, motion_error=none, wave_error=none), motion[STENCIL:-STENCIL], path, velocity
        )
        self._done += len(path)
        return rows

    def _responses(self, path: Floats, velocity: Floats, currents: Complexes) -> Sequence[Any]:
        """Return each network's response to the next path [m] and velocity [m/s] of the fairleads."""

        def follow(lines: LumpedLines) -> NetworkResponse:
            own = lines.network.indices
            if not self._done:
                lines.start(path[0, own], velocity[0, own], currents[0])
            response = lines.follow(path[:, own], velocity[:, own], currents)
            if not response.tensions.max(initial=0) < RUNAWAY_TENSION:
                number = self._outputs.numbers[own[0]]
                raise InputError(f"line {number} became unstable. Check the motion for jumps, and the line's data")
            return response

        if len(path) * self.output_step < _WORTH_THREADS:
            return list(map(follow, self._lines))
        with ThreadPoolExecutor(min(len(self._lines), os.cpu_count() or 1)) as pool:
            return list(pool.map(follow, self._lines))

    def _corrected(self, rows: TensionRows, motion: Floats, path: Floats, velocity: Floats) -> TensionRows:
        """Let `hybrid` correct the next rows of a run, given their motion and their fairleads' path and velocity."""
        return rows


def physics(
    installation: Installation,
    sampling: Sampling,
    *,
    ends: bool = False,
    numbers: Sequence[int] = (),
    shifts: AnchorShifts | None = None,
) -> TensionMethod:
    """Make the `physics` method. `ends` adds the anchors and joints, and `numbers` are those of the lines."""
    outputs = LineOutputs(installation.mooring, ends=ends, numbers=numbers)
    return DynamicLines("physics", installation, outputs, sampling, shifts).as_method()
