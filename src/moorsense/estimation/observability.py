"""Say which parts of each motion the sensors observed: its mean, its low-frequency part and its wave-frequency part."""

import math
from collections.abc import Sequence
from enum import IntEnum, IntFlag, auto

import numpy as np
from scipy import ndimage

from moorsense.arrays import Floats
from moorsense.estimation.identification import Source
from moorsense.estimation.spectra import SIXTH_DIFFERENCE
from moorsense.records.frames import LEVERS

SHORTEST, _LONGEST_STEP = 240.0, 2.1
"""[s] of motion that show whether its slow part is there, and the longest step [s] that shows the waves."""
_SLOW = 30.0
"""[s] of the running mean that parts the low-frequency motion from the waves."""
_MOVING, _IRREGULAR = 0.03, 1.9
"""The least standard deviation [m] of a motion in a seaway, and its least kurtosis. A sinusoid has 1.5, and waves 3."""
_SUBTRACTED, _NO_MEAN, _NO_DRIFT = 0.003, 0.015, 0.06
"""Shares of the position's root mean square: under which a record's mean was subtracted, under which a few minutes
average out, and under which the slow motion is absent. They are this project's own, far below those of moored hulls."""
_PARTNERS = ([4], [3], [3, 4], [1], [0], [])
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


def of_sources(sources: Sequence[Source]) -> list[Observation]:
    """Tell what the sources of a sensor log give of each motion."""
    found = [Observation.NO_SENSOR] * 6
    for source in sorted(sources, key=lambda source: (-source.derivative, source.cutoff)):
        filtered = Observation.MRU_HEAVE if source.cutoff < math.inf else Observation.MEASURED
        found[source.motion] = Observation.ACCELEROMETER if source.derivative else filtered
    return found


def _waves(values: Floats, step: float) -> Floats:
    """Return what is left of motions (rows, motions) without their running mean over a few waves."""
    return values - ndimage.uniform_filter1d(values, max(round(_SLOW / step), 1), axis=0, mode="nearest")


def _is_in_a_seaway(waves: Floats) -> bool:
    """Tell whether a motion [m] is that of irregular waves: neither noise, nor the sinusoid of a forced test."""
    variance, noise = waves.var(), np.mean(np.convolve(waves, SIXTH_DIFFERENCE, "valid") ** 2)
    return bool(variance - noise > max(_MOVING**2, noise) and np.mean(waves**4) > _IRREGULAR * variance**2)


def _size(values: Floats) -> float:
    """Return the root mean square of the distance from 0 of positions (rows, 2)."""
    return math.sqrt(np.mean(values**2) * values.shape[1])


def _is_high_passed(position: Floats, step: float, was_before: bool) -> bool:
    """Tell whether a position (rows, 2) [m] moves with the waves, but lacks the offset and the slow drift that they cause.

    It does if nothing is left of it but the waves, or if it averages out in each few minutes. A free decay, which
    does too, dies away.
    """
    parts, size = np.array_split(position, np.clip(len(position) * step // 250, 2, 4)), _size(position)
    mean = max(math.hypot(*np.average(part, axis=0, weights=np.hanning(len(part)))) for part in parts)
    if was_before or mean > _NO_DRIFT * size:
        return was_before and mean < 2 * _NO_DRIFT * size
    waves = _waves(position, step)
    slow = ndimage.uniform_filter1d(position - waves, round(1.5 * _SLOW / step), axis=0, mode="nearest")
    early, late = map(_size, np.array_split(position, 2))
    is_steady = max(early, late) < 2 * min(early, late)
    is_centred = mean < _NO_MEAN * size or _size(slow[len(slow) // 8 : -len(slow) // 8]) < _NO_DRIFT * size
    return is_centred and is_steady and _is_in_a_seaway(waves[:, waves.var(axis=0).argmax()])


def of_whole_record(motion: Floats, step: float, is_given_as_zero: Sequence[bool]) -> tuple[Observation, ...]:
    """Tell what only a whole record of six motions (rows, 6) can show: that its mean was subtracted.

    No moored hull in a seaway averages out at the very origin of its position.
    """
    found = [Observation.GIVEN_AS_ZERO if is_zero else Observation.MEASURED for is_zero in is_given_as_zero]
    motion = motion[np.isfinite(motion[:, :2]).all(axis=1)]
    if len(motion) * step >= SHORTEST and step < _LONGEST_STEP:
        position = motion[:, :2]
        if math.hypot(*position.mean(axis=0)) < _SUBTRACTED * _size(position):
            waves = _waves(position, step)
            lacks_mean = np.abs(motion.mean(axis=0)) < _NO_MEAN * motion.std(axis=0)
            lacks_mean[:2] = motion[:, :2].any(axis=0)
            for index in np.flatnonzero(lacks_mean & _is_in_a_seaway(waves[:, waves.var(axis=0).argmax()])):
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
    if len(motion) * step < SHORTEST / 4 or step >= _LONGEST_STEP:
        return found
    is_constant = has_values & (np.ptp(motion, axis=0) == 0)
    for index in np.flatnonzero(is_constant).tolist():
        partners = _waves(motion[:, _PARTNERS[index]], step).T
        is_contradicted = any(map(_is_in_a_seaway, partners)) or (index == 5 and found[0] is Observation.CONSTANT)
        if is_contradicted or before[index] is Observation.CONSTANT:
            found[index] = Observation.CONSTANT
    was_before = Observation.HIGH_PASSED in before
    if len(motion) * step >= SHORTEST and _is_high_passed(motion[:, :2], step, was_before):
        for index in np.flatnonzero(has_values[:2] & ~is_constant[:2]):
            found[index] = Observation.HIGH_PASSED
    return found
