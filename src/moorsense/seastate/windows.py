"""Cut the motion estimate into the half-hour windows that each get one sea state.

They hold the motion as it was measured, since smoothing would take wave energy with the noise. Nothing is screened or
checked here: a window's flags but `gap` and `turning` are those of the motion estimate.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask
from moorsense.descriptions import Point
from moorsense.errors import InputError
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Observation
from moorsense.estimation.regrid import Regridder
from moorsense.estimation.sampling import MAX_RATE, MIN_RATE
from moorsense.records.flags import Flag
from moorsense.records.record import GAP_STEPS, check_tilt, complete_rows, usual_step
from moorsense.sensors.description import Mru, Sensors

WINDOW = 1800.0
"""[s] of motion for one sea state, as in the sea-state paper."""
NEEDED = 0.95
"""The share of a window that must have data. This project's own choice, which lets short dropouts pass."""
_TURNING = math.radians(35)
"""[rad]: the standard deviation of yaw above which a window gives no sea state. This project's own choice: up to it,
the hull meets the waves as it would meet a short-crested sea on a steady heading."""
_HEADING_TIME = 50.0
"""[s] of each of the two running means that take the wave-frequency part off the yaw."""
_GLANCE = 20
"""The rows between looks at how each motion was observed, which changes only every few minutes."""
_BRIDGED = 1.5
"""[s]: the longest hole that is interpolated. This project's own choice, well under any wave period."""


@dataclass(frozen=True, kw_only=True)
class Window:
    """Half an hour of evenly sampled motion."""

    middle: float
    """[s] on the record's clock."""
    step: float
    """[s] between samples."""
    motion: Floats
    """(samples, 6) [m, rad], with surge and sway along and across the hull's heading. Nil in gaps."""
    known: Mask
    """(samples,): which samples are not in a gap."""
    modes: Sequence[int]
    """The indices of the motions that can be used."""
    mean_yaw: float
    """[rad]"""
    flags: Sequence[str]
    is_heave_filtered: bool = False
    """Whether the motion estimate tells of a high-pass filter that may have acted on heave."""
    mru: Mru | None = None
    """The MRU that measured heave, if it is described."""
    antenna: Point | None = None
    """[m] in body axes: where surge, sway and heave were measured, if no tilt is known to carry them to the origin."""
    draft: float = math.nan
    """[m]: the median, if it is logged or given."""

    @property
    def is_usable(self) -> bool:
        """Tell whether the window has enough motion, on a steady enough heading, to give a sea state."""
        return bool(self.modes) and self.known.mean() >= NEEDED and "turning" not in self.flags

    def changes(self) -> Floats:
        """Return the change (samples, modes) [m, rad] from each sample to the next, which is nil in gaps."""
        motion = self.motion[:, list(self.modes)]
        return np.diff(motion, axis=0, append=motion[-1:]) * (self.known & np.roll(self.known, -1))[:, np.newaxis]


def _evenly(time: Floats, motion: Floats, step: float) -> Floats:
    """Resample one continuous run, whose `time` [s] starts at 0, unless it is evenly sampled already."""
    if np.abs(time - step * np.arange(len(time))).max() < 1e-4 * step:
        return motion
    regridder = Regridder(step=step, new_step=step, channels=6)
    return np.vstack([regridder.push(time, motion), regridder.finish()])


def _along_and_across(motion: Floats, step: float) -> Floats:
    """Return surge and sway (samples, 2) [m] as the sum of their changes in axes that follow the hull's heading."""
    heading = scipy.ndimage.uniform_filter1d(motion[:, 5], count := round(_HEADING_TIME / step), mode="nearest")
    heading = scipy.ndimage.uniform_filter1d(heading, count, mode="nearest")
    position = motion[:, 0] + 1j * motion[:, 1]
    turned = np.cumsum(np.diff(position, prepend=0) * np.exp(-1j * heading))
    return np.column_stack([turned.real, turned.imag])


def _is_ever(estimate: MotionEstimate, *kinds: Observation) -> Mask:
    """Tell for each motion (6,) whether more of its rows than a window may lack were observed in one of these ways."""
    rows = estimate.observations[::_GLANCE]
    return np.isin(rows, kinds).sum(axis=0) > (1 - NEEDED) * len(rows)


def _with_sensors(window: Window, estimate: MotionEstimate, sensors: Sensors) -> Window:
    """Add what the sensors may have done to a window's motion. What filtered surge or sway may have filtered heave."""
    mru, has_tilt = sensors.motion_unit, np.isfinite(estimate.measured[:, 3:5]).any()
    if sensors.antennas and not has_tilt:
        weights = [antenna.accuracy**-2 for antenna in sensors.antennas]
        x, y, z = np.average([antenna.position for antenna in sensors.antennas], axis=0, weights=weights).tolist()
        return replace(window, antenna=(x, y, z))
    is_mru_heave = _is_ever(estimate, Observation.MRU_HEAVE)[2]
    is_filtered = is_mru_heave or _is_ever(estimate, Observation.HIGH_PASSED)[:3].any()
    return replace(window, is_heave_filtered=bool(is_filtered), mru=mru if is_mru_heave else None)


