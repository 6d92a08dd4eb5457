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

from moorsense.arrays import Complexes, Floats, Integers
from moorsense.estimation.smoothing.identification import TAIL, ErrorModel, MotionSource
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY
from moorsense.sensors.description import WANDER_TIME

_SLOW_ORDER, _WAVE_ORDER, _NOISE_ORDER = 2, 8, 4
"""The poles of the low-frequency motion, of the waves with their tail, and of coloured noise. More gain nothing."""
_SLOWEST_WAVE = 0.03
"""[Hz] between the low-frequency motion and the waves."""
_LARGEST = 100.0
"""[m]: the standard deviation that a model may grow to, which is that of a hull adrift."""
_ROUNDING = 1e-12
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
    rounding: Floats
    """(sources,): the least variance of noise that keeps the filter clear of rounding, before the motion grows."""
    most_growth: float
    """The logarithm of the most that the motion's variance may be raised by."""
    roughness: Floats
    """(sources,): the usual mean square of each one's sixth difference."""
    steps: Floats
    """(sources,) [s]"""
    mean: int
    """The index of the state that is the motion's mean."""
    is_coarse: bool
    """Whether the first source wanders so far that a real change of the motion could hide in that."""
    wanders: Integers
    """(sources,): the index of each one's wander, or -1."""
    biases: Integers
    """(sources,): the index of each one's bias, or -1."""


def _rational_filter(density: Floats, pivot: float, order: int, tail: int) -> tuple[Complexes, Floats, float]:
    """Fit a filter whose response to unit white noise has this density. Return its poles, its zeros and its gain.

    It has `order` poles, and falls with the power `tail` of the frequency. The fit is by linear prediction, on a
    frequency axis that the bilinear transform warps about the `pivot` [rad/s], near which it is closest. It is always
    stable, and follows the peaks of a spectrum more closely than its valleys.
    """
    omega = math.tau * FREQUENCY
    angle, power = (
        2 * np.arctan(omega / pivot),
        density * (1 + (omega / pivot) ** 2) ** (tail - 1) * 4 * BANDWIDTH / pivot,
    )
    correlation = np.cos(np.outer(np.arange(order + 1), angle)) @ power
    correlation[0] *= 1 + 1e-11
    weights = np.linalg.solve(correlation[np.abs(np.subtract.outer(range(order), range(order)))], correlation[1:])
    roots = np.roots(np.append(1, -weights)).astype(complex)
    error = max(correlation[0] - weights @ correlation[1:], 1e-11 * correlation[0])
    poles, gain = pivot * (roots - 1) / (roots + 1), math.sqrt(error / 2) * pivot**tail / abs(np.prod(1 + roots))
    return -np.abs(poles.real) + 1j * poles.imag, np.full(order - tail, -pivot), gain


def _motion_filter(density: Floats) -> tuple[Complexes, Floats, float]:
    """Fit the motion's filter as two in series: one for the low-frequency motion, and one for the rest."""
    omega, edge = math.tau * FREQUENCY, np.searchsorted(FREQUENCY, _SLOWEST_WAVE)
    slow = np.append(density[:edge], np.full(len(density) - edge, np.median(density[edge - 4 : edge])))
    poles, zeros, _ = _rational_filter(slow, math.pi * _SLOWEST_WAVE, _SLOW_ORDER, 0)
    rest = (
        density
        * np.prod(np.abs(1j * omega[:, np.newaxis] - poles) / np.abs(1j * omega[:, np.newaxis] - zeros), axis=1) ** 2
    )
    pivot = float(np.exp(np.average(np.log(omega), weights=density * BANDWIDTH * omega**4)))
    more_poles, more_zeros, gain = _rational_filter(rest, pivot, _WAVE_ORDER, TAIL)
    return np.append(poles, more_poles), np.append(zeros, more_zeros), gain


def _residues(poles: Complexes, zeros: Floats, gain: float) -> Complexes:
    """Return the partial fractions of a rational function with distinct poles."""
    others = poles[:, np.newaxis] - poles + np.eye(len(poles))
    return gain * np.prod(poles[:, np.newaxis] - zeros, axis=1) / np.prod(others, axis=1)


