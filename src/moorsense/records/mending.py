"""Mend motions that were logged wrongly, as the user's options ask. Nothing here is ever applied unasked.

The steps come in this order: swap, negate, scale, latency, heave filter, reference point. So every option but the
first names a motion as it is after the swap.
"""

import math

import numpy as np
import xarray as xr

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError, argument
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import motion_at_origin
from moorsense.records.options import ReadOptions
from moorsense.records.record import motions_of, times_of, usual_step, values_of, values_or_nan

LONGEST_LATENCY = 10.0
"""[s], as for a described sensor."""
CUTOFFS = (15.0, 3600.0)
"""[s]: the range of a heave filter's period. A shorter one has removed the swell, which nothing can bring back."""
_LONGEST_INTERVAL = 2.5
"""[s] between two samples that are interpolated across. It is a little more than the slowest rate allows."""
_MEMORY, _STAGES = 10.0, 4
"""The time constant [s] and the number of the lags that undo a heave filter. Our own choice: 6 % at worst for 25 s."""


def heave_filter(frequency: Floats, cutoff: float) -> Complexes:
    """Return the response at frequencies [rad/s] of an MRU's second-order Butterworth high-pass of a period [s]."""
    ratio = math.tau / cutoff / (1j * frequency)
    return 1 / (1 + math.sqrt(2) * ratio + ratio**2)


def mended_motions(options: ReadOptions) -> list[str]:
    """List the motions that the options change, and refuse options that make no sense."""
    swapped = [name for pair in options.swap for name in pair]
    named = {"swap": swapped, "negate": options.negate, "scale": options.scale, "latency": options.latency}
    for option, names in named.items():
        if unknown := [name for name in names if name not in MOTIONS]:
            raise InputError(f"{argument(option)}: '{unknown[0]}' is not one of {', '.join(MOTIONS)}")
        if len(set(names)) < len(names):
            raise InputError(f"{argument(option)} takes each motion once")
    if any(len(pair) != 2 or len({MOTIONS.index(name) < 3 for name in pair}) > 1 for pair in options.swap):
        raise InputError(f"{argument('swap')} takes pairs of two translations or two angles, such as roll and pitch")
    if not all(1e-6 <= factor <= 1e6 for factor in options.scale.values()):
        raise InputError(f"{argument('scale')} takes positive factors. Change a sign with {argument('negate')}")
    if not all(abs(seconds) <= LONGEST_LATENCY for seconds in options.latency.values()):
        raise InputError(f"{argument('latency')} goes from {-LONGEST_LATENCY:g} to {LONGEST_LATENCY:g} s")
    if options.heave_cutoff is not None and not CUTOFFS[0] <= options.heave_cutoff <= CUTOFFS[1]:
        raise InputError(f"{argument('heave_cutoff')} goes from {CUTOFFS[0]:g} to {CUTOFFS[1]:g} s")
    if options.reference_point is not None and not np.isfinite(options.reference_point).all():
        raise InputError(f"{argument('reference_point')} needs three finite numbers, not {options.reference_point}")
    changed = {name for names in named.values() for name in names} | {"heave" if options.heave_cutoff else ""}
    return [name for name in MOTIONS if name in changed or (options.reference_point and name in MOTIONS[:3])]


def _cubic_at(wanted: Floats, time: Floats, values: Floats, *, wraps: bool) -> Floats:
    """Interpolate values at other times [s] through the four nearest samples, or two beside a gap. A gap is NaN."""
    is_known = np.isfinite(values)
    time = np.concatenate([[-2e300, -1e300], time[is_known], [1e300, 2e300]])
    nearest = np.searchsorted(time, wanted + 1e-6)[:, np.newaxis] + np.arange(-2, 2)
    since, samples = time[nearest] - wanted[:, np.newaxis], np.pad(values[is_known], 2)[nearest]
    changes = samples - samples[:, 1:2]
    changes = (changes + math.pi) % math.tau - math.pi if wraps else changes
    is_close, change = np.diff(since) <= _LONGEST_INTERVAL, changes[:, 2] * since[:, 1] / (since[:, 1] - since[:, 2])
    at, is_inner = since[is_close.all(axis=1)], is_close.all(axis=1)
    weights = [np.prod([at[:, j] / (at[:, j] - at[:, i]) for j in range(4) if j != i], axis=0) for i in range(4)]
    change[is_inner] = np.sum(np.transpose(weights) * changes[is_inner], axis=1)
    return np.where(is_close[:, 1] | (since[:, 1] > -1e-6), samples[:, 1] + change, np.nan)


