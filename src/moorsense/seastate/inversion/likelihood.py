"""Whittle's likelihood, which measures how well a directional wave spectrum explains a window's cross-spectra.

References
----------
Whittle, P. (1953). Estimation and information in stationary time series. Arkiv för Matematik 2, 423-434.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Integers
from moorsense.records.frames import LEVERS
from moorsense.seastate.inversion.cross_spectra import CrossSpectra, ResponseModel

DRAWS = 60
"""The number of draws from a posterior, which set a standard deviation to 9 %."""
_RAO_UNCERTAINTY = np.array([0.03, 0.03, 0.02, 0.3, 0.02, 0.03])
"""The share of each motion's power that RAOs may leave unexplained.

This project's own choice. It is largest for roll, which is nonlinear and changes with the loading.
"""
_ABOVE = 1.35
"""The ratio of a background to the highest curve that fits under its periodogram. This project's own estimate."""
_FAINT_MISFIT = 0.02
"""The share of a motion's peak density below which a misfit counts for little. This project's own choice."""
_BUSIEST = 12
"""The number of bands that hold most of the motion in a usual sea. This project's own choice."""
_SHRINKAGE = 0.2
"""The sum of squared wave shares at which a band's excess of power counts by half. This project's own choice."""


@dataclass(frozen=True, kw_only=True)
class Posterior:
    """The spectrum that a method has fitted, and how far it may be off."""

    density: Floats
    """(bands, directions) [m2 s/rad] in each sector."""
    deviations: Floats
    """(draws, bands, directions): random errors of that density, from the posterior linearised about it."""


def _diagonals(matrices: Complexes) -> Floats:
    return np.einsum("fii->fi", matrices).real


def _as_diagonals(values: Floats) -> Floats:
    return values[..., np.newaxis] * np.eye(values.shape[1])


def _terms(matrices: Complexes) -> Floats:
    """Flatten Hermitian matrices. Their real and imaginary parts are orthogonal, so each term can be their sum."""
    return (matrices.real + matrices.imag).reshape(*matrices.shape[:-2], -1)


def _whittle(covariance: Complexes, measured: Complexes) -> Floats:
    """Return the negative log likelihood (bands,) of one periodogram value, up to a constant."""
    return np.linalg.slogdet(covariance)[1] + _diagonals(np.linalg.solve(covariance, measured)).sum(axis=1)


