"""The `physics` method: dynamic lumped-mass lines, whose fairleads follow the filtered motion."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.estimation.error_budget import Gains
from moorsense.estimation.noise_filter import FilteredMotion, NoiseFilter
from moorsense.estimation.regrid import Regridder
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Installation
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLine
from moorsense.mooring.dynamics.mesh import check_mesh
from moorsense.mooring.limits import check_reach
from moorsense.mooring.statics.catenary import LineResponse
from moorsense.tension.estimator import TensionMethod, TensionRows
from moorsense.tension.intervals import PredictionIntervals, tension_gains
from moorsense.tension.methods.continuous_runs import ContinuousRuns
from moorsense.tension.methods.line_outputs import LineOutputs

DELAY = 5.0
"""[s] from a row of input to its tension, at 2 Hz and above. Slower records need more, to be interpolated."""
STENCIL = 2
"""The samples to each side in the central difference for a fairlead's velocity."""
_SETTLING = 60.0
"""[s] in which drag damps out a line's start from its static shape."""
_ROPE_SETTLING = 120.0
"""[s] that it takes to average a rope's strain over the low-frequency motion."""
_LEAST_LOOK_AHEAD = 2.0
"""[s] that the noise filter keeps, however long the sensors' own delay is."""
_WORTH_THREADS = 10.0
"""[s] of motion in a chunk, below which starting threads costs more than it saves."""


def settling_time(mooring: Mooring) -> float:
    """Return the time [s] after a start in which a mooring's tension is still flagged."""
    types = (segment.type for line in mooring.lines for segment in line.segments_from_anchor)
    return _ROPE_SETTLING if any(kind.dynamic_stiffness for kind in types) else _SETTLING


def noise_filter(sampling: Sampling, gains: Gains | None = None) -> tuple[NoiseFilter, float]:
    """Make the noise filter that looks as far ahead as `DELAY` allows, and return it with the whole delay [s]."""
    step = sampling.step
    # Regridding, the velocity's stencil and the way back to the input's rows all look ahead too.
    others = Regridder(step=step, new_step=step, channels=6).delay + (STENCIL + 1) * step / NoiseFilter.phases(step)
    least = _LEAST_LOOK_AHEAD if sampling.delay else 0
    look_ahead = max(DELAY - others - sampling.delay, least) if step < 0.51 else 7 * step
    made = NoiseFilter(step=step, look_ahead=look_ahead, margin=STENCIL, quality=sampling.quality, gains=gains)
    return made, round(made.delay + others, 6)


def fairlead_motion(mooring: Mooring, motion: Floats, step: float) -> tuple[Floats, Floats]:
    """Return the fairleads' positions [m] and velocities [m/s] (samples, lines, 3), less `STENCIL` at each end."""
    path = mooring.fairleads(motion)
    # Fourth order: with the usual central difference, a line's stiffness shows the error at 5 Hz.
    return path[STENCIL:-STENCIL], (8 * (path[3:-1] - path[1:-3]) - (path[4:] - path[:-4])) / (12 * step)


class DynamicLines:
    """Filters evenly sampled motion, and integrates each line under it. It is the `EvenMethod` of the method `name`."""

    def __init__(self, name: str, installation: Installation, outputs: LineOutputs, sampling: Sampling) -> None:
        sampling.check_rate(name)
        mooring = installation.mooring
        self._mooring, self._outputs = mooring, outputs
        self.step, self.output_step = sampling.step, sampling.step / NoiseFilter.phases(sampling.step)
        self._lines = []
        for number, line in zip(outputs.numbers, mooring.lines, strict=True):
            with concerning(f"line {number}"):
                check_mesh(line, mooring)
                self._lines.append(LumpedLine(line, mooring, interval=self.output_step))
        self._filter, delay = noise_filter(sampling, tension_gains(mooring))
        self._declaration = outputs.declaration(name, delay)
        self._intervals = PredictionIntervals(mooring, installation.tolerance)
        self.settling, self.widths = (
            settling_time(mooring),
            outputs.widths | dict.fromkeys(("motion_error", "wave_error"), len(self._lines)),
        )
        self._recent = FilteredMotion(motion=np.empty((0, 6)), error=np.empty((0, 0)))
        self._done = 0

    def as_method(self) -> TensionMethod:
        """Return the tension method that runs these lines, with prediction intervals."""
        return ContinuousRuns(self._declaration, self, step=self.step, intervals=self._intervals)

    def check(self, time: Floats, motion: Floats) -> None:
        check_reach(self._mooring, self._mooring.fairleads(motion), time, self._outputs.numbers)

    def push(self, motion: Floats) -> TensionRows:
        return self._follow(self._filter.push(motion))

    def finish(self) -> TensionRows:
        rows = self._follow(self._filter.finish())
        self._recent, self._done = self._recent[:0], 0
        return rows

    def _follow(self, filtered: FilteredMotion) -> TensionRows:
        filtered = FilteredMotion.joined([self._recent, filtered])
        self._recent = filtered[-2 * STENCIL :]
        if len(filtered) <= 2 * STENCIL:
            return TensionRows.none()
        path, velocity = fairlead_motion(self._mooring, filtered.motion, self.output_step)
        inner = filtered[STENCIL:-STENCIL]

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
        rows = self._corrected(
            replace(rows, motion_error=inner.error, wave_error=inner.error), inner.motion, path, velocity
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
