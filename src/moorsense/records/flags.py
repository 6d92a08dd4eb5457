"""Define the flags that say why a row's motion or tension is missing or less reliable."""

from enum import IntFlag, auto

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Integers, Mask


class Flag(IntFlag):
    """The reasons why a row is missing or less reliable. A row may have several."""

    GAP = auto()
    """A motion is missing, so the row is empty."""
    START = auto()
    """The estimator is settling at the start of the record."""
    RESTART = auto()
    """The estimator is settling again after a gap."""
    BRIDGED = auto()
    """One or two missing samples just before this row were interpolated."""
    OUT_OF_RANGE = auto()
    """The motion has left the range that the model was trained on."""
    OVERLOAD = auto()
    """A line is stretched further than a real one survives."""
    SURFACED = auto()
    """A buoy or buoyant segment is out of the water."""
    SPIKE = auto()
    """An outlier was replaced or left out."""
    JUMP = auto()
    """A channel has made a lasting step. The step is removed, and then restored gradually."""
    FROZEN = auto()
    """A channel has stopped changing, so it is left out."""
    DAMAGED = auto()
    """A line has failed. Its tension is 0, and the others are those of the damaged mooring."""
    DEGRADED = auto()
    """The GNSS receiver reports a worse fix than its description, which widens the prediction interval."""
    UNOBSERVED = auto()
    """A part of a motion was not observed. It is inferred, and the prediction interval covers it."""
    INCONSISTENT = auto()
    """The motion fails a check against the floater's physics."""

    @property
    def label(self) -> str:
        """The flags as they are written in outputs, such as 'restart;out-of-range'."""
        return ";".join(str(flag.name).lower().replace("_", "-") for flag in self)


def labels(flags: Integers) -> NDArray[np.object_]:
    """Return the flags (rows,) as text, such as 'restart;out-of-range'. The text is empty where there are none."""
    distinct, index = np.unique(flags, return_inverse=True)
    return np.array([Flag(int(bits)).label for bits in distinct], dtype=object)[index]


def is_settling(texts: NDArray[np.object_]) -> Mask:
    """Tell from their flags as text which rows follow so closely on a start that they are only approximate."""
    words = {Flag.START.label, Flag.RESTART.label}
    verdicts = {text: not words.isdisjoint(text.split(";")) for text in set(texts)}
    return np.array([verdicts[text] for text in texts], dtype=bool)
