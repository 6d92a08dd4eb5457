"""Let the lines that have a sensor show the error in the hull's position, and correct the other lines for that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from moorsense.arrays import Floats
from moorsense.estimation.motion import MotionEstimate, distinct_errors
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY
from moorsense.floater.description import Installation
from moorsense.sensors.load_cells import EstimateErrors
from moorsense.tension.fusion.correction import SLOW_TIME
from moorsense.tension.intervals import fairlead_travel, tension_gains
from moorsense.tension.tracking.statics import MooringStatics

_LEAST_OWN = 0.05
"""The least share of a sensor's disagreement, in variance, that is not taken for the position's."""


def _error_covariances(motion: MotionEstimate, installation: Installation, stiffening: Floats) -> Floats:
    """Return the covariances (2, lines, lines) [N2] of the tensions' errors from the motion's: slow, and in waves.

    `stiffening` (lines,) is each line's present stiffness over that at rest.
    """
    mooring, pivot = installation.mooring, installation.sensors.pivot
    gains, (densities, kinds) = tension_gains(mooring, pivot), distinct_errors(motion.errors)
    density = np.tensordot(np.bincount(kinds, minlength=len(densities)) / len(kinds), densities, 1) * BANDWIDTH
    travel = fairlead_travel(mooring, pivot)
    squared = np.apply_along_axis(lambda row: np.interp(FREQUENCY, gains.frequency, row), 2, gains.squared)
    signed = np.sqrt(squared) * (np.sign(travel.sum(axis=1)) * stiffening[:, np.newaxis])[..., np.newaxis]
    is_slow = FREQUENCY < 0.5 / SLOW_TIME
    return np.array([np.einsum("imf,jmf,mf->ij", signed, signed, density * band) for band in (is_slow, ~is_slow)])


@dataclass(frozen=True, kw_only=True)
class TensionErrors:
    """What the errors of the motion estimate put into the lines' tensions, at the hull's usual pose."""

    slopes: Floats
    """(sensors,): the change in each line's tension [N/m], and then in its angle [rad/m], with its span."""
    slow: Floats
    waves: Floats
    """(lines, lines) [N2]: the covariances of the low-frequency and of the wave-frequency errors."""

    @classmethod
    def of(
        cls, motion: MotionEstimate, installation: Installation, lines: MooringStatics, shifts: Floats | float = 0.0
    ) -> Self:
        """Work them out for some motion, with the anchors so much [m] nearer than described."""
        poses, count = motion.hull_motion(installation)[motion.is_plausible()], len(installation.mooring.lines)
        slopes = (
            lines.slopes(np.median(poses, axis=0, keepdims=True), shifts)[0] if len(poses) else lines.slopes_at_rest
        )
        slow, waves = _error_covariances(motion, installation, slopes[:count] / (lines.slopes_at_rest[:count] + 1e-30))
        return cls(slopes=slopes, slow=slow, waves=waves)

    def of_line(self, index: int) -> EstimateErrors:
        """Return one line's standard deviations."""
        return EstimateErrors(slow=self.slow[index, index] ** 0.5, waves=self.waves[index, index] ** 0.5)


def shared_correction(covariance: Floats, lines: list[int], series: Floats) -> tuple[Floats, Floats]:
    """Return what sensors' disagreements tell of every line's error (rows, lines) [N], and the variance that removes.

    `series` (rows, sensors) [N] are those of sensors on the `lines`, with nil means. Whatever of their variance the
    errors' `covariance` (lines, lines) cannot explain is taken for the sensor's or the line model's own.
    """
    expected = covariance[np.ix_(lines, lines)]
    own = np.maximum(series.var(axis=0) - np.diag(expected), _LEAST_OWN * np.diag(expected)) + 1e-12
    weights = np.linalg.solve(expected + np.diag(own), covariance[lines])
    return series @ weights, np.sum(weights * covariance[lines], axis=0)
