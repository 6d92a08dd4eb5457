"""Take spikes, jumps and frozen runs out of a sensor's channels, without any delay.

This is the one screening: of the six motions, and of each GNSS antenna, MRU and compass in a log. It uses the past
alone. The kernels are compiled, and their values are in metres.

Each channel has an autoregressive predictor of its next change, fitted by ridge regression to its recent past. A sample
that is far from the prediction is an outlier: a wild GNSS fix is rejected here, in `_screen_sample`. The prediction
takes its place, and later samples lose the same offset until they come back or the offset has faded.

A storm is not stationary, so the limit does not rest on the usual residual alone. `_limit` follows the largest recent
residual and speed at once: a wave group announces itself, and only a hull that moves fast is knocked hard.

No standard gives the limits. They are this project's own, set so that clean records raise no flag.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moorsense.arrays import Floats, Integers, Stack
from moorsense.compiling import compiled, inlined, internal, solve_in_place
from moorsense.records.flags import Flag

_ORDER = 6
"""The number of past changes that predict the next."""
_WARM_UP = 3 * _ORDER
"""The number of samples before the predictions are trusted."""
_LONGEST_HOLE = 2.0
"""[s] across which a sample is still predicted."""
_MEMORY = 120.0
"""[s] of the past that the predictor and its error are fitted to, and over which a peak of speed fades."""
_RIDGE = 0.01**2
"""[m2]: the predictor is never so sharp that a centimetre of noise would upset it."""
_SIGMAS, _SMALLEST = 8.0, 0.15
"""An outlier lies beyond this many standard deviations of the residual, and beyond this many metres."""
_ACCELERATION, _SPEED = 1.0, 30.0
"""An acceleration [m/s2] that may set in at any time, and a speed [m/s] that no hull reaches."""
_GROWTH, _RESIDUAL_MEMORY = 3.0, 10.0
"""A residual may be this many times the largest recent one, which fades with this time constant [s]."""
_VIOLENT, _HARDEST_KNOCK = 3.0, 2.0
"""At this recent peak [m/s], a wave may change the speed at once by as much. The limit is this many peaks."""
_HELD, _FADED = 300.0, 600.0
"""[s] after a jump until its offset begins to fade, and until it has faded."""
_FROZEN_TIME, _FROZEN_QUANTA = 3.0, 50
"""A frozen channel has stood still this long [s], and should have moved by this many times its resolution."""
_SPEED_MEMORY, _RANGE_MEMORY, _NEVER_MOVED = 5.0, 30.0, 60.0
"""[s] over which a channel's speed and range are averaged, and after which one that must move is frozen."""
_MOVING_SPEED, _MOVING_REVERSALS, _MOVING_QUANTA = 0.002, 6, 5
"""A channel that usually moves has this speed [m/s], this many reversals, and a range of this many resolutions."""
_SPIKE, _JUMP, _FROZEN = int(Flag.SPIKE), int(Flag.JUMP), int(Flag.FROZEN)

_CHANNEL = np.dtype(
    [("changes", float, (_ORDER,)), ("weights", float, (_ORDER,)), ("moments", float, (_ORDER, _ORDER + 1))]
    + [(name, float) for name in ("time", "value", "error", "peak_residual", "peak_speed", "offset", "jumped_at")]
    + [(name, float) for name in ("raw", "raw_time", "still", "speed", "resolution", "direction", "high", "low")]
    + [(name, np.int64) for name in ("known", "fitted", "outliers", "reversals", "awaits_agreement")],
    align=True,
)
"""The state of one channel, which the kernels call `c`. Lengths are in m and times in s.

changes, weights, moments   the last changes, the predictor's weights on them, and its normal equations
time, value                 the last sample that was accepted or replaced
error                       the variance of the predictor's residual
peak_residual, peak_speed   the largest of late, in samples that were accepted
offset, jumped_at           what is being taken out after a jump, and when that was
raw, raw_time, still        the last sample as it came, and for how long the channel has not changed
speed, resolution           its usual rate of change, and its smallest recent change
direction, reversals        its last change, and how often the sign of that has turned
high, low                   its recent range
known, fitted               the changes known since the last hole, and those that the predictor was fitted to
outliers                    the outliers that have come in a row
awaits_agreement            whether no two samples have agreed yet
"""


