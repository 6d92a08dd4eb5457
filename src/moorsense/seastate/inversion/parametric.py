"""The method `parametric`: one or two JONSWAP peaks with cos-2s spreading, fitted to the cross-spectra.

For the optimiser, a peak is a vector of the logarithms of its variance [m2], Tp [s], gamma and s, and then its
direction of travel [rad].

References
----------
"Sea State Estimation with Neural Networks Based on the Motion of a Moored FPSO Subjected to Campos Basin Metocean
Conditions", section 1, reviews the parametric approach.
"""

import math
from functools import partial

import numpy as np

from moorsense.arrays import Floats
from moorsense.ocean.spectra import jonswap_density
from moorsense.seastate.directional import DIRECTIONS
from moorsense.seastate.inversion.likelihood import DRAWS, Likelihood, Posterior

_BOUNDS = np.array([(-12, 4), (math.log(3), math.log(25)), (0, 2), (0, 7), (-np.inf, np.inf)])
"""The range of each of a peak's parameters. This project's own choice, wide enough for any real sea."""
_SCALES = np.array([1.5, 0.15, 0.7, 1, 0.4])
"""The longest step of each parameter. This project's own choice, so that each changes the spectrum about alike."""
_PERIODS = np.geomspace(4, 22, 24)
"""[s]: the peak periods on the grid of first guesses. This project's own choice."""
_REFITS = 4
"""The steps by which the background is fitted beside the first peak. More would let it take up a second."""
_SECOND_PEAK = 30.0
"""The fall in cost that a second peak has to bring. This project's own choice, above what it finds in noise."""


def _spreading(s: float, direction: float) -> Floats:
    """Return the share of cos-2s spreading about a direction [rad] that falls to each sector."""
    shares = ((1 + np.cos(DIRECTIONS - direction)) / 2) ** s
    return shares / shares.sum()


def _spectrum(frequency: Floats, peak: Floats) -> Floats:
    """Return the density (bands, directions) [m2 s/rad] of one peak."""
    *logarithms, direction = peak
    variance, tp, gamma, s = np.exp(logarithms)
    return variance * np.outer(jonswap_density(frequency, tp=tp, gamma=gamma), _spreading(s, direction))


def _total(frequency: Floats, peaks: Floats) -> Floats:
    return np.sum([_spectrum(frequency, peak) for peak in peaks], axis=0)


def _slopes(frequency: Floats, peaks: Floats) -> Floats:
    """Return the change of the density (parameters, bands, directions) for each parameter's longest step."""
    steps, spectrum = 1e-5 * np.diag(_SCALES), partial(_spectrum, frequency)
    return np.concatenate([np.array([spectrum(p + step) for step in steps]) - spectrum(p) for p in peaks]) / 1e-5


def _jacobian(slopes: Floats, design: Floats) -> Floats:
    return (slopes.swapaxes(0, 1) @ design).swapaxes(0, 1).reshape(len(slopes), -1)


def _posterior(likelihood: Likelihood, peaks: Floats) -> Posterior:
    """Draw the errors of fitted peaks. A parameter that the motion does not tell is off by about its longest step."""
    density, slopes = _total(likelihood.frequency, peaks), _slopes(likelihood.frequency, peaks)
    jacobian = _jacobian(slopes, likelihood.linearised(density)[0])
    root = np.linalg.cholesky(np.linalg.inv(jacobian @ jacobian.T + np.eye(len(slopes))))
    errors = np.random.default_rng(0).standard_normal((DRAWS, len(slopes))) @ root.T
    return Posterior(density=density, deviations=np.tensordot(errors, slopes, 1))


def _guesses(likelihood: Likelihood, spectrum: Floats, explained: Floats) -> list[Floats]:
    """Find the best short, middling and long peak on a coarse grid, for the motion that `explained` leaves.

    The likelihood is linearised about `spectrum`, so each peak's variance follows from linear least squares.
    """
    design, residual = likelihood.linearised(spectrum)
    residual = residual + np.einsum("fd,fdt->ft", spectrum - explained, design)
    spreadings = [(s, direction) for s in (3, 12, 80) for direction in DIRECTIONS]
    spread = np.array([_spreading(*one) for one in spreadings]) @ design
    shapes = np.array([jonswap_density(likelihood.frequency, tp=tp, gamma=2.5) for tp in _PERIODS])
    along, size = shapes @ np.einsum("fnt,ft->fn", spread, residual), shapes**2 @ np.sum(spread**2, axis=2) + 1e-300
    gain, guesses = along.clip(min=0) ** 2 / size, []
    for periods in np.array_split(np.arange(len(_PERIODS)), 3):
        row, column = np.unravel_index(gain[periods].argmax(), gain[periods].shape)
        row, (s, direction) = periods[row], spreadings[column]
        variance = max(along[row, column] / size[row, column], 1e-5)
        guesses.append(np.append(np.log(np.array([variance, _PERIODS[row], 2.5, s])), direction).clip(*_BOUNDS.T))
    return guesses


def _fitted(likelihood: Likelihood, peaks: Floats, iterations: int) -> tuple[float, Floats]:
    """Fit peaks (peaks, 5) by Fisher scoring with Levenberg-Marquardt damping, and return the cost and the peaks."""
    frequency, damping, (lowest, highest) = likelihood.frequency, 0.1, _BOUNDS.T
    cost, scales = likelihood.cost(_total(frequency, peaks)), np.tile(_SCALES, len(peaks))
    for _ in range(iterations):
        design, residual = likelihood.linearised(_total(frequency, peaks))
        jacobian = _jacobian(_slopes(frequency, peaks), design)
        downhill, before = jacobian @ residual.ravel(), cost
        # A parameter that presses on its bound stays out of the step.
        jacobian[np.ravel(np.where(downhill.reshape(-1, 5) > 0, highest, lowest) == peaks)] = 0
        while damping < 1e8:
            step = np.linalg.solve(jacobian @ jacobian.T + damping * np.eye(len(scales)), jacobian @ residual.ravel())
            trial = (peaks + (step * scales / max(np.abs(step).max(), 1)).reshape(-1, 5)).clip(lowest, highest)
            if (new := likelihood.cost(_total(frequency, trial))) < cost:
                cost, peaks, damping = new, trial, damping / 5
                break
            damping *= 10
        if before - cost < 0.02:
            break
    return cost, peaks


def parametric(likelihood: Likelihood) -> Posterior:
    """Fit one JONSWAP peak, or two if the second explains clearly more.

    The cost is not convex, so each new peak is tried briefly from three guesses, and the best is fitted in full.

    Parameters
    ----------
    likelihood : Likelihood
        That of a window's cross-spectra, given the hull's response.

    Returns
    -------
    Posterior
        The wave density, and draws of its errors by Laplace's approximation.
    """
    even = np.outer(likelihood.level, np.full(len(DIRECTIONS), 1 / len(DIRECTIONS)))

    def with_another(peaks: Floats, guesses: list[Floats]) -> tuple[float, Floats]:
        _, best = min((_fitted(likelihood, np.vstack([peaks, one]), 4) for one in guesses), key=lambda fit: fit[0])
        return _fitted(likelihood, best, 25)

    _, one = with_another(np.empty((0, 5)), _guesses(likelihood, even, 0 * even))
    first = _spectrum(likelihood.frequency, one[0])
    for _ in range(_REFITS):
        likelihood.refit_background(first)
    one_cost, one = _fitted(likelihood, one, 4)
    two_cost, two = with_another(one, _guesses(likelihood, first + 0.3 * even, first))
    return _posterior(likelihood, two if one_cost - two_cost > _SECOND_PEAK else one)