def _real_form(poles: Complexes, drivers: Integers, residues: Complexes) -> tuple[Complexes, Floats, Floats]:
    """Split modes into real and imaginary parts, the oscillators first. Those of one driver share their noise.

    Return each state's pole, the states' covariance, and the rows (outputs, states) for residues (outputs, poles).
    """
    pairs, single = np.flatnonzero(poles.imag > 0), np.flatnonzero(poles.imag == 0)
    modes = np.append(np.repeat(pairs, 2), single)
    part = np.append(np.tile([1, -1j], len(pairs)), np.ones(len(single)))  # a state is Re(part * mode)
    own = poles[modes]
    plain, conjugate = (np.outer(part, k) / -np.add.outer(own, p) for k, p in ((part, own), (part.conj(), own.conj())))
    return (
        own,
        (plain + conjugate).real / 2 * np.equal.outer(drivers[modes], drivers[modes]),
        (residues[:, modes] * part.conj()).real * np.where(own.imag > 0, 2, 1),
    )


def _own_filter(source: MotionSource) -> tuple[Complexes, Floats, float]:
    """Return the poles, the zeros and the gain of a source's transfer function from the motion."""
    poles, zeros = -1 / np.array(source.time_constants, complex), np.zeros(source.derivative)
    gain = float(np.prod(-poles.real))
    if source.cutoff < math.inf:
        poles, zeros = math.tau / source.cutoff * np.array([-1 + 1j, -1 - 1j]) / math.sqrt(2), np.zeros(2)
    return poles, zeros, gain


def state_space(errors: Sequence[ErrorModel], density: Floats, *, lever: float, is_coarse: bool) -> StateSpace:
    """Build the model of a motion with this density, as read by sources with these errors."""
    own, zeros, gain = _motion_filter(density)
    filters = [(own[:0], np.zeros(order), 1.0) for order in range(3)] + [_own_filter(one.source) for one in errors]
    poles = np.concatenate([own, *(more for more, _, _ in filters)])
    rows, end = np.zeros((len(filters), len(poles)), complex), len(own)
    for row, (more, more_zeros, factor) in zip(rows, filters, strict=True):
        columns, end = np.r_[: len(own), end : end + len(more)], end + len(more)
        row[columns] = _residues(poles[columns], np.append(zeros, more_zeros), gain * factor)
    drivers = np.zeros(len(poles), int)
    for k, one in enumerate(errors):
        if one.coloured is not None:
            more, more_zeros, factor = _rational_filter(one.coloured, math.tau * _SLOWEST_WAVE, _NOISE_ORDER, 1)
            poles, drivers = np.append(poles, more), np.append(drivers, np.full(len(more), k + 1))
            rows = np.hstack([rows, np.outer(np.arange(len(rows)) == 3 + k, _residues(more, more_zeros, factor))])
    modes, covariance, weights = _real_form(poles, drivers, rows)

    has_mean = np.array([one.source.has_mean for one in errors], float)
    others = [(0.0, weights[0] @ covariance @ weights[0] * has_mean.any(), np.append([1, 0, 0], has_mean))]
    wanders, biases = np.full((2, len(errors)), -1)
    for k, (one, alone) in enumerate(zip(errors, np.eye(len(rows))[3:], strict=True)):
        for indices, decay, variance in ((wanders, -1 / WANDER_TIME, one.wander), (biases, 0.0, one.source.bias**2)):
            if variance:
                indices[k] = len(modes) + len(others)
                others.append((decay, variance, alone))
    if (len(modes) + len(others)) % 2:
        others.append((0.0, 0.0, np.zeros(len(rows))))
    decays, of_errors, columns = map(np.array, zip(*others, strict=True))
    least = _ROUNDING * (np.abs(weights[3:]) @ np.sqrt(np.diag(covariance))) ** 2
    steps, weights = np.array([one.spectrum.step for one in errors]), np.hstack([weights, columns.T])
    return StateSpace(
        decay=np.append(modes.real, decays),
        turn=np.append(modes.imag, 0 * decays)[::2].copy(),
        of_motion=np.pad(covariance, (0, len(others))),
        of_errors=np.append(np.zeros(len(modes)), of_errors),
        outputs=np.ascontiguousarray(weights[:3]),
        readings=np.ascontiguousarray(weights[3:]),
        noise=np.maximum([one.white for one in errors] / (2 * steps), least),
        rounding=least,
        most_growth=math.log(max((_LARGEST / lever) ** 2 / others[0][1] if others[0][1] else 0, 1e3)),
        roughness=np.array([one.spectrum.roughness for one in errors]),
        steps=steps,
        mean=len(modes),
        is_coarse=is_coarse,
        wanders=wanders,
        biases=biases,
    )
