"""Run a method with memory over a record as it comes: with gaps, uneven times and any rate."""

import math
from typing import Protocol

import numpy as np

from moorsense.arrays import Floats, Integers
from moorsense.estimation.regrid import Regridder
from moorsense.mooring.flow import SurfaceCurrent
from moorsense.records.flags import Flag
from moorsense.records.record import GAP_STEPS, complete_rows
from moorsense.sensors.screening import unwrapped
from moorsense.tension.estimator import Declaration, TensionMethod, TensionRows
from moorsense.tension.intervals import PredictionIntervals

_BRIDGE_STEPS, _BRIDGE_TIME = 3.5, 1.0
"""A hole that is within both, in sampling intervals and in seconds, is interpolated across without a restart."""
_BRIDGE_FLAGGED = 2.0
"""[s] after such a hole in which rows are flagged `bridged`."""


class EvenMethod(Protocol):
    """A method that needs continuous, evenly sampled motion. Its rows count time from the start of the run."""

    step: float
    """[s] between the samples that it takes."""
    output_step: float
    settling: float
    """[s] that it needs to forget how a run began."""
    widths: dict[str, int]
    """The number of columns in each series that it gives."""

    def check(self, time: Floats, motion: Floats) -> None:
        """Refuse impossible motion, as it was recorded."""

    def note_current(self, began: float, elapsed: Floats, current: SurfaceCurrent) -> None:
        """Take the current at the next times [s] since the run `began`, before the samples that reach them."""

    def push(self, motion: Floats) -> TensionRows:
        """Take the next samples (rows, 6), and return the rows that are complete."""

    def finish(self) -> TensionRows:
        """End the run and return its last rows. The next push begins another."""


def longest_bridge(step: float) -> float:
    """Return the longest time [s] between two samples of one continuous run."""
    return max(GAP_STEPS * step, min(_BRIDGE_STEPS * step, _BRIDGE_TIME))


def with_yaw_unwrapped(motion: Floats, last_yaw: float) -> Floats:
    """Return the motion (rows, 6) with its yaw unwrapped, carrying on from `last_yaw` [rad]."""
    return np.column_stack([motion[:, :5], unwrapped(motion[:, 5], last_yaw)])


class ContinuousRuns(TensionMethod):
    """Cuts the input at its gaps, regrids each continuous run for the method, and maps the result back to the rows."""

    def __init__(
        self,
        declaration: Declaration,
        method: EvenMethod,
        *,
        step: float,
        points: int | None = None,
        intervals: PredictionIntervals | None = None,
    ) -> None:
        super().__init__(declaration, intervals)
        self._method, self._step, self._points = method, step, points
        self._regridder: Regridder | None = None
        self._waiting = TensionRows.none()  # input rows without their tension yet
        self._computed = TensionRows.none()  # the method's rows that those still need
        self._first = self._last = self._bridged = -math.inf  # times of whole rows
        self._yaw = 0.0
        self._opening = Flag.START

    def estimate(self, time: Floats, motion: Floats, current: SurfaceCurrent) -> TensionRows:
        is_whole = complete_rows(motion)
        self._method.check(time[is_whole], motion[is_whole])
        spacing = np.zeros(len(time))
        spacing[is_whole] = np.diff(time[is_whole], prepend=self._last)
        starts = np.flatnonzero(spacing > longest_bridge(self._step))
        parts = []
        for number, rows in enumerate(np.split(np.arange(len(time)), starts)):
            if number:
                parts.append(self.flush())
                self._opening = Flag.START if self._last == -math.inf else Flag.RESTART
                self._first, self._yaw = time[rows[0]], 0.0
                self._regridder = Regridder(
                    step=self._step, new_step=self._method.step, channels=6, points=self._points
                )
            flags = self._flags(time[rows], spacing[rows]) if self._regridder else 0
            flags = np.where(is_whole[rows], flags, Flag.GAP)
            self._waiting = TensionRows.joined([self._waiting, TensionRows.of(time[rows], flags)])
            whole = rows[is_whole[rows]]
            if self._regridder and len(whole):
                own = with_yaw_unwrapped(motion[whole], self._yaw)
                self._last, self._yaw = time[whole[-1]], own[-1, 5]
                self._method.note_current(self._first, time[whole] - self._first, current[whole])
                computed = self._method.push(self._regridder.push(time[whole] - self._first, own))
                self._computed = TensionRows.joined([self._computed, computed])
        has_ended = len(time) and time[-1] - self._last > longest_bridge(self._step)
        return TensionRows.joined([*parts, self.flush() if has_ended else self._release()])

    def _flags(self, time: Floats, spacing: Floats) -> Integers:
        follows_hole = (spacing > GAP_STEPS * self._step) & (time > self._first)
        bridged = np.maximum.accumulate(np.append(self._bridged, np.where(follows_hole, time, -np.inf)))
        self._bridged = bridged[-1]
        settling = time - self._first < self._method.settling
        return settling * int(self._opening) | (time - bridged[1:] < _BRIDGE_FLAGGED) * int(Flag.BRIDGED)

    def flush(self) -> TensionRows:
        if self._regridder is not None:
            last = self._method.push(self._regridder.finish())
            self._computed = TensionRows.joined([self._computed, last, self._method.finish()])
            self._regridder = None
        rows = self._release()
        self._computed = TensionRows.none()
        return rows

    def _release(self) -> TensionRows:
        """Return the waiting rows that the method has got past, interpolated from its own."""
        computed, elapsed = self._computed, self._waiting.time - self._first
        count = len(elapsed)
        if self._regridder is not None:
            count = int(np.searchsorted(elapsed, computed.time[-1])) if len(computed.time) else 0
        rows, self._waiting = self._waiting[:count], self._waiting[count:]
        series = {name: np.full((count, width), np.nan) for name, width in self._method.widths.items()}
        if (whole := rows.flags != Flag.GAP).any():
            at = elapsed[:count][whole]
            place = np.interp(at, computed.time, np.arange(len(computed.time)))
            before = (place + 1e-7).astype(int)
            after, share = np.minimum(before + 1, len(computed.time) - 1), (place - before)[:, np.newaxis]
            is_on_grid = share.max() < 1e-7
            for name, values in series.items():
                known = getattr(computed, name)
                values[whole] = known[before] if is_on_grid else known[before] + share * (known[after] - known[before])
            nearest = np.searchsorted(computed.time, at - self._method.output_step / 2)
            rows.flags[whole] |= computed.flags[nearest.clip(max=len(computed.time) - 1)]
        self._computed = computed[-1:]
        return TensionRows.of(rows.time, rows.flags, **series)
