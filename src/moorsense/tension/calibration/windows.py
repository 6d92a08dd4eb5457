"""Cut records into windows of continuous motion with valid load-cell readings, and simulate a line through one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from moorsense.arrays import Floats, Mask, Stack
from moorsense.errors import InputError
from moorsense.estimation.observability import Observation
from moorsense.estimation.records import estimate_motion
from moorsense.estimation.regrid import Regridder
from moorsense.estimation.sampling import Sampling, sampling_of
from moorsense.floater.description import Installation
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLines
from moorsense.mooring.dynamics.mesh import Mesh
from moorsense.mooring.flow import Flow, SurfaceCurrent
from moorsense.mooring.limits import RUNAWAY_TENSION, check_reach
from moorsense.mooring.retensioning import Event, epochs, event_times
from moorsense.mooring.statics.lines import static_mooring
from moorsense.mooring.topology import network_of
from moorsense.records.flags import Flag
from moorsense.records.record import check_tilt, complete_rows, times_of, values_of
from moorsense.sensors.load_cells import Fault, comparison_windows, faults_in_readings, follows_motion
from moorsense.tension.methods.continuous_runs import longest_bridge, with_yaw_unwrapped
from moorsense.tension.methods.physics import above_the_seabed, extended, fairlead_motion, settling_time

_LENGTH, _LEAD_IN = 600.0, 100.0
"""The length [s] of a window, and of the motion before it in which a steel line settles. Our own choices."""
_ROPE_LENGTH, _ROPE_LEAD_IN = 1800.0, 1200.0
"""The same for a mooring with fibre rope, whose stretch depends on its past load."""
_BLOCK, _HELD_OUT_EVERY = 100.0, 4
"""One block of this length [s] in every four is held out. Our own choice: several waves, spread over all sea states."""
_MARGIN = 3.0
"""The motion [s] that is kept after a window's last reading: three times the prior of the clock offset."""
_CLOSEST = 0.19
"""The least time [s] between the readings that are used, which keeps every reading of a 5 Hz log."""


@dataclass(frozen=True, kw_only=True)
class Readings(Stack):
    """A load cell's `tension` [N] at each `time` [s] of the motion's clock, and whether it is held out of the fit."""

    time: Floats
    tension: Floats
    is_held_out: Mask

    @property
    def seconds(self) -> float:
        """The time [s] that the readings cover, in which a gap counts for 10 s at most."""
        return np.minimum(np.diff(self.time), 10).sum()


@dataclass(frozen=True, kw_only=True)
class HullMotion(Stack):
    """The hull's six motions as `values` at each `time` [s], with their `uncertainty`, `errors` and `current`."""

    time: Floats
    values: Floats
    uncertainty: Floats
    errors: NDArray[np.object_]
    current: SurfaceCurrent


@dataclass(frozen=True, kw_only=True)
class LineRun:
    """A simulated fairlead at each `time` [s]: its `path` [m] and `velocity` [m/s], (times, 3), and `tension` [N]."""

    time: Floats
    path: Floats
    velocity: Floats
    tension: Floats


LineKind = Literal["real", "dynamic", "quasi-static"]
"""A described line, or an equivalent one with or without dynamics, whose reach and seabed refuse no motion."""


