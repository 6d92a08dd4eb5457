"""Say which parts of each motion the sensors observed: its mean, its low-frequency part and its wave-frequency part."""

from enum import IntEnum, IntFlag, auto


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
