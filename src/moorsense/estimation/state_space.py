"""Turn the spectra of one motion and of its sensors' errors into the state-space model that the smoother runs on.

The motion is white noise through a rational filter, written in modal form: a sum of damped oscillators that share that
noise. A sensor's own filter adds oscillators, and only changes how much of each a reading holds. Each sensor's wander
and bias, and the motion's mean, are further states. The model is stationary and in continuous time, so it takes
samples at any times.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from moorsense.arrays import Complexes, Floats
from moorsense.estimation.identification import TAIL, ErrorModel
from moorsense.estimation.spectra import BANDWIDTH, FREQUENCY
from moorsense.sensors.description import WANDER_TIME

_ORDER = 10
"""The poles of the motion: a pair for its low-frequency resonance, and the rest for the waves and the tail."""
_ROUNDING = 1e-13
"""The least variance of a reading's noise over the sum of the states' own, which keeps the filter clear of rounding."""


class StateSpace(NamedTuple):
    """The model of one motion. Its states come in pairs: an oscillator's two, or two that only decay."""

    decay: Floats
    """(states,) [1/s], 0 or negative."""
    turn: Floats
    """(states / 2,) [rad/s] of each pair."""
    of_motion: Floats
    """(states, states): the stationary covariance of the oscillators."""
    of_errors: Floats
    """(states,): the variance of each other state."""
    outputs: Floats
    """(3, states): the displacement, the velocity and the acceleration."""
    readings: Floats
    """(sources, states): what each source reads."""
    noise: Floats
    """(sources,): the variance of each one's white noise."""
    roughness: Floats
    """(sources,): the usual mean square of each one's sixth difference."""
    steps: Floats
    """(sources,) [s]"""
    mean: int
    """The index of the state that is the motion's mean."""


def _rational_filter(density: Floats) -> tuple[Complexes, Floats, float]:
    """Fit a filter whose response to unit white noise has this density. Return its poles, its zeros and its gain.

    This is linear prediction on a frequency axis that is warped by the bilinear transform about the waves' frequency.
    The fit is stable, and follows the peaks of a spectrum more closely than its valleys.
    """
    omega = math.tau * FREQUENCY
    pivot = float(np.exp(np.average(np.log(omega), weights=density * BANDWIDTH * omega**4)))
    stretch = 1 + (omega / pivot) ** 2
    angle, power = 2 * np.arctan(omega / pivot), density * stretch ** (TAIL - 1) * 4 * BANDWIDTH / pivot
    correlation = np.cos(np.outer(np.arange(_ORDER + 1), angle)) @ power
    correlation[0] *= 1 + 1e-11
    weights = linalg.solve_toeplitz(correlation[:-1], correlation[1:], check_finite=False)
    roots = np.roots(np.append(1, -weights)).astype(complex)
    error = max(correlation[0] - weights @ correlation[1:], 1e-11 * correlation[0])
    gain = math.sqrt(error / 2) * pivot**TAIL / abs(np.prod(1 + roots))
    poles = pivot * (roots - 1) / (roots + 1)
    return -np.abs(poles.real) + 1j * poles.imag, np.full(_ORDER - TAIL, -pivot), gain


def _residues(poles: Complexes, zeros: Floats, gain: float) -> Complexes:
    """Return the partial fractions of a rational function with distinct poles."""
    others = poles[:, np.newaxis] - poles + np.eye(len(poles))
    return gain * np.prod(poles[:, np.newaxis] - zeros, axis=1) / np.prod(others, axis=1)


def _real_form(poles: Complexes, residues: Complexes) -> tuple[Complexes, Floats, Floats]:
    """Split modes into real and imaginary parts, the oscillators first.

    Return each state's pole, the states' covariance, and the rows (outputs, states) for residues (outputs, poles).
    """
    pairs, single = np.flatnonzero(poles.imag > 0), np.flatnonzero(poles.imag == 0)
    modes = np.append(np.repeat(pairs, 2), single)
    part = np.append(np.tile([1, -1j], len(pairs)), np.ones(len(single)))  # a state is Re(part * mode)
    own = poles[modes]
    plain, conjugate = (np.outer(part, k) / -np.add.outer(own, p) for k, p in ((part, own), (part.conj(), own.conj())))
    return own, (plain + conjugate).real / 2, (residues[:, modes] * part.conj()).real * np.where(own.imag > 0, 2, 1)


def state_space(errors: Sequence[ErrorModel], density: Floats) -> StateSpace:
    """Build the model of a motion with this density, as read by sources with these errors."""
    own, zeros, gain = _rational_filter(density)
    sources = [one.source for one in errors]
    corner = math.tau / min(source.cutoff for source in sources)  # only an MRU's heave has one
    poles = np.append(own, corner * np.array([-1 + 1j, -1 - 1j]) / math.sqrt(2) if corner else [])
    of_motion = np.append(_residues(own, zeros, gain), np.zeros(len(poles) - len(own)))
    filtered = _residues(poles, np.append(zeros, [0, 0]), gain) if corner else of_motion
    rows = [of_motion * poles**order for order in range(3)]
    rows += [filtered if source.cutoff < math.inf else rows[source.derivative] for source in sources]
    modes, covariance, weights = _real_form(poles, np.array(rows))

    has_mean = np.array([source.gain[0] == 1 for source in sources], float)
    variance = float(weights[0] @ covariance @ weights[0])
    others = [(0.0, variance * has_mean.any(), np.append([1, 0, 0], has_mean))]
    for one, alone in zip(errors, np.eye(len(rows))[3:], strict=True):
        slow = (-1 / WANDER_TIME, one.wander), (0.0, one.source.bias**2)
        others += [(decay, size, alone) for decay, size in slow if size]
    others += [(0.0, 0.0, np.zeros(len(rows)))] * ((len(modes) + len(others)) % 2)
    decay, of_errors, columns = map(np.array, zip(*others, strict=True))
    least = _ROUNDING * (np.abs(weights[3:]) @ np.sqrt(np.diag(covariance))) ** 2
    steps, weights = np.array([one.spectrum.step for one in errors]), np.hstack([weights, columns.T])
    return StateSpace(
        decay=np.append(modes.real, decay),
        turn=np.append(modes.imag, 0 * decay)[::2].copy(),
        of_motion=np.pad(covariance, (0, len(others))),
        of_errors=np.append(np.zeros(len(modes)), of_errors),
        outputs=np.ascontiguousarray(weights[:3]),
        readings=np.ascontiguousarray(weights[3:]),
        noise=np.maximum([one.white for one in errors] / (2 * steps), least),
        roughness=np.array([one.spectrum.roughness for one in errors]),
        steps=steps,
        mean=len(modes),
    )