@dataclass(frozen=True, eq=False)
class CalibrationWindow:
    """A window of continuous motion, with the valid readings of the load cells."""

    sampling: Sampling
    samples: HullMotion
    """The six motions. They begin with a lead-in, in which the lines settle."""
    start: float
    """The time [s] at which the lead-in ends."""
    datum: tuple[float, float]
    """The position datum [m] that has been taken off surge and sway."""
    past: frozenset[Event]
    """The re-tensionings before the window."""
    readings: dict[int, Readings]
    """The readings by line number."""

    def about(self, datum: tuple[float, float]) -> "CalibrationWindow":
        """Return the window with its surge and sway measured from another datum [m]."""
        values = self.samples.values + np.pad(np.subtract(self.datum, datum), (0, 4))
        return self if datum == self.datum else replace(self, samples=replace(self.samples, values=values), datum=datum)

    @cached_property
    def _even(self) -> tuple[Floats, float]:
        """The motion as `physics` leads a line through it, and its time step [s]."""
        time, step, motion = self.samples.time, self.sampling.line_step, with_yaw_unwrapped(self.samples.values, 0)
        regridder = Regridder(step=self.sampling.step, new_step=step, channels=6, points=self.sampling.points)
        even = np.vstack([regridder.push(time - time[0], motion), regridder.finish()])
        return extended(even, before=True, after=True), step

    @cached_property
    def severity(self) -> float:
        """A standard deviation [m] of the translations, mostly of heave, which ranks the windows by sea state."""
        return float(np.linalg.norm(np.std(self.samples.values[:, :3], axis=0) * [0.3, 0.3, 1]))

    @cached_property
    def _paths(self) -> dict[object, tuple[Floats, Floats]]:
        """The positions and velocities of the fairleads that were run last, which most trials share."""
        return {}

    def run(self, mooring: Mooring, mesh: Mesh | None = None, kind: LineKind = "real") -> LineRun:
        """Simulate a mooring of one network, and return its first line. Raise InputError if that is impossible."""
        (motion, step), fairleads = self._even, (mooring.turret, *(line.fairlead for line in mooring.lines))
        path, velocity = self._paths.get(fairleads) or fairlead_motion(mooring, motion, step)
        self._paths.clear()
        self._paths[fairleads], time = (path, velocity), self.samples.time[0] + step * np.arange(len(path))
        if kind == "real":
            check_reach(mooring, path, time)
        else:
            path, velocity = above_the_seabed(mooring, path, velocity)
        if kind == "quasi-static":
            tension = static_mooring(mooring).follow(path)[0].tensions[:, -1, 1]
            return LineRun(time=time, path=path[:, 0], velocity=velocity[:, 0], tension=tension)
        network, flow = network_of(mooring, 0), Flow.of(mooring, self.samples.current)
        currents = np.interp(time, self.samples.time, flow.factors(self.samples.current.velocity))
        lines = LumpedLines(network, interval=step, mesh=mesh)
        lines.set_flow(flow)
        lines.start(path[0], velocity[0], currents[0])
        tension = lines.follow(path, velocity, currents).tensions[:, network.tops[0], 1].copy()
        if not tension.max() < RUNAWAY_TENSION:
            raise InputError("the line's simulation became unstable. Check the motion for jumps, and the line's data")
        return LineRun(time=time, path=path[:, 0], velocity=velocity[:, 0], tension=tension)

    def lagged_motion(self, time: Floats, lags: Sequence[float]) -> Floats:
        """Return each motion at each lag [s] from these times [s], (6 * lags, times), as regressors for tension."""
        samples = self.samples
        return np.array([np.interp(time + lag, samples.time, motion) for lag in lags for motion in samples.values.T])


