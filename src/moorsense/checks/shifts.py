"""Find motion that is faster than a hull's, and above all a shift of the position across a gap.

A GNSS receiver that comes back on another datum or reference station leaves such a step. The position's changes on
both sides of the gap are fitted with an autoregressive model, which then bridges the gap. The step is what the bridge
leaves over. The limits are this project's own, set so that no storm and no line failure in a gap passes for a shift.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from moorsense.arrays import Floats
from moorsense.checks.doubts import Doubt, listed
from moorsense.checks.faults import Mislabelling
from moorsense.checks.wording import Wording
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Part
from moorsense.records.channels import MOTIONS
from moorsense.records.flags import Flag

DELAY = 45.0
"""[s] of position after a gap that are awaited before it is judged."""
_BEFORE = 400.0
"""[s] of position before a gap that the model is fitted to."""
_SHORTEST_GAP = 2.0
"""[s]. The screening bridges anything shorter, and finds its jumps."""
_LONGEST_BRIDGE = 90.0
"""[s]. In a longer gap, a line may fail and the hull come to rest again, so that only its speed sets a limit."""
_COMES_BACK = 280.0
"""[s] within which a jump that the screening takes out may still come back, as a passing error of the receiver does."""
_MOST_REJECTED = 0.1
"""The share of a translation's samples that the screening may leave out as impossibly fast."""
_MOST_REPORTED = 6
"""The shifts that are reported of one estimate. More would only say the same."""
_ORDER = 12
"""The past seconds that predict the next change. They span a wave period."""
_SIGMAS, _SMALLEST = 5.0, 1.0
"""A shift lies beyond this many of its standard errors, plus this many metres."""
_FASTEST, _FURTHEST_SWING = 2.5, 25.0
"""The speed [m/s] that no moored hull drifts at, and the range [m] of its wave-frequency motion in any storm."""


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A step in the measured position that the hull could not have made."""

    start: float
    """[s]: the last position before the step."""
    end: float
    """[s]: the first position after it."""
    size: tuple[float, float]
    """[m] in surge and sway."""
    limit: float
    """[m]: the largest step that the hull could have made."""

    def doubt(self, until: float) -> Doubt:
        """Say that the position is in doubt, from the shift until a time [s]."""
        surge, sway = np.abs(self.size)
        text = (
            f"The position is in doubt: it shifts by {math.hypot(surge, sway):.1f} m ({surge:.1f} m in surge and "
            f"{sway:.1f} m in sway) in the {self.end - self.start:.3g} s up to {self.end:.0f} s, where the hull could "
            f"have moved {self.limit:.1f} m. A GNSS receiver does that when its datum or its reference station "
            "changes. Find out which side is right, and take the shift out of the other, or assess each side with its "
            "own `sensors.datum`."
        )
        return Doubt(code="input-position-shift", start=self.end, end=until, text=text, subject=f"{self.end:.0f}")


def _each_second(time: Floats, position: Floats, grid: Floats) -> Floats:
    """Interpolate positions (rows, 2) [m] to a grid [s], with NaN in their gaps."""
    after = np.searchsorted(time, grid).clip(1, len(time) - 1)
    is_known = (time[after] - time[after - 1] <= _gap_of(time)) & (grid >= time[0]) & (grid <= time[-1])
    return np.column_stack([np.where(is_known, np.interp(grid, time, values), np.nan) for values in position.T])


def _gap_of(time: Floats) -> float:
    """Return the interval [s] beyond which two of these times have a gap between them."""
    return max(_SHORTEST_GAP, 1.6 * float(np.median(np.diff(time)))) + 1e-6


def _bridged_step(values: Floats, after: int) -> tuple[float, float]:
    """Return the step [m] that begins at an index of values (seconds,) [m] with gaps, and the limit [m] for it."""
    runs = sliding_window_view(np.diff(values), _ORDER + 1)
    runs = runs[np.isfinite(runs).all(axis=1)]
    if len(runs) < 4 * _ORDER:
        return 0.0, math.inf
    past, change = runs[:, :-1], runs[:, -1]
    weights = np.linalg.solve(past.T @ past + 1e-4 * len(runs) * np.eye(_ORDER), past.T @ change)
    scatter = max(float(np.std(change - past @ weights)), 0.01) * math.sqrt(1 + 4 * _ORDER / len(runs))
    last = int(np.flatnonzero(np.isfinite(values[:after]))[-1])
    first = max(last - 3 * _ORDER, int(np.isfinite(values).argmax()))
    near, is_after = values[first:] - values[last], np.arange(first, len(values)) >= after
    whitening = scipy.linalg.convolution_matrix(np.convolve([1, *-weights[::-1]], [1, -1]), len(near), mode="valid")
    design = np.column_stack([whitening @ is_after, whitening[:, np.isnan(near)]])
    inverse = np.linalg.inv(design.T @ design + 1e-9 * np.eye(design.shape[1]))
    step = float(inverse[0] @ design.T @ whitening @ np.nan_to_num(near))

    # A load that sets in during the gap moves the hull too, but leaves it with another speed.
    means = np.convolve(values, np.hanning(21) / 10, "same")
    means[:10] = means[-10:] = np.nan
    speed = (means[8:] - means[:-8]) / 8
    before, later = (part[np.isfinite(part)] for part in (speed[:last], speed[after:]))
    if not (len(before) and len(later)):
        return 0.0, math.inf
    pushed = np.abs(later - before[-1]).max() * (after - last) / 2
    return step, _SIGMAS * scatter * math.sqrt(inverse[0, 0]) + pushed + _SMALLEST


def _shift_at(time: Floats, position: Floats, row: int) -> Shift | None:
    """Judge the gap that follows a row of positions (rows, 2) [m]."""
    start, end = float(time[row]), float(time[row + 1])
    size, limit = position[row + 1] - position[row], _FASTEST * (end - start) + _FURTHEST_SWING
    if end - start <= _LONGEST_BRIDGE:
        near = slice(*np.searchsorted(time, [start - _BEFORE, end + DELAY]))
        seconds = np.arange(-math.floor(end - time[near][0]), math.floor(time[near][-1] - end) + 1)
        values = _each_second(time[near], position[near], end + 1e-6 + seconds)
        if np.isfinite(values[seconds < 0]).any():
            steps, limits = np.transpose([_bridged_step(one, int(-seconds[0])) for one in values.T])
            if (np.abs(steps) > limits).any():
                size, limit = steps, float(limits[np.argmax(np.abs(steps) / limits)])
    return Shift(start=start, end=end, size=(size[0], size[1]), limit=limit) if np.hypot(*size) > limit else None


def lasting_jumps(estimate: MotionEstimate) -> Iterator[Shift]:
    """Yield the steps between two samples that the screening took out, and that never came back. Sizes have no sign."""
    is_jump = (estimate.flags & (Flag.JUMP | Flag.SPIKE) > 0) | np.isnan(estimate.measured[:, 0])
    for first, after in np.flatnonzero(np.diff(is_jump, prepend=False, append=False)).reshape(-1, 2):
        start, end, last = estimate.time[[max(first - 1, 0), first, after - 1]]
        is_lasting = last - end > _COMES_BACK or (after == len(is_jump) and last - end > DELAY)
        taken_out = estimate.uncertainty[first:after, :2][estimate.flags[first:after] & Flag.JUMP > 0]
        if first and is_lasting and len(taken_out) > (after - first) / 2:
            size = np.sqrt((taken_out[0] ** 2 - estimate.uncertainty[first - 1, :2] ** 2).clip(min=0))
            if np.hypot(*size) > (limit := _SMALLEST + _FASTEST * (end - start)):
                yield Shift(start=start, end=end, size=(size[0], size[1]), limit=limit)


class ShiftDetector:
    """Takes the measured position in chunks, and gives each `Shift` across a gap `DELAY` after that gap's end."""

    def __init__(self) -> None:
        self._time: Floats = np.empty(0)
        self._position: Floats = np.empty((0, 2))
        self._judged = -math.inf
        self.is_waiting = False
        """Whether a gap has ended and is not yet judged."""

    def push(self, time: Floats, position: Floats, *, is_last: bool = False) -> list[Shift]:
        """Take the next times [s] with their surge and sway (rows, 2) [m]. A gap is missing rows, or NaN."""
        is_known = np.isfinite(position).all(axis=1)
        time, position = np.append(self._time, time[is_known]), np.vstack([self._position, position[is_known]])
        shifts, self.is_waiting = [], False
        if len(time) > 2:
            for row in np.flatnonzero((np.diff(time) > _gap_of(time)) & (time[1:] > self._judged)):
                self.is_waiting = bool(time[-1] < time[row + 1] + DELAY) and not is_last
                if self.is_waiting:
                    break
                self._judged = time[row + 1]
                shifts.append(_shift_at(time, position, int(row)))
            first = max(np.searchsorted(time, time[-1] - DELAY - _LONGEST_BRIDGE - _BEFORE) - 1, 0)
            time, position = time[first:], position[first:]
        self._time, self._position = time, position
        return [shift for shift in shifts if shift]