class _HeaveRestorer:
    """Undoes an MRU's heave filter in the waves, from the past alone.

    The exact inverse would integrate noise twice. This one is a sum of leaky integrals of the heave's changes, fitted
    to the inverse at periods of 4 to 18 s. It leaves the mean as it is.
    """

    def __init__(self, cutoff: float, step: float) -> None:
        frequency, self._kept = np.geomspace(0.35, 1.5, 30), math.exp(-step / _MEMORY)
        delay = np.exp(-1j * frequency * step)[:, np.newaxis]
        stages = (1 - delay) * ((1 - self._kept) / (1 - self._kept * delay)) ** np.arange(1, _STAGES + 1)
        wanted = 1 / heave_filter(frequency, cutoff) - 1
        self._weights = np.linalg.lstsq(np.vstack([stages.real, stages.imag]), np.append(wanted.real, wanted.imag))[0]
        self._states = np.zeros((_STAGES, 1))
        self._last: Floats = np.empty(0)

    def restored(self, heave: Floats) -> Floats:
        """Take the next samples [m], without NaN."""
        from scipy.signal import lfilter

        stage = np.diff(heave, prepend=self._last if len(self._last) else heave[0])
        self._last = heave[-1:]
        for weight, state in zip(self._weights, self._states, strict=True):
            stage, state[:] = lfilter([1 - self._kept], [1, -self._kept], stage, zi=state)
            heave = heave + weight * stage
        return heave


class Mender:
    """Takes rows in chunks, and gives them back mended, `delay` later. `step` [s] is the heave's sample interval.

    A row has the six motions [m, rad], with NaN for what is missing, and then any other columns, which pass through.
    """

    def __init__(self, options: ReadOptions, step: float) -> None:
        self._options, self._order = options, list(range(6))
        for first, second in ([MOTIONS.index(name) for name in pair] for pair in options.swap):
            self._order[first], self._order[second] = second, first
        self._factors = [options.scale.get(name, 1.0) * (-1 if name in options.negate else 1) for name in MOTIONS]
        self._restorer = _HeaveRestorer(options.heave_cutoff, step) if options.heave_cutoff else None
        self._kept: Floats | None = None
        self._given = -math.inf
        self.delay = max(max(options.latency.values()) + 2 * step, 0.0) if options.latency else 0.0
        """[s] for which a row waits for the samples that come late."""

    def push(self, time: Floats, rows: Floats, *, is_last: bool = False) -> tuple[Floats, Floats]:
        """Take the next times [s] and rows, and return those that are ready. With `is_last`, all are."""
        table = np.column_stack([time, rows[:, self._order] * self._factors, rows[:, 6:]])
        table = table if self._kept is None else np.vstack([self._kept, table])
        latest = table[:, 0].max(initial=-math.inf)
        ready = table[(table[:, 0] > self._given) & ((table[:, 0] + self.delay <= latest + 1e-6) | is_last)]
        time, motion = ready[:, 0], ready[:, 1:7]
        for name, seconds in self._options.latency.items():
            own = motion[:, MOTIONS.index(name)]
            later = _cubic_at(time + seconds, table[:, 0], table[:, 1 + MOTIONS.index(name)], wraps=name == "yaw")
            own[np.isfinite(own)] = later[np.isfinite(own)]
        if self._restorer and (is_known := np.isfinite(motion[:, 2])).any():
            motion[is_known, 2] = self._restorer.restored(motion[is_known, 2])
        if self._options.reference_point is not None:
            motion[:] = motion_at_origin(motion, self._options.reference_point)
        self._given = time.max(initial=self._given)
        self._kept = table[table[:, 0] > self._given - LONGEST_LATENCY - 2 * _LONGEST_INTERVAL]
        return time, ready[:, 1:]


def mended(record: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    """Apply the options that mend motions to a whole record. Its translations are then those of the origin."""
    if not (names := mended_motions(options)):
        return record
    if options.reference_point is not None:
        motions_of(record)  # which refuses a record that lacks one
        record = record.assign_attrs(reference_point=list(options.reference_point))
    for name in names:
        values_of(record, name)
    time, motion = times_of(record), np.column_stack([values_or_nan(record, name) for name in MOTIONS])
    step = usual_step(time[np.isfinite(motion[:, 2])]) if options.heave_cutoff else 0.0
    _, motion = Mender(options, step).push(time, motion, is_last=True)
    return record.assign({name: record[name].copy(data=motion[:, MOTIONS.index(name)]) for name in names})
