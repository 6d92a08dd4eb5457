"""Prepare the records for a fit: check them, find the clock offset, and cut them into windows."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy
import xarray as xr

from moorsense.errors import InputError, argument, concerning
from moorsense.floater.description import Installation
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import mesh_of
from moorsense.mooring.retensioning import Event, after
from moorsense.mooring.topology import network_of
from moorsense.progress import Progress
from moorsense.records.record import name_of, times_of
from moorsense.tension.calibration.windows import CalibrationWindow, Recording, seconds_with_readings, select_windows
from moorsense.tension.reference import TrainingSource, channels_to_learn, training_source

_LEAST_TIME, _CLOCK_TIME = 300.0, 2000.0
"""The valid readings [s] that a line needs, and the most of them that are searched for the clock. Our own choices."""
_LARGEST_LAG, _LAG_STEP = 200.0, 0.25
"""The largest clock offset [s] that is searched, and the spacing [s] of the search. Our own choices."""
_LOWEST_FREQUENCY = 0.03
"""The frequency [Hz] below which that search ignores tension, since low-frequency motion says little about time."""
_CLEARLY_BETTER = 0.7
"""The most that a clock offset may leave unexplained, as a share of what no offset leaves. Our own choice."""


@dataclass(frozen=True)
class TrainingData:
    """The windows that a fit works on, and the records that they came from."""

    design: Installation
    """The installation as described, with which the records were read."""
    windows: Sequence[CalibrationWindow]
    lines: Sequence[int]
    """The numbers of the lines with enough valid readings."""
    left_out: Mapping[int, Mapping[str, float]]
    """The time [s] that is left out for each fault, for every line with a load cell."""
    clock_offset: float
    """The offset [s] that has been taken off the readings' times, beyond the described one."""
    sources: list[TrainingSource]

    @property
    def numbers(self) -> tuple[int, ...]:
        """The numbers of the fitted mooring's lines: the described ones, or else those with enough readings."""
        return tuple(range(1, len(self.design.mooring.lines) + 1) or self.lines)


def single_line_mooring(mooring: Mooring, line: int, past: frozenset[Event]) -> Mooring:
    """Return a mooring of the line with this number, and then any that are joined to it, after the events `past`."""
    network = network_of(mooring, line - 1)
    return after(network.mooring, [(network.indices.index(index), n) for index, n in past if index in network.indices])


def as_designed(mooring: Mooring, line: int, past: frozenset[Event]) -> Mooring:
    """Return the same after only those past re-tensionings whose payout is known."""
    known = frozenset((index, n) for index, n in past if mooring.lines[index].retensioned[n].paid_out is not None)
    return single_line_mooring(mooring, line, known)


def simulation_cost(mooring: Mooring, lines: Sequence[int] = ()) -> float:
    """Return the cost [element steps] of simulating the lines with these numbers, or else all, for one second."""
    meshes = (mesh_of(network_of(mooring, line - 1)) for line in lines or range(1, len(mooring.lines) + 1))
    return sum(sum(mesh.counts) / mesh.step for mesh in meshes)


def _clock_offset(windows: Sequence[CalibrationWindow], lines: Sequence[int], mooring: Mooring) -> float:
    """Return the time [s] by which the load cells' clock is ahead, or 0 if no offset is clearly better than none.

    The offset is the lag at which a linear regression explains the most of the wave-frequency tension. The regressor is
    the described line's tension, which resolves 0.5 s. With no description it is the six motions, which resolve 2 s.
    """
    reach = round(_LARGEST_LAG / _LAG_STEP)
    lags, explained, count = np.arange(-reach, reach + 1), np.zeros(2 * reach + 1), 0
    high_pass = scipy.signal.butter(2, _LOWEST_FREQUENCY, "highpass", fs=1 / _LAG_STEP, output="sos")
    for line, window in ((n, one) for n in lines for one in select_windows(windows, n, _CLOCK_TIME)):
        if mooring.lines:
            with concerning(f"line {line}"):
                run = window.run(as_designed(mooring, line, window.past))
            time, regressors = run.time, run.tension[np.newaxis]
        else:
            time, regressors = window.samples.time, window.lagged_motion(window.samples.time, (-1.5, 0, 1.5))
        readings = window.readings[line]
        grid = np.arange(readings.time[0], readings.time[-1], _LAG_STEP)
        if len(grid) < reach / 4:
            continue
        series = scipy.signal.sosfiltfilt(high_pass, [np.interp(grid, time, one) for one in regressors])
        tension = scipy.signal.sosfiltfilt(high_pass, np.interp(grid, readings.time, readings.tension))
        _, sizes, basis = np.linalg.svd(series, full_matrices=False)
        lag = lags[np.abs(lags) < len(grid) / 2]
        power = sum(
            scipy.signal.correlate(tension, one)[lag + len(grid) - 1] ** 2 for one in basis[sizes > 1e-4 * sizes[0]]
        )
        explained[lag + reach] += power / (tension @ tension + 1e-9) / (1 - abs(lag) / len(grid))
        count += 1
    left = 1.02 * count - np.minimum(explained, count)
    is_none = np.abs(lags) * _LAG_STEP <= (0.5 if mooring.lines else 2)
    return float(_LAG_STEP * lags[left.argmin()]) if left.min() < _CLEARLY_BETTER * left[is_none].min() else 0.0


def training_data(
    records: Sequence[xr.Dataset], design: Installation, until: float, progress: Progress
) -> TrainingData:
    """Prepare each record up to the time `until` [s]. Raise InputError if no line has enough valid readings."""
    if not records:
        raise InputError("fitting needs at least one record")
    mooring, recordings, sources, count = design.mooring, [], [], len(design.mooring.lines)
    spans = sorted(tuple(times_of(record)[[0, -1]]) for record in records)
    is_undated = any(isinstance(event.at, float) for line in mooring.lines for event in line.retensioned)
    if is_undated and any(later[0] < earlier[1] for earlier, later in pairwise(spans)):
        raise InputError("a re-tensioning in seconds needs records on one clock, and these overlap. Use timestamps")
    for done, whole in enumerate(records, 1):
        channels, record = channels_to_learn(whole, mooring.moordyn_lines), whole.isel(time=times_of(whole) <= until)
        with concerning(name_of(record)):
            if 0 < count < max(channels):
                raise InputError(f"there is a tension for line {max(channels)}, but the floater has {count} lines")
            if record.sizes["time"] < 2:
                remedy = f" up to {until:g} s. Raise {argument('until')}" if until < math.inf else ""
                raise InputError(f"the record has no motion{remedy}")
            recordings.append(Recording(record, channels, design))
        sources.append(training_source(record, float(record["time"][-1])))
        progress("Checking the records", done / len(records))
    measured = sorted({line for recording in recordings for line in recording.left_out})
    windows = [window for recording in recordings for window in recording.windows(0, checked=False)]
    offset = _clock_offset(windows, measured, mooring)
    windows = [window for recording in recordings for window in recording.windows(offset, checked=True)]
    left_out = {line: sum((r.left_out.get(line, Counter()) for r in recordings), Counter[str]()) for line in measured}
    lines = [line for line in measured if seconds_with_readings(windows, line) >= _LEAST_TIME]
    if not lines:
        faults = " and ".join(sum(left_out.values(), Counter()))
        need = f"a line needs {_LEAST_TIME:.0f} s of continuous motion with valid tension, and an hour is better"
        remedy = f". The load cells are {faults}. Check their columns and their clock" if faults else ""
        raise InputError(f"there is too little to fit on: {need}{remedy}")
    return TrainingData(design, windows, lines, left_out, clock_offset=offset, sources=sources)