def shift_doubts(estimate: MotionEstimate) -> Iterator[Doubt]:
    """Yield a doubt for each shift of the position, which lasts until another undoes it or the motion ends."""
    is_observed = estimate.observed(Part.LOW_FREQUENCY)[:, :2].all(axis=1, keepdims=True)
    across_gaps = ShiftDetector().push(
        estimate.time, np.where(is_observed, estimate.measured[:, :2], np.nan), is_last=True
    )
    shifts = sorted([*across_gaps, *lasting_jumps(estimate)], key=lambda shift: shift.end)
    del shifts[_MOST_REPORTED:]
    while shifts:
        shift, until = shifts.pop(0), float(estimate.time[-1])
        if shifts and np.hypot(*np.add(shift.size, shifts[0].size)) < 0.3 * np.hypot(*shift.size):
            until = shifts.pop(0).start
        yield shift.doubt(until)


def speed_doubt(estimate: MotionEstimate, wording: Wording | None) -> Doubt | None:
    """Doubt the translations of which the screening left out many samples, as it does those in cm or mm."""
    has_sensor = estimate.observed(Part.WAVE_FREQUENCY)[:, :3] & np.isfinite(estimate.measured[:, :3]).any(axis=0)
    is_left_out = np.isnan(estimate.measured[:, :3]) & has_sensor & (estimate.flags & Flag.SPIKE > 0)[:, np.newaxis]
    shares = is_left_out.sum(axis=0) / max(len(estimate), 500)
    if shares.max() <= _MOST_REJECTED:
        return None
    modes = tuple(np.flatnonzero(shares > _MOST_REJECTED / 10).tolist())
    modes = (0, 1, 2) if len(modes) > 1 and 2 in modes else (0, 1) if 2 not in modes else modes
    text = (
        f"In {100 * shares.max():.0f} % of the rows the {MOTIONS[shares.argmax()]} changes faster than a hull can, so "
        f"it was left out. The limit is {100 * _MOST_REJECTED:.0f} %. Either its sensor is faulty, or the unit of the "
        f"{listed([MOTIONS[mode] for mode in modes])} is wrong"
    )
    doubt = Doubt(code="input-speed", start=float(estimate.time[0]), end=float(estimate.time[-1]), text=f"{text}.")
    if not wording or (wording.is_log and modes != (2,)):
        return doubt
    remedies = tuple(wording.mending(Mislabelling(scaled=modes, factor=one), None)[1] for one in (0.001, 0.01))
    return replace(doubt, text=f"{text}: {', or '.join(map(wording.advice, remedies))}.", remedies=remedies)
