"""Measure how well any sea can explain a window's wave-frequency motion.

In each frequency band, the motions' covariance C has to be a sum of h h* with non-negative weights, over the RAOs h of
all directions, the responses to gusts, and each sensor's own noise. Non-negative least squares finds the best sum. The
residual is whitened by C plus an allowance, so a misfit of 1 is about one whole motion that no sea explains.
Gauss-Newton steps adjust the hull's uncertain terms, and any unknown sizes of a fault.

On a hull that is alike fore and aft, a heave with the wrong sign is just that of a sea from the other side. But each
group of high waves drifts the hull with it, whatever the wind and the current do to its mean offset. `drift_slope`
tells whether that drift goes the way of the fitted waves.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Integers
from moorsense.checks.hull import BANDS, LinearHull
from moorsense.checks.windows import BAND, FREQUENCY, SEGMENT, SLOW, WAVES, CheckedWindow
from moorsense.records.frames import LEVERS

_OWN_ALLOWANCE = np.array([0.01, 0.01, 0.01, 0.03, 0.01, 0.03])
"""The share of each motion's power that RAOs may leave unexplained. Our own choice: 10 % of the amplitude or more."""
_SEA_ALLOWANCE = 0.06
"""The same for a motion that lies nearly still, as a share of the power that it lacks of a sea from all around.

Our own choice. A rotor, a current or an offset turns a twentieth of the surge into sway.
"""
_CROSS_TALK = 0.005
"""The same as a share of the power about the other horizontal axis, which 4 deg of yaw or tilt mix in."""
_FAINT = 0.003
"""The same as a share of its power in its strongest band, for leakage and second-order motion."""
_LEAST_WEIGHT = 0.15
"""The weight, over that of the strongest band, below which a band is left out."""
_PRICE = 0.01
"""The misfit that one standard deviation in one of the hull's terms costs."""
_GROUPS = np.array([[1, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0]])
"""The horizontal motions, the heave and the tilts. Each group moves in waves from any direction."""
_ABOVE_RESONANCE = 1.5
"""The multiple of the natural frequency at rest from which the force is known from the motion, whatever the offset."""
_BY_CURRENT = 0.012
"""[1/m2]: a current's drag rises in a group of waves, by this share of itself for an amplitude of 1 m.

Our own estimate, from the semi-submersible in a swell against a current of 1 m/s.
"""
_UNKNOWN_OFFSET = 10.0
"""[m] that a strong current is taken to give, where the mean position was not observed."""
_FEWEST_VALUES = 40
"""The fewest Fourier coefficients that give a regression."""


def _flat(matrices: Complexes) -> Floats:
    """Turn Hermitian matrices (..., n, n) into vectors of the same norm: their two parts are orthogonal."""
    return (matrices.real + matrices.imag).reshape(*matrices.shape[:-2], -1)


def _adjoint(matrices: Complexes) -> Complexes:
    """Return the conjugate transposes of matrices (..., rows, columns)."""
    return matrices.conj().swapaxes(-1, -2)


@dataclass(frozen=True, kw_only=True)
class RaoFit:
    """The sea that best explains a window, in the `bands` (their indices) in which the hull moves."""

    bands: Integers
    weights: Floats
    """(bands,): the share of each in the misfit."""
    terms: Floats
    """The hull's theta."""
    misfit: float
    chance: float
    """The misfit that a record of this length would have by chance, if the directions could not take up any of it."""
    whitening: Complexes
    """(bands, motions, 6)"""
    compliance: Complexes
    """(bands, 3, 6, 6): the inverse of the impedance."""
    raos: Complexes
    """(bands, 3, 6, directions)"""
    sea: Floats
    """(bands, 3, directions): the variance [m2] of each wave."""
    residuals: Floats
    """(bands, values)"""
    spans: Floats
    """(bands, values, values): the whitened shapes that the fit has used, padded with zeros."""

    @property
    def cost(self) -> float:
        """The misfit, with the price of the changes to the hull."""
        return self.misfit + _PRICE * float(self.terms @ self.terms)

    def normal_equations(self, hull: LinearHull, changes: Complexes) -> tuple[Floats, Floats]:
        """Return the matrix and the right-hand side of a Gauss-Newton step in the hull's terms and a fault's sizes.

        `changes` (all bands, sizes, 6, 6) are what a unit of each size adds to the identity that mends the motion.
        """
        waves = (self.raos * self.sea[:, :, np.newaxis]) @ _adjoint(self.raos) @ _adjoint(self.whitening)[:, np.newaxis]
        through = (self.whitening[:, np.newaxis] @ self.compliance)[:, :, np.newaxis]
        of_hull = np.sum(through @ hull.variations[self.bands] @ waves[:, :, np.newaxis], axis=1)
        of_fault = self.whitening[:, np.newaxis] @ changes[self.bands] @ waves.sum(axis=1, keepdims=True)
        halves = np.concatenate([of_hull, of_fault], axis=1)
        slopes, across = _flat(halves + _adjoint(halves)).swapaxes(1, 2), self.spans.swapaxes(1, 2)
        slopes -= self.spans @ np.linalg.solve(across @ self.spans + 1e-4 * np.eye(across.shape[1]), across @ slopes)
        slopes = (slopes * np.sqrt(self.weights)[:, np.newaxis, np.newaxis]).reshape(-1, slopes.shape[2])
        prices = np.append(np.full(len(self.terms), _PRICE), np.full(changes.shape[1], 1e-9))
        pull = slopes.T @ (self.residuals * np.sqrt(self.weights)[:, np.newaxis]).ravel()
        return slopes.T @ slopes + np.diag(prices), -pull - prices * np.pad(self.terms, (0, changes.shape[1]))