class Likelihood:
    """The likelihood of a spectrum (bands, directions), which holds the density [m2 s/rad] in each sector.

    The expected cross-spectra are those of the waves, plus each motion's noise and background. `measured` is in the
    same bands as `response`, and `modes` are the indices of its motions.

    Each motion is divided by its gain, which makes it a wave height. Motion below `faintest` times its own peak
    density counts for little, and one that these waves happen to leave at rest counts for no more than the others.
    A buoy's heave is the wave. Its mooring and the depth distort its orbits, so surge and sway give only direction.

    Attributes
    ----------
    frequency, samples, level : numpy.ndarray
        Each band's middle [rad/s], its number of independent periodogram values, and its rough wave density [m2 s/rad].
    """

    def __init__(self, response: ResponseModel, measured: CrossSpectra, modes: Sequence[int], faintest: float) -> None:
        self.frequency, self.samples, self._widths = response.frequency, measured.samples, np.diff(response.edges)
        gain = np.maximum(response.gain, 1e-6 * response.gain.max(axis=0))[:, modes]
        scale = gain[:, :, np.newaxis] * gain[:, np.newaxis]
        self._kernel = response.kernel[:, :, modes][..., modes] / scale[:, np.newaxis]
        self._kernel_terms, density, power = _terms(self._kernel), measured.density, measured.power
        if response.follows_surface and list(modes) == [0, 1, 2]:
            surge, sway, heave = power.T
            rounding = np.sqrt(heave / (surge + sway))[:, np.newaxis] ** [1, 1, 0]
            density, power = density * rounding[:, :, np.newaxis] * rounding[:, np.newaxis], power * rounding**2
        to_waves = np.zeros_like(gain) if response.follows_surface else gain**-2
        noise, curves = measured.noise * to_waves, measured.background * to_waves[:, np.newaxis]
        self._curves = curves * np.max(curves.max(axis=1) / (curves.sum(axis=1) + 1e-300), axis=0)
        equivalent, other = power / gain**2, noise + _ABOVE * curves.max(axis=1)
        clear = np.maximum(equivalent - other, 0.05 * equivalent)
        self.level: Floats = np.average(clear, weights=clear / (clear + other + 1e-30) + 1e-9, axis=1) + 1e-12
        level, faint = self.level[:, np.newaxis], power.max(axis=0) / gain**2
        faint = np.maximum(faint, np.quantile(faint, 0.6, axis=1, keepdims=True) * (equivalent < level))
        allowance = _RAO_UNCERTAINTY[modes] * (equivalent + level) + faintest * faint + other
        self._measured, self._floor = density / scale + _as_diagonals(allowance), allowance + noise
        self._leniency = _as_diagonals(max(_FAINT_MISFIT - faintest, 0) * faint)
        self._to_metres = (gain * LEVERS[modes]) ** 2
        self._activity = np.sum(clear**2 / (clear + other + 1e-30) * self._to_metres, axis=1)
        self._least = _whittle(self._measured, self._measured)

    def _from_waves(self, spectrum: Floats) -> Complexes:
        return (spectrum[:, np.newaxis] @ self._kernel.reshape(*spectrum.shape, -1)).reshape(self._measured.shape)

    def _covariance(self, spectrum: Floats) -> Complexes:
        return self._from_waves(spectrum) + _as_diagonals(self._floor + self._curves.sum(axis=1))

    def costs(self, spectrum: Floats) -> Floats:
        """Return each band's negative log likelihood (bands,), which is 0 for a perfect fit."""
        return self.samples * (_whittle(self._covariance(spectrum), self._measured) - self._least)

    def cost(self, spectrum: Floats) -> float:
        """Return the negative log likelihood of all the bands."""
        return float(self.costs(spectrum).sum())

    def misfit(self, spectrum: Floats) -> float:
        """Return the cost of one periodogram value of one motion, on average over the bands where waves move it."""
        measured = self._measured + self._leniency
        costs = _whittle(self._covariance(spectrum) + self._leniency, measured) - _whittle(measured, measured)
        return float(np.average(costs, weights=np.sqrt(self._activity) + 1e-30)) / measured.shape[1]

    def wave_share(self, spectrum: Floats) -> float:
        """Return the waves' share of the variance that they and the background make, with angles at their levers."""
        parts = (_diagonals(self._from_waves(spectrum)), self._curves.sum(axis=1))
        waves, others = (np.sum(self._widths @ (part * self._to_metres)) for part in parts)
        return float(waves / (waves + others + 1e-300))

    def refit_background(self, spectrum: Floats) -> None:
        """Move the height of each of the background's curves one step towards its most likely, beside these waves.

        The step is the ratio of the gradient's negative part to its positive part, which keeps the heights positive.
        """
        inverse = np.linalg.inv(self._covariance(spectrum))
        parts = (_diagonals(inverse @ self._measured @ inverse), _diagonals(inverse))
        up, down = (np.einsum("f,fm,fcm->cm", self.samples, part, self._curves) + 1e-300 for part in parts)
        self._curves = self._curves * up / down

    def power_ratio(self, spectrum: Floats) -> float:
        """Return the factor on a spectrum with which it explains the power of the motions.

        Where the motions are more or less coherent than the RAOs say, the most likely spectrum is too low.
        """
        expected = _diagonals(self._covariance(spectrum))
        share, excess = _diagonals(self._from_waves(spectrum)) / expected, _diagonals(self._measured) / expected - 1
        in_bands = np.sum(share * excess, axis=1) / (np.sum(share**2, axis=1) + _SHRINKAGE)
        return float(1 + np.average(in_bands, weights=spectrum.sum(axis=1) * self._widths + 1e-300))

    def linearised(self, spectrum: Floats) -> tuple[Floats, Floats]:
        """Return the least-squares problem that has the cost's gradient and Fisher information at a spectrum.

        The design is (bands, directions, terms) and the residual (bands, terms). The gradient is minus their product.
        """
        covariance = self._covariance(spectrum)
        return self._whitened(covariance, self._measured - covariance)

    def busiest_bands(self) -> Integers:
        """Return the indices of the bands in which waves move the hull most."""
        return np.argsort(-self._activity)[:_BUSIEST]

    def least_cost(self, bands: Integers) -> float:
        """Return about the lowest cost that any spectrum at all has in these bands, by non-negative least squares."""
        others = _as_diagonals(self._floor + self._curves.sum(axis=1))
        design, residual = self._whitened(self._measured, self._measured - others)
        return sum(scipy.optimize.nnls(design[band].T, residual[band], maxiter=1000)[1] ** 2 / 2 for band in bands)

    def _whitened(self, covariance: Complexes, difference: Complexes) -> tuple[Floats, Floats]:
        """Whiten the kernel and a difference of cross-spectra. One real matrix for each band does it for all terms."""
        white = np.linalg.inv(np.linalg.cholesky(covariance)) * self.samples[:, np.newaxis, np.newaxis] ** 0.25
        both, terms = np.einsum("fia,fjb->fabij", white, white.conj()), covariance[0].size
        whitening = (both.real + both.imag.swapaxes(1, 2)).reshape(-1, terms, terms)
        return self._kernel_terms @ whitening, np.einsum("fa,fat->ft", _terms(difference), whitening)