def _window(start: float, step: float, estimate: MotionEstimate, modes: Sequence[int]) -> Window:
    """Make the window that begins at `start` [s], from its rows of the motion estimate.

    A motion that froze, or has too few samples, is left out and flagged. One that is constant says nothing of the
    waves, and is left out without a flag. `frozen` also stands for the jump with which a channel comes back.
    A motion that should have moved and did not, or whose phases a filter has shifted, is left out as `unobserved`.
    Heave is kept in spite of a filter, which the methods allow for.
    """
    count, is_frozen = round(WINDOW / step), estimate.flags & Flag.FROZEN > 0
    is_distorted = _is_ever(estimate, Observation.HIGH_PASSED) & (np.arange(6) != 2)
    is_unobserved = np.isin(range(6), modes) & (is_distorted | _is_ever(estimate, Observation.CONSTANT))
    is_used = np.isin(range(6), modes) & ~np.isnan(estimate.measured[is_frozen]).any(axis=0) & ~is_unobserved
    is_used &= ~_is_ever(estimate, Observation.GIVEN_AS_ZERO)
    is_patchy = is_used & (np.isfinite(estimate.measured).sum(axis=0) < NEEDED * count)
    is_used &= ~is_patchy
    motion = np.where(is_used, estimate.measured, 0.0)
    time, motion = estimate.time[complete_rows(motion)], motion[complete_rows(motion)]
    flags = ["gap"] if is_patchy.any() else []
    if (estimate.flags & (Flag.FROZEN | Flag.SPIKE | Flag.JUMP)).any():
        flags.append("frozen" if is_frozen.any() else "jumps")
    flags += [Flag.UNOBSERVED.label] if is_unobserved.any() else []
    flags += [Flag.INCONSISTENT.label] if (estimate.flags & Flag.INCONSISTENT).any() else []
    even, known, mean_yaw = np.zeros((count, 6)), np.zeros(count, dtype=bool), 0.0
    if len(time) >= NEEDED * count / 2:
        motion[:, 5] = np.unwrap(motion[:, 5])
        mean_yaw = float(motion[:, 5].mean())
        flags += ["turning"] if motion[:, 5].std() > _TURNING else []
        is_used &= np.ptp(motion, axis=0) > 0
        if np.abs(np.sin(motion[:, 5])).mean() > 0.05:  # surge and sway each need the other, to be turned
            is_used[:2] = is_used[:2].all()
        motion[:, :2] = _along_and_across(motion, step)
        for rows in np.split(np.arange(len(time)), np.flatnonzero(np.diff(time) > max(_BRIDGED, GAP_STEPS * step)) + 1):
            first = max(round((time[rows[0]] - start) / step), 0)
            run = _evenly(time[rows] - time[rows[0]], motion[rows], step)[: max(count - first, 0)]
            even[first : first + len(run)] = run
            known[first : first + len(run)] = len(time) >= NEEDED * count
    if "gap" not in flags and (known.mean() < NEEDED or np.count_nonzero(np.diff(known, prepend=False)) > 2):
        flags.append("gap")
    middle, modes = start + WINDOW / 2, [mode for mode in modes if is_used[mode]]
    drafts = estimate.draft[np.isfinite(estimate.draft)]
    fields: dict[str, Any] = {"mean_yaw": mean_yaw, "draft": float(np.median(drafts)) if len(drafts) else math.nan}
    return Window(middle=middle, step=step, motion=even, known=known, modes=modes, flags=flags, **fields)


def recorded_modes(estimate: MotionEstimate) -> list[int]:
    """Return the indices of the motions that have any sample."""
    return np.flatnonzero(np.isfinite(estimate.measured).any(axis=0)).tolist()


def at_face_value(estimate: MotionEstimate) -> MotionEstimate:
    """Take all motions as measured, where a lack of drift is no sign of a filter that would mislead the method."""
    return replace(estimate, observations=np.full_like(estimate.observations, Observation.MEASURED))


def gives_direction(modes: Sequence[int]) -> bool:
    """Tell whether the motions with these indices can give the wave direction.

    Waves from the other side or the other end of the hull flip the signs of some motions, and leave all else as it
    is. There are four patterns of signs, and it takes three of them to tell all four quarters apart.
    """
    return sum(not set(kind).isdisjoint(modes) for kind in ((2,), (0, 4), (1, 3), (5,))) >= 3


def windows(estimate: MotionEstimate, modes: Sequence[int], sensors: Sensors | None = None) -> Iterator[Window]:
    """Cut a motion estimate into windows.

    Parameters
    ----------
    estimate : MotionEstimate
        The screened motion [m, rad]. Of a sensor log, only the rows with a sample of the MRU count.
    modes : sequence of int
        The indices of the motions to take.
    sensors : Sensors, optional
        The sensors that the motion came from, if they are described.

    Yields
    ------
    Window
        Back to back from the first row. A shorter rest is left out.
    """
    estimate = estimate[estimate.is_sampled]
    time, step = estimate.time, usual_step(estimate.time)
    span = time[-1] - time[0] + step
    if not 0.99 * MIN_RATE <= 1 / step <= 1.01 * MAX_RATE:
        raise InputError(f"the motion comes at {1 / step:.4g} Hz, and sea state needs {MIN_RATE:g} to {MAX_RATE:g} Hz")
    if span < NEEDED * WINDOW:
        raise InputError(f"the record lasts {span:.0f} s, and a sea state needs {NEEDED * WINDOW:,.0f} s of motion")
    if span / WINDOW > len(time):
        raise InputError(f"the record's {len(time):,} rows span {span:.3g} s. Check its times, or split it at its gaps")
    check_tilt(time, estimate.measured)
    for start in time[0] + WINDOW * np.arange(int(span / WINDOW + 1 - NEEDED)):
        rows = slice(*np.searchsorted(time, [start - step / 2, start + WINDOW - step / 2]))
        yield _with_sensors(_window(float(start), step, estimate[rows], modes), estimate[rows], sensors or Sensors())