@inlined
def _is_frozen(c: Any, step: float) -> bool:
    """Tell whether a channel that usually moves has stood still for too long."""
    usually_moves = (
        c.reversals >= _MOVING_REVERSALS and c.speed > _MOVING_SPEED and c.high - c.low > _MOVING_QUANTA * c.resolution
    )
    return (
        usually_moves and c.still > max(_FROZEN_TIME, 3.5 * step) and c.still * c.speed > _FROZEN_QUANTA * c.resolution
    )


@inlined
def _track_movement(c: Any, time: float, raw: float, step: float) -> float:
    """Follow a channel's speed, range and resolution. Return how far [m] it may lag by repeating its last value."""
    change, was_still = raw - c.raw, c.still
    if not math.isnan(change):
        c.still += min(time - c.raw_time, 2 * step)
        if change:
            c.speed += (min(abs(change) / c.still, _SPEED) - c.speed) * min(c.still / _SPEED_MEMORY, 0.5)
            c.resolution = min(abs(change), c.resolution * 1.01) if c.direction else abs(change)
            kept = math.exp(-c.still / _RANGE_MEMORY) if c.direction else 0.0
            c.high, c.low = raw + kept * max(c.high - raw, 0.0), raw - kept * max(raw - c.low, 0.0)
            c.reversals += change * c.direction < 0
            c.direction, c.still = change, 0.0
    c.raw, c.raw_time = raw, time
    if was_still < _LONGEST_HOLE:  # a logger may be holding a slower sensor's sample
        return (_SPEED if c.fitted < _WARM_UP else max(4 * c.speed, c.peak_speed)) * was_still
    return 4 * c.speed * was_still if c.reversals >= _MOVING_REVERSALS else 0.0


@inlined
def _advance(c: Any, change: float) -> None:
    """Move the channel on by one change."""
    for i in range(_ORDER - 1, 0, -1):
        c.changes[i] = c.changes[i - 1]
    c.changes[0] = change
    c.value += change
    c.known += 1


@inlined
def _next_change(c: Any) -> float:
    """Predict the channel's next change."""
    change = 0.0
    for i in range(_ORDER):
        change += c.weights[i] * c.changes[i]
    return change


@internal
def _update_predictor(c: Any, change: float, residual: float, step: float) -> None:
    """Add an accepted change to the normal equations, and now and then solve them anew."""
    c.fitted += 1
    share = max(1 / c.fitted, step / _MEMORY)
    c.error += share * (residual**2 - c.error)
    c.peak_residual = max(abs(residual), c.peak_residual * math.exp(-step / _RESIDUAL_MEMORY))
    c.peak_speed = max(abs(change + c.changes[0]) / (2 * step), c.peak_speed * math.exp(-step / _MEMORY))
    for i in range(_ORDER):
        c.moments[i, _ORDER] += share * (c.changes[i] * change - c.moments[i, _ORDER])
        for j in range(_ORDER):
            c.moments[i, j] += share * (c.changes[i] * c.changes[j] - c.moments[i, j])
    if c.fitted % (_ORDER if c.fitted < 200 else 50) == 0:
        matrix = np.empty((_ORDER, _ORDER))
        for i in range(_ORDER):
            for j in range(_ORDER):
                matrix[i, j] = c.moments[i, j] + (i == j) * (_RIDGE + c.moments[0, 0] / c.fitted)
            c.weights[i] = c.moments[i, _ORDER]
        solve_in_place(matrix, c.weights, _ORDER)


