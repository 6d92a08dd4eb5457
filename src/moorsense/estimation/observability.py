"""Say which parts of each motion the sensors observed: its mean, its low-frequency part and its wave-frequency part."""

import math
from collections.abc import Sequence
from enum import IntEnum, IntFlag, auto

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask
from moorsense.estimation.smoothing.identification import MotionSource
from moorsense.estimation.smoothing.spectra import SIXTH_DIFFERENCE
from moorsense.records.frames import LEVERS

SHORTEST, _LONGEST_STEP = 240.0, 2.1
"""[s] of motion that show whether its slow part is there, and the longest step [s] that shows the waves."""
_SLOW = 30.0
"""[s]: the period between the low-frequency motion and the waves."""
_MOVING = 0.02
"""[m]: the least standard deviation of a motion in a seaway."""
_FORGOTTEN, _REPEATING, _DYING = (40.0, 60.0), 0.55, 10.0
"""The lags [s] at which waves are less correlated than this, unlike a forced test or a slow decay. A fast decay has
more than this kurtosis, where waves have 3."""
_SUBTRACTED, _NO_MEAN, _NO_DRIFT = 0.003, 0.1, 0.02
"""The shares of the position's size under which a record's mean was subtracted, of its slow part's size under which it
averages out, and of its size under which that part is absent. They lie far below those of moored hulls."""
_EXACTLY = 2e-5
"""The share under which only a subtraction, and no filter, leaves the mean."""
_LONG = 1200.0
"""[s] that hold several periods of any low-frequency motion."""
_SETTLING = 60.0
"""[s] that a high-pass filter may take to settle at the start."""
_PARTNERS: tuple[list[int], ...] = ([4], [3], [3, 4], [1], [0], [])
"""For each motion, those that waves cannot excite without it."""


class Part(IntFlag):
    """The parts of a motion, by frequency."""

    MEAN = auto()
    LOW_FREQUENCY = auto()
    WAVE_FREQUENCY = auto()


class Observation(IntEnum):
    """What a record holds of one motion."""

    MEASURED = 0
    NO_SENSOR = auto()
    """No sensor measures it, or the one that does has been silent for long."""
    ACCELEROMETER = auto()
    """Only its acceleration is measured."""
    MRU_HEAVE = auto()
    """It is a heave without its slow part, as an MRU's always is. The draft and the water level supply that."""
    GIVEN_AS_ZERO = auto()
    """The user gave it as zero, and the other motions do not contradict that."""
    CONSTANT = auto()
    """It never changes, although the other motions show that it must."""
    HIGH_PASSED = auto()
    """A high-pass filter has taken its mean and its low-frequency part."""
    DEMEANED = auto()
    """The record's mean was subtracted."""

    @property
    def observed(self) -> Part:
        """The parts of the motion that were observed."""
        if self is Observation.MEASURED:
            return Part.MEAN | Part.LOW_FREQUENCY | Part.WAVE_FREQUENCY
        if self is Observation.DEMEANED:
            return Part.LOW_FREQUENCY | Part.WAVE_FREQUENCY
        if self in (Observation.ACCELEROMETER, Observation.MRU_HEAVE, Observation.HIGH_PASSED):
            return Part.WAVE_FREQUENCY
        return Part(0)


def of_sources(sources: Sequence[MotionSource]) -> list[Observation]:
    """Tell what the sources of a sensor log give of each motion."""
    found = [Observation.NO_SENSOR] * 6
    for source in sorted(sources, key=lambda source: (-source.derivative, source.cutoff)):
        filtered = (
            Observation.MRU_HEAVE if source.cutoff < math.inf or not source.is_cutoff_known else Observation.MEASURED
        )
        found[source.motion] = Observation.ACCELEROMETER if source.derivative else filtered
    return found


def _waves(values: Floats, step: float) -> Floats:
    """Return what is left of motions (rows, motions) without their running mean over about a wave."""
    return values - scipy.ndimage.uniform_filter1d(values, max(round(_SLOW / 3 / step), 1), axis=0, mode="nearest")


def _noise(values: Floats) -> float:
    """Return the variance of the white noise in evenly sampled values."""
    return float(np.mean(np.convolve(values, SIXTH_DIFFERENCE, "valid") ** 2))


def _is_in_a_seaway(motion: Floats, step: float) -> bool:
    """Tell whether any of some motions (rows, motions) [m] is of irregular waves, and no noise, sinusoid or decay."""
    for waves in _waves(motion, step).T:
        variance, noise = waves.var(), _noise(waves)
        if variance - noise > max(_MOVING**2, noise / 2) and np.mean(waves**4) < _DYING * variance**2:
            covariance = scipy.fft.irfft(np.abs(scipy.fft.rfft(waves, 2 * len(waves))) ** 2)
            if (
                np.abs(covariance[round(_FORGOTTEN[0] / step) : round(_FORGOTTEN[1] / step)]).max()
                < _REPEATING * covariance[0]
            ):
                return True
    return False


