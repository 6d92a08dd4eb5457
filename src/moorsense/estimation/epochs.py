"""Cut time into epochs, for each of which the sensors' errors are identified anew. The cuts depend on time alone."""

import math

import numpy as np

from moorsense.arrays import Floats, Mask

WINDOW, EPOCH = 1200.0, 600.0
"""[s] of readings from which the errors are identified, and from one identification to the next.

They are this project's own choice: ten periods of the low-frequency motion, within one sea state.
"""
LONGEST_WINDOW = 3000.0
"""[s] for a position that is described as coarse, whose mean and whose witnesses take long to know."""
OPENING = 300.0
"""[s] after a start until the errors are well known. A file looks that far ahead."""
_EARLY = np.array([0, 8, 16, 32, 64, 128, OPENING])
"""[s] after a start at which live data have them identified."""
SILENCE = 300.0
"""[s] without readings after which a sensor is done without, or after which a record starts anew."""
_ROUNDING = 1e-4
"""[s] by which a row's time may miss the start of its epoch."""


class Epochs:
    """Gives each row the start of its epoch. After the opening, those lie a whole number of epochs from `origin`."""

    def __init__(self, origin: float, *, looks_ahead: bool) -> None:
        self.origin, self._early = origin, _EARLY[[0, -1]] if looks_ahead else _EARLY
        self._heard_at = self._began = -math.inf

    def push(self, time: Floats, is_heard: Mask) -> tuple[Floats, Floats]:
        """Return for the next rows when the record last started, and when their epochs do [s].

        `is_heard` marks the rows that have a reading of the leading sensor.
        """
        heard = np.maximum.accumulate(np.append(self._heard_at, np.where(is_heard, time, -np.inf)))
        is_start = is_heard & (time - heard[:-1] > SILENCE)
        is_start[0] |= self._began == -math.inf
        began = np.maximum.accumulate(np.where(is_start, time, self._began))
        self._heard_at, self._began = heard[-1], began[-1]
        elapsed = time - began + _ROUNDING
        early = began + self._early[np.searchsorted(self._early, elapsed, "right") - 1]
        regular = self.origin + EPOCH * ((time - self.origin + _ROUNDING) // EPOCH)
        return began, np.where(elapsed < OPENING, early, np.maximum(early, regular))