@inlined
def _limit(c: Any, elapsed: float, step: float, steps: int) -> float:
    """Return the largest residual [m] that motion or noise may cause, `elapsed` [s] and `steps` after the last sample.

    The load of a wave's impact grows with the square of the speed, and so does the change of speed that is allowed.
    """
    usual = steps * max(_SIGMAS * math.sqrt(c.error), _GROWTH * c.peak_residual)
    knock = c.peak_speed * min(c.peak_speed / _VIOLENT, _HARDEST_KNOCK)
    return max(usual, _SMALLEST + (_ACCELERATION * step / 2 + knock) * elapsed)


@inlined
def _jump_offset(c: Any, time: float) -> float:
    """Return what is left of the offset [m] that is taken out after a jump."""
    return c.offset * min(max((_FADED - time + c.jumped_at) / (_FADED - _HELD), 0.0), 1.0)


@internal
def _screen_sample(c: Any, time: float, raw: float, step: float) -> tuple[float, int]:
    """Accept, correct or reject one sample. Return its value, which is NaN if it is rejected, and its flag.

    It is predicted across `_LONGEST_HOLE`, but always across 2 missing samples and never across more than 7. Where it
    cannot be predicted, only an impossible speed rejects it. The first two outliers in a row are replaced.
    """
    lag = _track_movement(c, time, raw, step)
    if _is_frozen(c, step):
        c.known = 0
        return np.nan, _FROZEN
    elapsed, offset, flag = time - c.time, _jump_offset(c, time), 0
    can_predict = c.known > _ORDER and elapsed < min(max(3.5 * step, _LONGEST_HOLE), 8.5 * step)
    if not can_predict:
        if c.outliers or abs(raw - c.value) < abs(offset) / 4:  # it was only a spike, or it has come back
            c.outliers, c.offset, offset = 0, 0.0, 0.0
        is_impossible = abs(raw - offset - c.value) > _SPEED * elapsed + lag + 1
        if c.awaits_agreement and (is_impossible or math.isnan(elapsed)):
            c.time, c.value = time, raw
            return np.nan, _SPIKE * is_impossible
        if is_impossible:
            return np.nan, _SPIKE
        c.awaits_agreement = False
        c.known = c.known if elapsed < 1.5 * step else 0  # a sample is missing
        _advance(c, raw - offset - c.value)
    elif elapsed < 0.4 * step:  # it came in a burst, too soon to be predicted
        is_near = abs(raw - offset - c.value) < 1 + _SPEED * step
        return (raw - offset, _JUMP * (offset != 0)) if is_near else (np.nan, _SPIKE)
    else:
        steps = max(round(elapsed / step), 1)
        for _ in range(steps - 1):
            _advance(c, _next_change(c))
        expected = _next_change(c)
        residual = raw - offset - c.value - expected
        limit = _limit(c, elapsed, step, steps)
        limit += lag + abs(expected) * abs(elapsed / step - steps) + (c.fitted < _WARM_UP) * _SPEED * elapsed
        if abs(residual) > limit / 2 and abs(residual + offset) < min(limit, abs(residual)):  # it has come back
            residual, c.offset = residual + offset, 0.0
        if c.outliers and offset**2 / 2 < residual * offset <= limit * abs(offset):  # it runs on, as no jump does
            c.outliers, c.known, c.offset, c.value = 0, 0, 0.0, raw
        elif c.offset and not c.outliers and time - c.jumped_at < _RESIDUAL_MEMORY and abs(residual) > abs(offset) / 2:
            c.known, c.offset, c.value, c.error = 0, 0.0, raw, max(c.error, limit**2 / 4)  # it was noise setting in
        elif abs(residual) <= limit:
            c.outliers = 0
            if steps == 1:
                _update_predictor(c, expected + residual, residual, step)
            _advance(c, expected + residual)
            if steps > 2:  # predicted samples would bias the next predictions
                c.known = 0
        elif c.outliers < 2:
            c.outliers, c.offset, c.jumped_at, flag = c.outliers + 1, offset + residual, time, _SPIKE
            _advance(c, expected)
        else:  # not one outlier, but more noise or motion than there was
            c.outliers, c.known, c.offset, c.error = 0, 0, 0.0, max(c.error, limit**2 / 4)
            return np.nan, _SPIKE
    c.time = time
    return c.value, flag or (_JUMP if _jump_offset(c, time) else 0)


