"""A record, cut into the half hours that each get one sea state."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy import ndimage

from moorsense.arrays import Floats, Mask
from moorsense.errors import InputError
from moorsense.records.channels import MOTIONS
from moorsense.records.record import GAP_STEPS, check_tilt, motions_of, times_of, usual_step, whole_rows
from moorsense.sensors.regrid import Regridder

WINDOW = 1800.0
"""[s]"""
NEEDED = 0.95
"""The share of a window that must have data."""
MIN_RATE, MAX_RATE = 0.5, 1000.0
_FROZEN = 20.0  # s without any change
_STILL = 1e-6  # m or rad: a range below it is no motion at all
_TURNING = math.radians(10)  # standard deviation of yaw
_WILD = 4.0  # times what one change in fifty departs from its neighbours by
_BRIDGED = 1.5  # s between two samples, or failing that 1.6 steps


@dataclass(frozen=True, kw_only=True)
class Window:
    middle: float
    """[s]"""
    step: float
    motion: Floats
    """(samples, 6), evenly sampled, with surge and sway along and across the window's mean heading."""
    known: Mask
    """(samples,): not in a gap."""
    modes: Sequence[int]
    """The motions that can be used."""
    mean_yaw: float
    flags: Sequence[str]

    @property
    def is_usable(self) -> bool:
        return bool(self.modes) and self.known.mean() >= NEEDED and "turning" not in self.flags

    def changes(self) -> tuple[Floats, bool]:
        """(samples, modes) from each sample to the next, nil in gaps, and whether any jumps were taken out.

        A step in a motion is one wild change and a spike is two. The median of their neighbours takes their place.
        """
        motion = self.motion[:, list(self.modes)].T.copy()
        changes = np.diff(motion, append=motion[:, -1:]) * (self.known & np.roll(self.known, -1))
        usual = np.array([ndimage.median_filter(row, size=5, mode="nearest") for row in changes])
        odd = np.abs(changes - usual)
        often_odd, often = np.quantile([odd, np.abs(changes)], 0.98, axis=2, keepdims=True)
        # A coarsely logged motion changes only now and then.
        wild = (odd > np.maximum(_WILD * often_odd, 2 * often)) & (often > 0)
        return np.where(wild, usual, changes).T, bool(wild.any())


def _frozen(time: Floats, values: Floats) -> Mask:
    """For each channel, whether it stood still for a while. A real motion never does, however coarsely it is logged.

    That is unless it is hardly larger than its own resolution.
    """
    frozen = np.zeros(values.shape[1], dtype=bool)
    for channel, column in enumerate(values.T):
        steps = np.abs(np.diff(column))
        if np.ptp(column) <= _STILL:
            frozen[channel] = np.ptp(column) == 0
        elif np.percentile(steps, 90) > 3 * steps[steps > 0].min():
            changes = np.concatenate([time[:1], time[1:][steps > 0], time[-1:]])
            rows = np.diff(np.flatnonzero(np.concatenate([[True], steps > 0, [True]])))
            frozen[channel] = ((np.diff(changes) > _FROZEN) & (rows > 5)).any()
    return frozen


def _evenly(time: Floats, motion: Floats, step: float) -> Floats:
    if np.abs(time - step * np.arange(len(time))).max() < 1e-4 * step:
        return motion
    regridder = Regridder(step=step, new_step=step, channels=6)
    return np.vstack([regridder.push(time, motion), regridder.finish()])


def _window(start: float, step: float, time: Floats, motion: Floats, modes: Sequence[int]) -> Window:
    count = round(WINDOW / step)
    even, known, mean_yaw = np.zeros((count, 6)), np.zeros(count, dtype=bool), 0.0
    patchy = np.isfinite(motion).sum(axis=0) < NEEDED * count
    motion = np.where(patchy, 0.0, motion)
    time, motion = time[whole := whole_rows(motion)], motion[whole]
    flags, modes = ["gap"] if patchy[list(modes)].any() else [], [mode for mode in modes if not patchy[mode]]
    if len(time) >= NEEDED * count / 2:
        motion = np.column_stack([motion[:, :5], np.unwrap(motion[:, 5])])
        mean_yaw = float(motion[:, 5].mean())
        flags += ["turning"] if motion[:, 5].std() > _TURNING else []
        frozen = _frozen(time, motion)
        if frozen[list(modes)].any():
            flags.append("frozen")
        cosine, sine = math.cos(mean_yaw), math.sin(mean_yaw)
        if abs(sine) > 0.05 and (frozen[:2].any() or not {0, 1} <= set(modes)):
            frozen[:2] = True  # each needs the other, to be turned
        modes = [mode for mode in modes if not frozen[mode]]
        motion[:, :2] = motion[:, :2] @ [[cosine, -sine], [sine, cosine]]
        for rows in np.split(np.arange(len(time)), np.flatnonzero(np.diff(time) > max(_BRIDGED, GAP_STEPS * step)) + 1):
            part = _evenly(time[rows] - time[rows[0]], motion[rows], step)
            first = max(round((time[rows[0]] - start) / step), 0)
            even[first : first + len(part)], known[first : first + len(part)] = part[: max(count - first, 0)], True
    if len(time) < NEEDED * count:
        known[:] = False
    if "gap" not in flags and (known.mean() < NEEDED or np.count_nonzero(np.diff(known, prepend=False)) > 2):
        flags.append("gap")
    return Window(
        middle=start + WINDOW / 2, step=step, motion=even, known=known, modes=modes, mean_yaw=mean_yaw, flags=flags
    )


def recorded_modes(record: xr.Dataset) -> list[int]:
    return [mode for mode, name in enumerate(MOTIONS) if name in record and np.isfinite(record[name].values).any()]


def gives_direction(modes: Sequence[int]) -> bool:
    """Waves from the other bow, or the other end, flip the signs of some motions and leave all else as it is.

    There are four patterns of signs, and it takes three of them to tell all four quarters apart.
    """
    return sum(not set(kind).isdisjoint(modes) for kind in ((2,), (0, 4), (1, 3), (5,))) >= 3


def windows(record: xr.Dataset, modes: Sequence[int]) -> Iterator[Window]:
    """Back to back from the first row, of the motions with these indices. A shorter rest is left out."""
    time = times_of(record)
    step = usual_step(time)
    if not 0.99 * MIN_RATE <= 1 / step <= 1.01 * MAX_RATE:
        raise InputError(f"it is sampled at {1 / step:.4g} Hz, and sea state needs {MIN_RATE:g} to {MAX_RATE:g} Hz")
    if (span := time[-1] - time[0] + step) < NEEDED * WINDOW:
        raise InputError(f"it lasts {span:.0f} s, and a sea state needs {NEEDED * WINDOW:,.0f} s of motion")
    if span / WINDOW > len(time):
        raise InputError(f"its {len(time):,} rows span {span:.3g} s. Check its times, or split it at its long gaps")
    unused = {name: ("time", np.zeros(len(time))) for i, name in enumerate(MOTIONS) if i not in modes}
    motion = motions_of(record.assign(unused) if unused else record)
    check_tilt(time, motion)
    for start in time[0] + WINDOW * np.arange(int(span / WINDOW + 1 - NEEDED)):
        rows = slice(*np.searchsorted(time, [start - step / 2, start + WINDOW - step / 2]))
        yield _window(float(start), step, time[rows], motion[rows], modes)
