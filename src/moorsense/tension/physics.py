"""`physics`: dynamic lumped-mass lines, led by the filtered motion."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.mooring.catenary import LineResponse
from moorsense.mooring.description import Mooring
from moorsense.mooring.limits import check_reach
from moorsense.mooring.lumped import LumpedLine
from moorsense.sensors.noise_filter import NoiseFilter
from moorsense.sensors.regrid import Regridder
from moorsense.tension.estimator import Rows, check_rate
from moorsense.tension.line_outputs import LineOutputs
from moorsense.tension.stretches import StretchEstimator

DELAY = 5.0
"""[s], at 2 Hz and above. Slower records need more, to interpolate between their samples."""
_SETTLING = 60.0  # s
_ROPE_SETTLING = 120.0  # s, to average a rope's stretch over the slow drift
_STENCIL = 2  # samples either side in a fairlead's velocity


class _DynamicLines:
    def __init__(self, mooring: Mooring, outputs: LineOutputs, step: float) -> None:
        self._mooring, self._outputs = mooring, outputs
        self.step, self.output_step = step, step / NoiseFilter.phases(step)
        # Regridding, the velocity's stencil and the way back to the input's rows all look ahead too.
        others = Regridder(step=step, new_step=step, channels=6).delay + (_STENCIL + 1) * self.output_step
        self._filter = NoiseFilter(step=step, look_ahead=DELAY - others if step < 0.51 else 7 * step, margin=_STENCIL)
        self.delay = round(self._filter.delay + others, 6)
        self._lines = []
        for number, line in enumerate(mooring.lines, 1):
            with concerning(f"line {number}"):
                self._lines.append(LumpedLine(line, mooring, interval=self.output_step))
        types = (segment.type for line in mooring.lines for segment in line.segments_from_anchor)
        self.settling = _ROPE_SETTLING if any(kind.dynamic_stiffness for kind in types) else _SETTLING
        self._recent: Floats = np.empty((0, len(self._lines), 3))
        self._done = 0

    def check(self, time: Floats, motion: Floats) -> None:
        check_reach(self._mooring, self._mooring.fairleads(motion), time)

    def push(self, motion: Floats) -> Rows:
        return self._follow(self._filter.push(motion))

    def finish(self) -> Rows:
        rows = self._follow(self._filter.finish())
        self._recent, self._done = self._recent[:0], 0
        return rows

    def _follow(self, motion: Floats) -> Rows:
        path = np.concatenate([self._recent, self._mooring.fairleads(motion)])
        self._recent = path[-2 * _STENCIL :]
        if len(path) <= 2 * _STENCIL:
            return self._outputs.none()
        # Fourth order: with the usual central difference, a line's stiffness shows the error at 5 Hz.
        velocity = (8 * (path[3:-1] - path[1:-3]) - (path[4:] - path[:-4])) / (12 * self.output_step)
        path = path[_STENCIL:-_STENCIL]

        def follow(index: int) -> LineResponse:
            line = self._lines[index]
            if not self._done:
                line.start(path[0, index], velocity[0, index])
            response = line.follow(path[:, index], velocity[:, index])
            if not np.isfinite(response.tensions).all():
                raise InputError(f"line {index + 1} became unstable. Check the motion for jumps, and the line's data")
            return response

        with ThreadPoolExecutor(min(len(self._lines), os.cpu_count() or 1)) as pool:
            responses = list(pool.map(follow, range(len(self._lines))))
        time = (self._done + np.arange(len(path))) * self.output_step
        self._done += len(path)
        return self._outputs.rows(time, responses)


class Physics(StretchEstimator):
    def __init__(self, mooring: Mooring, *, step: float, ends: bool = False) -> None:
        check_rate(step, "physics")
        outputs = LineOutputs(mooring, ends=ends)
        lines = _DynamicLines(mooring, outputs, step)
        super().__init__(outputs.declaration("physics", lines.delay), lines, step=step)