def _sea_level(window: CheckedWindow, power: Floats, gain: Floats) -> Floats:
    """Return the rough variance [m2] of the waves in each band, from the group of motions that shows the least."""
    groups = _GROUPS * window.modes
    groups = groups[groups.any(axis=1)].T
    level = np.min(power @ groups / (gain @ groups + 1e-30), axis=1)
    return level * gain.any(axis=1)


def band_weights(window: CheckedWindow, hull: LinearHull) -> Floats:
    """Weigh each band (bands,) by the hull's speed in its waves, which noise in one sensor does not raise."""
    gain = np.mean(np.abs(np.linalg.solve(hull.impedance[:, 1], hull.loads[:, 1])) ** 2, axis=2)
    power = np.diagonal(window.cross_spectra(), axis1=1, axis2=2).real
    speed = np.sqrt(_sea_level(window, power, gain) * (gain @ (window.modes * LEVERS**2))) / BANDS
    speed = np.where(speed < _LEAST_WEIGHT * speed.max(), 0, speed + 1e-100)
    return speed / speed.sum()


def fit_sea(window: CheckedWindow, hull: LinearHull, weights: Floats, terms: Floats) -> RaoFit:
    """Find the sea that best explains a window, for the `band_weights` and the given theta of the hull."""
    compliance = np.linalg.inv(hull.impedance + np.einsum("k,bfkij->bfij", terms, hull.variations))
    raos, covariance, bands = compliance @ hull.loads, window.cross_spectra(), np.flatnonzero(weights)
    power, gain = np.diagonal(covariance, axis1=1, axis2=2).real, np.mean(np.abs(raos[:, 1]) ** 2, axis=2)
    around = scipy.ndimage.uniform_filter1d(gain, 3, axis=0, mode="nearest")
    around[:, 5] += 0.3 * around[:, 3:5].min(axis=1)
    lacking = (_sea_level(window, power, gain)[:, np.newaxis] * around - 2 * power).clip(min=0)
    allowance = _OWN_ALLOWANCE * power + _SEA_ALLOWANCE * lacking + _FAINT * power[bands].max(axis=0) + 1e-30
    allowance += _CROSS_TALK * power[:, [1, 0, 2, 4, 3, 3]] * [1, 1, 0, 1, 1, 1]
    chosen = np.eye(6)[window.modes]
    allowed = chosen @ (covariance + allowance[:, np.newaxis] * np.eye(6))[bands] @ chosen.T
    whitening = np.asarray(np.linalg.inv(np.linalg.cholesky(allowed)) @ chosen, complex)
    compliance, raos = compliance[bands], raos[bands]
    of_waves = raos.swapaxes(1, 2).reshape(len(bands), 6, -1)
    vectors = np.concatenate([whitening @ of_waves, whitening @ compliance[:, 1] @ hull.gusts, whitening], axis=2)
    sizes = np.sum(vectors.real**2 + vectors.imag**2, axis=1) + 1e-300
    vectors /= np.sqrt(sizes)[:, np.newaxis]
    shapes = (vectors[:, :, np.newaxis] * (vectors.conj() * (1 - 1j))[:, np.newaxis]).real
    shapes = shapes.reshape(len(bands), len(chosen) ** 2, -1)
    measured = whitening @ covariance[bands] @ _adjoint(whitening)
    targets, spans = _flat(measured), np.zeros((len(bands), len(chosen) ** 2, len(chosen) ** 2))
    amounts = np.array(
        [scipy.optimize.nnls(own, target, maxiter=5000)[0] for own, target in zip(shapes, targets, strict=True)]
    )
    for span, own, is_used in zip(spans, shapes, amounts > 0, strict=True):
        span[:, : is_used.sum()] = own[:, is_used][:, : len(span)]
    residuals = targets - (shapes @ amounts[..., np.newaxis])[..., 0]
    chance = np.trace(measured, axis1=1, axis2=2).real ** 2 - np.sum(targets**2, axis=1)
    return RaoFit(
        bands=bands,
        weights=weights[bands],
        terms=terms,
        misfit=float(weights[bands] @ np.sum(residuals**2, axis=1)),
        chance=float(weights[bands] @ chance) / window.samples,
        whitening=whitening,
        compliance=compliance,
        raos=raos,
        sea=(amounts / sizes)[:, : of_waves.shape[2]].reshape(len(bands), 3, -1),
        residuals=residuals,
        spans=spans[:, :, : max((amounts > 0).sum(axis=1).max(), 1)],
    )