class Recording:
    """One record's motion, and its load cells' valid readings less their described offsets.

    Attributes
    ----------
    left_out : dict of int to collections.Counter
        The time [s] of the readings that are left out, by line number and fault.
    """

    def __init__(self, record: xr.Dataset, channels: Mapping[int, str], installation: Installation) -> None:
        self._sampling, self._datum = sampling_of(record, installation), installation.sensors.datum
        self._sampling.check_rate("fitting")
        estimate = estimate_motion(record, installation)
        check_tilt(estimate.time, estimate.motion)
        motion = estimate.hull_motion(installation)
        rows = HullMotion(
            time=estimate.time,
            values=motion,
            uncertainty=estimate.uncertainty,
            errors=estimate.errors,
            current=estimate.current,
        )
        has_sensors = ~np.isin(estimate.observations, [Observation.NO_SENSOR, Observation.ACCELEROMETER]).any(axis=1)
        if not has_sensors.any():
            raise InputError("fitting lines to load cells needs all six motions: an MRU, GNSS and a heading")
        self._samples = rows[complete_rows(rows.values) & has_sensors & (estimate.flags & Flag.JUMP == 0)]
        self._events, self._settling = event_times(installation.mooring, record), settling_time(installation.mooring)
        self.left_out, cells = {line: Counter[str]() for line in channels}, installation.sensors.load_cells
        time = times_of(record) - cells.clock_offset
        tensions = {line: values_of(record, name) - cells.offsets.get(line, 0) for line, name in channels.items()}
        self._cells = {n: self._valid(n, time[np.isfinite(one)], one[np.isfinite(one)]) for n, one in tensions.items()}

    def _valid(self, line: int, time: Floats, tension: Floats) -> tuple[Floats, Floats]:
        """Leave out faulty readings, and repeated ones, which may be stale. Thin the rest."""
        faults = faults_in_readings(time, tension)
        for fault, count in zip(*np.unique(faults[faults > 0], return_counts=True), strict=True):
            self.left_out[line][Fault(fault).label] += math.ceil(count * np.median(np.diff(time)))
        is_new = (faults == Fault.NONE) & (np.diff(tension, prepend=np.nan) != 0)
        kept = np.flatnonzero(is_new)[np.unique(time[is_new] // _CLOSEST, return_index=True)[1]]
        return time[kept], tension[kept]

    def _continuous_runs(self) -> Iterator[tuple[HullMotion, frozenset[Event]]]:
        for rows, past in epochs(self._events, self._samples.time):
            samples = self._samples[rows]
            gaps = np.flatnonzero(np.diff(samples.time) > longest_bridge(self._sampling.step)) + 1
            for first, end in pairwise([0, *gaps, len(samples)]):
                if samples.time[end - 1] - samples.time[first] > self._settling + 10 * _MARGIN:
                    yield samples[first:end], past

    def windows(self, clock_offset: float, *, checked: bool) -> Iterator[CalibrationWindow]:
        """Yield the windows, with `clock_offset` [s] taken off the readings' times beyond the described offset.

        If `checked`, readings that do not respond to the motion are left out and counted.
        """
        length, lead_in = (_LENGTH, _LEAD_IN) if self._settling <= _LEAD_IN else (_ROPE_LENGTH, _ROPE_LEAD_IN)
        for samples, past in self._continuous_runs():
            first, last = samples.time[0] + self._settling, samples.time[-1] - _MARGIN
            edges = np.linspace(first, last, max(round((last - first) / length), 1) + 1)
            block = min(_BLOCK, (edges[1] - first) / _HELD_OUT_EVERY)
            for start, end in pairwise(edges):
                own = samples[slice(*np.searchsorted(samples.time, [start - lead_in, end + _MARGIN]))]
                window = CalibrationWindow(self._sampling, own, start=start, datum=self._datum, past=past, readings={})
                for line, (time, tension) in self._cells.items():
                    rows = slice(*np.searchsorted(time, np.add([start, end], clock_offset)))
                    at = time[rows] - clock_offset
                    is_held_out = (at - first) // block % _HELD_OUT_EVERY == 2
                    readings = Readings(time=at, tension=tension[rows], is_held_out=is_held_out)
                    readings = self._responsive(line, readings, window) if checked else readings
                    if len(readings):
                        window.readings[line] = readings
                yield window

    def _responsive(self, line: int, readings: Readings, window: CalibrationWindow) -> Readings:
        regressors, is_kept = window.lagged_motion(readings.time, (-1, 1)).T, np.ones(len(readings), bool)
        for rows in comparison_windows(readings.time):
            if not follows_motion(readings.time[rows], readings.tension[rows], regressors[rows]):
                is_kept[rows] = False
                self.left_out[line][Fault.UNRESPONSIVE.label] += round(np.ptp(readings.time[rows]))
        return readings[is_kept]


def seconds_with_readings(windows: Sequence[CalibrationWindow], line: int) -> float:
    """Return the time [s] in these windows that has readings of a line."""
    return sum(window.readings[line].seconds for window in windows if line in window.readings)


def select_windows(windows: Sequence[CalibrationWindow], line: int, seconds: float) -> list[CalibrationWindow]:
    """Choose about `seconds` of a line's windows, evenly from the roughest to the calmest between its re-tensionings.

    Windows with readings for under 30 % of their length are passed over, if the others are enough.
    """
    periods, chosen = defaultdict(list), []
    for window in sorted((window for window in windows if line in window.readings), key=lambda one: -one.severity):
        periods[frozenset(event for event in window.past if event[0] == line - 1)].append(window)
    for some in periods.values():
        full = [one for one in some if one.readings[line].seconds > 0.3 * (one.samples.time[-1] - one.start)]
        some = full if seconds_with_readings(full, line) > seconds / len(periods) else some
        count = math.ceil(seconds / len(periods) / np.mean([np.ptp(window.samples.time) for window in some]))
        chosen += [some[i] for i in np.unique(np.linspace(0, len(some) - 1, count).round().astype(int))]
    return chosen