def _size(values: Floats) -> float:
    """Return the root mean square of the distance from 0 of positions (rows, 2)."""
    return math.sqrt(np.mean(values**2) * values.shape[1])


def _largest_mean(position: Floats, step: float, duration: float) -> float:
    """Return the largest distance [m] of the tapered mean position from 0, in parts of about this duration [s]."""
    parts = np.array_split(position, max(round(len(position) * step / duration), 1))
    return max(math.hypot(*np.average(part, axis=0, weights=np.hanning(len(part)))) for part in parts)


def _is_high_passed(motion: Floats, step: float, *, was_before: bool = False) -> bool:
    """Tell whether a hull (rows, 6) [m] is in a seaway, but its position lacks the offset that wind and waves cause.

    A moored hull's mean offset is about as large as its low-frequency motion, or larger. So the position was
    high-passed if it averages out again and again, or if next to nothing of it is slow.
    """
    position = motion[round(_SETTLING / step) :, :2]
    duration, size = len(position) * step, _size(position)
    mean = _largest_mean(position, step, _LONG)
    if was_before or mean > 2 * _NO_MEAN * size:
        return mean < 2 * _NO_MEAN * size
    slow = _size(
        scipy.ndimage.gaussian_filter1d(position[:: max(round(0.5 / step), 1)], _SLOW / 3 / max(step, 0.5), axis=0)
    )
    nil = _NO_MEAN * slow + 6 * math.sqrt(_noise(position[:, 0]) * step / min(duration, _LONG))
    by_halves = _largest_mean(position, step, min(duration, _LONG) / 2)
    is_centred = duration > _LONG / 3 and mean < nil and by_halves < (3 if duration > 0.7 * _LONG else 1) * nil
    return (is_centred or slow < _NO_DRIFT * size) and _is_in_a_seaway(motion, step)


def of_whole_record(motion: Floats, step: float, is_given_as_zero: Mask) -> tuple[Observation, ...]:
    """Tell what a whole record of six motions (rows, 6) shows: that it was high-passed, or its mean subtracted.

    No moored hull in a seaway averages out at the very origin of its position.
    """
    found = [Observation.GIVEN_AS_ZERO if is_zero else Observation.MEASURED for is_zero in is_given_as_zero]
    motion = np.nan_to_num(motion[np.isfinite(motion[:, :2]).all(axis=1)]) * LEVERS
    if len(motion) * step < SHORTEST or step >= _LONGEST_STEP or not motion[:, :2].any():
        return tuple(found)
    moves: Mask = np.ptp(motion, axis=0) > 0
    offset = math.hypot(*motion[:, :2].mean(axis=0)) / _size(motion[:, :2])
    halves = np.array_split(motion, 2) if offset < _SUBTRACTED and len(motion) * step > _LONG else []
    if offset > _EXACTLY and any(_is_high_passed(part, step) for part in (motion, *halves)):  # a failure may upset one
        found[:2] = [Observation.HIGH_PASSED if moves[index] else found[index] for index in range(2)]
    elif offset < _SUBTRACTED and _is_in_a_seaway(motion, step):
        lacks_mean = (np.abs(motion.mean(axis=0)) < _SUBTRACTED * motion.std(axis=0)) | (np.arange(6) < 2)
        for index in np.flatnonzero(lacks_mean & moves).tolist():
            found[index] = Observation.MRU_HEAVE if index == 2 else Observation.DEMEANED
    return tuple(found)


def of_window(
    motion: Floats, step: float, known: Sequence[Observation], before: Sequence[Observation]
) -> list[Observation]:
    """Tell what the latest rows of six motions (rows, 6) hold of each.

    `known` is what `of_whole_record` found, and `before` what the window before this one held.
    """
    found, has_values = list(known), np.isfinite(motion).any(axis=0)
    motion = np.nan_to_num(motion[np.isfinite(motion[:, has_values]).all(axis=1)]) * LEVERS
    if len(motion) * step < SHORTEST / 2 or step >= _LONGEST_STEP:
        return found
    is_constant: Mask = has_values & (np.ptp(motion, axis=0) == 0)
    for index in np.flatnonzero(is_constant).tolist():
        is_contradicted = _is_in_a_seaway(motion[:, _PARTNERS[index]], step) or (
            index == 5 and found[0] is Observation.CONSTANT
        )
        if is_contradicted or before[index] is Observation.CONSTANT:
            found[index] = Observation.CONSTANT
    was_before = Observation.HIGH_PASSED in before
    is_judged = len(motion) * step >= SHORTEST and Observation.DEMEANED not in known and motion[:, :2].any()
    if is_judged and _is_high_passed(motion, step, was_before=was_before):
        for index in np.flatnonzero((has_values & ~is_constant)[:2]).tolist():
            found[index] = Observation.HIGH_PASSED
    return found