def drift_slope(window: CheckedWindow, hull: LinearHull, fit: RaoFit) -> tuple[float, float]:
    """Regress the low-frequency force on the drift force of the fitted waves, by Newman's approximation.

    Return the slope, which is near 1 if the waves travel as fitted and -1 if the other way, and its standard error.
    """
    is_whole, drift = window.shares > 0.99, hull.drift[fit.bands]
    natural = np.sqrt(np.diag(hull.stiffness).clip(min=0) / np.diag(hull.slow_mass))[:2]
    is_used = (FREQUENCY[SLOW, np.newaxis] > np.maximum(_ABOVE_RESONANCE * natural, 1.5 * FREQUENCY[0])) & window.modes[
        :2
    ]
    if is_used.sum() * is_whole.sum() < _FEWEST_VALUES or not drift.any():
        return 0.0, math.inf
    accelerations, positions = (window.in_hull_axes(one)[is_whole] for one in (window.accelerations, window.positions))
    force = accelerations[:, SLOW] @ hull.slow_mass[:2].T + positions @ hull.stiffness[:2].T

    # The best linear estimates of the waves that push forwards, to port, aft and to starboard.
    roots = np.sqrt(np.concatenate([drift, -drift], axis=3).clip(min=0)) * fit.sea[..., np.newaxis]
    filters = _adjoint(fit.whitening) @ fit.whitening @ np.sum(fit.raos @ roots, axis=1)
    in_bands = accelerations[:, WAVES].reshape(len(force), -1, BAND, 6)
    waves = np.zeros((*in_bands.shape[:3], 4), complex)
    waves[:, fit.bands] = in_bands[:, fit.bands] @ filters.conj()
    envelopes = scipy.fft.ifft(waves.reshape(len(force), -1, 4), SEGMENT // 4, axis=1) / 2
    squares = envelopes.real**2 + envelopes.imag**2
    expected = 4 * scipy.fft.rfft(squares[..., :2] - squares[..., 2:], axis=1)[:, 1:][:, SLOW]

    slope = 0.0
    for _ in range(2):
        left = np.mean(np.abs(force - slope * expected) ** 2, axis=0)
        weights = is_used / (left + 0.1 * left.mean(axis=1, keepdims=True) + 1e-30)
        information = np.sum(weights * np.abs(expected) ** 2) + 1e-30
        slope = float(np.sum(weights * (force * expected.conj()).real) / information)
    return slope, math.hypot(information**-0.5, _slope_by_current(window, hull, fit))


def _slope_by_current(window: CheckedWindow, hull: LinearHull, fit: RaoFit) -> float:
    """Return the slope that a current could give, if all the mean force against the waves were a current's."""
    drift = 2 * np.tensordot(fit.sea, hull.drift[fit.bands], 3)
    size, offset = np.hypot(*drift) + 1e-9, window.means[:, :2].mean(axis=0)
    against = max(-(hull.stiffness[:2, :2] @ offset) @ drift / size - size, 0.0)
    if not window.has_mean[:2].all():
        against = _UNKNOWN_OFFSET * hull.stiffness[0, 0]
    return float(_BY_CURRENT * against * 2 * fit.sea.sum() / size)
