"""Carry the errors that are left in the motion estimate through to each line's tension."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.estimation.motion import distinct_errors
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY

_SLOWEST_WAVE = 0.02
"""[Hz] above which an error changes from wave to wave."""


def tension_gain(frequency: Floats) -> Floats:
    """Return how a line's tension responds to displacement at each frequency [Hz], up to a factor.

    It follows position at low frequency and acceleration in the waves, steepens towards the axial resonance of a long
    line, and follows velocity beyond it.
    """
    return (1 + (frequency / 0.1) ** 2) * (1 + (frequency / 0.4) ** 2) / (1 + (frequency / 0.6) ** 3)


@dataclass(frozen=True, kw_only=True)
class Gains:
    """The squared transfer functions from the six motions to each line's tension."""

    frequency: Floats
    """[Hz], rising from 0."""
    squared: Floats
    """(lines, 6, frequencies): the square of each tension's amplitude for a unit amplitude of each motion."""

    @cached_property
    def _weights(self) -> Floats:
        """The variance (2, lines, 6, FREQUENCY) for a unit density: at all frequencies, and at those of waves."""
        squared = np.apply_along_axis(lambda row: np.interp(FREQUENCY, self.frequency, row), 2, self.squared)
        return np.array([squared * BANDWIDTH, squared * BANDWIDTH * (FREQUENCY > _SLOWEST_WAVE)])

    def errors(self, errors: NDArray[np.object_]) -> Floats:
        """Return the standard deviations (2, rows, lines) [N] from `MotionErrors`: in all, and wave to wave."""
        densities, kinds = distinct_errors(errors)
        return np.sqrt(np.einsum("plmf,kmf->pkl", self._weights, densities))[:, kinds]