@compiled
def _screen(channels: Any, time: Floats, values: Floats, step: float) -> tuple[Floats, Floats, Integers]:
    """Screen values (samples, channels) that come about every `step` seconds.

    Return the corrected values, which are NaN where rejected, the uncertainty that a lasting jump leaves, and each
    row's flags.
    """
    corrected, uncertainty, flags = values.copy(), np.zeros(values.shape), np.zeros(len(time), np.int64)
    for channel in range(values.shape[1]):
        c = channels[channel]
        for i in range(len(time)):
            if not math.isnan(values[i, channel]):
                value, flag = _screen_sample(c, time[i], values[i, channel], step)
                flags[i] |= flag
                if flag or math.isnan(value):
                    corrected[i, channel], uncertainty[i, channel] = value, abs(c.offset) * (flag == _JUMP)
    return corrected, uncertainty, flags


@dataclass(frozen=True, kw_only=True)
class Samples(Stack):
    """Screened samples of a sensor, with their times [s] and their `Flag`s."""

    time: Floats
    values: Floats
    """(samples, channels), with NaN for what is missing."""
    uncertainty: Floats
    """(samples, channels): the standard deviation of any slow error beyond the sensor's usual ones."""
    flags: Integers


def unwrapped(angle: Floats, last: float) -> Floats:
    """Remove the jumps of a whole turn from angles [rad], carrying on from the `last` one."""
    return angle - math.tau * np.cumsum(np.rint(np.diff(angle, prepend=last) / math.tau))


class Screen:
    """Screens a sensor's samples, chunk by chunk.

    Parameters
    ----------
    levers : sequence of float
        For each channel, the factor that turns it into metres: 1 for a length, and a lever [m] for an angle.
    step : float
        The usual time [s] between samples.
    bearing : int, optional
        The channel that may wrap at a whole turn. It comes out unwrapped.
    must_move : bool
        Whether a channel that never moves is frozen, as an MRU's or a GNSS antenna's is. Such a channel begins once two
        samples agree.
    """

    def __init__(
        self, levers: Sequence[float] | Floats, *, step: float, bearing: int | None = None, must_move: bool = False
    ) -> None:
        self._levers, self._step, self._bearing = np.array(levers, float), step, bearing
        self._last_bearing = 0.0
        self._channels = channels = np.zeros(len(levers), _CHANNEL)
        channels["time"] = channels["raw_time"] = channels["raw"] = np.nan
        channels["resolution"] = np.inf
        channels["awaits_agreement"] = must_move
        if must_move:
            channels["reversals"], channels["speed"], channels["high"] = _MOVING_REVERSALS, 2 * _MOVING_SPEED, 1.0
            channels["resolution"] = _NEVER_MOVED * channels["speed"] / _FROZEN_QUANTA

    def push(self, time: Floats, values: Floats) -> Samples:
        """Screen the next values (samples, channels), which are NaN where a channel has no sample."""
        if self._bearing is not None and (known := np.isfinite(values[:, self._bearing])).any():
            values, bearing = values.copy(), unwrapped(values[known, self._bearing], self._last_bearing)
            values[known, self._bearing], self._last_bearing = bearing, bearing[-1]
        in_metres = values * self._levers
        corrected, uncertainty, flags = _screen(self._channels, np.ascontiguousarray(time), in_metres, self._step)
        values = np.where((flags[:, np.newaxis] > 0) | np.isnan(corrected), corrected / self._levers, values)
        return Samples(time=time, values=values, uncertainty=uncertainty / self._levers, flags=flags)
