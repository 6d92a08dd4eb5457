"""Radiation in the time domain: the memory kernel of the Cummins equation."""

from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats
from moorsense.hydro.coefficients import Coefficients

MAX_TAPS = 1024
_DECAYED = 1e-3  # of the kernel's start


@dataclass(frozen=True, kw_only=True)
class RadiationMemory:
    """The radiation load is -(added_mass a + the sum over k of weights[k] v(t - k step))."""

    step: float
    added_mass: Floats
    weights: Floats
    """(taps, 6, 6): the kernel times the weights of the trapezoidal rule."""

    def radiation(self, frequency: Floats) -> tuple[Floats, Floats]:
        """The added mass and damping (frequencies, 6, 6) that it amounts to."""
        phases = np.exp(-1j * np.outer(frequency, self.step * np.arange(len(self.weights))))
        impedance = np.tensordot(phases, self.weights, 1)
        return self.added_mass + impedance.imag / frequency[:, np.newaxis, np.newaxis], impedance.real


def radiation_memory(coefficients: Coefficients, step: float) -> RadiationMemory:
    """K(t) is 2 / pi times the cosine transform of the damping, and lasts until it has decayed.

    The added mass at infinite frequency is the one with which this very kernel gives back the added mass in
    waves. That absorbs whatever damping lies above the last frequency, and the error of the rule.
    """
    count = 4 * MAX_TAPS
    damping = coefficients.radiation(np.linspace(0, np.pi / step, count + 1))[1]
    weights = 2 * np.fft.irfft(damping, axis=0)[:MAX_TAPS]
    scale = np.sqrt(np.diag(weights[0]) + 1e-12 * weights[0].max() + 1e-300)
    alive = np.flatnonzero((np.abs(weights) > _DECAYED * np.outer(scale, scale)).any(axis=(1, 2)))
    taps = min(int(1.25 * alive.max(initial=0)) + 16, MAX_TAPS)
    share = np.arange(taps) / taps
    weights = weights[:taps] * (np.sin(np.pi / 2 * np.minimum(3 * (1 - share), 1)) ** 2)[:, np.newaxis, np.newaxis]
    # Steady motion makes no waves. A cut kernel would damp it a little, or drive it.
    bump = np.cos(np.pi / 2 * share) ** 2
    weights[0], bump[0] = weights[0] / 2, bump[0] / 2
    weights -= np.multiply.outer(bump / bump.sum(), weights.sum(axis=0))

    known = coefficients.frequency
    band = known[(known > 0) & (known <= max(0.6 * known[-1], known[2]))]
    from_kernel = RadiationMemory(step=step, added_mass=np.zeros((6, 6)), weights=weights).radiation(band)[0]
    added_mass = np.median(coefficients.radiation(band)[0] - from_kernel, axis=0)
    return RadiationMemory(step=step, added_mass=added_mass, weights=weights)
