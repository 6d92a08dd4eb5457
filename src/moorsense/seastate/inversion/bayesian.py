"""The method `bayesian`: the most probable smooth directional spectrum, of any shape.

The unknown is the logarithm of the spectrum, which keeps it positive. Its second differences in frequency and
in direction are penalised, with weights that maximise the evidence. Where the hull does not feel the waves, the
spectrum is held to the sea's usual tail, which falls as the fifth power of frequency.

The optimiser is Fisher scoring with a banded Cholesky factor, which the update of the weights needs in any case.
docs/sea-state.md compares it with SciPy's L-BFGS-B, which takes over twice as long to come as close.

References
----------
"Sea State Estimation with Neural Networks Based on the Motion of a Moored FPSO Subjected to Campos Basin Metocean
Conditions", section 1, reviews the Bayesian approach.

Wood, S. N. and Fasiolo, M. (2017). A generalized Fellner-Schall method for smoothing parameter optimization with
application to Tweedie location, scale and shape models. Biometrics 73, 1071-1081.
"""

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.seastate.directional import DIRECTIONS
from moorsense.seastate.inversion.likelihood import DRAWS, Likelihood, Posterior

_ITERATIONS = 24
"""This project's own choice. The weights are updated in every other one, but not in the first or the last six."""
_HELD = 3
"""The first iterations, in which the background is held while the waves find their direction."""
_WEIGHTS = {"least": (1e-3, 0.05), "first": (0.3, 10), "most": (30, 1e4)}
"""The weights of roughness in frequency and in direction. This project's own choice."""
_TAIL = 0.01
"""The weight of each band's departure from the tail's slope. This project's own choice, too weak to bend seen bands."""
_ANCHOR = 1e-4
"""The weight of a pull towards an even sea. This project's own choice, only to keep the equations definite."""
_LONGEST_STEP = 2.0
"""The most that an iteration changes a logarithm. This project's own choice, to keep the linearisation useful."""
_PROBES = 8
"""The number of random vectors that estimate a trace. This project's own choice, for speed."""


def _banded(matrix: scipy.sparse.sparray) -> Floats:
    """Return the lower diagonals of a penalty matrix, as LAPACK stores them."""
    lower, diagonals = scipy.sparse.tril(matrix).tocoo(), np.zeros((2 * len(DIRECTIONS) + 1, matrix.shape[0]))
    diagonals[lower.row - lower.col, lower.col] = lower.data
    return diagonals


def _penalties(bands: int) -> tuple[list[scipy.sparse.sparray], scipy.sparse.sparray]:
    """Return the matrices of roughness in frequency and in direction, and that of the penalties with fixed weights."""
    around, along = np.eye(len(DIRECTIONS)), np.eye(bands)
    slope, bending = np.diff(along, axis=0), np.diff(along, 2, axis=0)
    turning = np.roll(around, 1, axis=1) - 2 * around + np.roll(around, -1, axis=1)
    roughness = [
        scipy.sparse.kron(bending.T @ bending, around, "csr"),
        scipy.sparse.kron(along, turning.T @ turning, "csr"),
    ]
    return roughness, scipy.sparse.kron(_TAIL * slope.T @ slope + _ANCHOR * along, around, "csr")


def bayesian(likelihood: Likelihood) -> Posterior:
    """Find the most probable smooth directional spectrum.

    The unknown x is the logarithm of the spectrum less that of a trend, which is level up to the likely peak and
    follows the tail above it.

    Parameters
    ----------
    likelihood : Likelihood
        That of a window's cross-spectra, given the hull's response.

    Returns
    -------
    Posterior
        The wave density, and draws of its errors by Laplace's approximation.
    """
    frequency, level, size = likelihood.frequency, likelihood.level, len(DIRECTIONS)
    roughness, fixed = _penalties(len(frequency))
    banded_roughness, banded_fixed = np.array([_banded(matrix) for matrix in roughness]), _banded(fixed)
    peak = frequency[np.argmax(np.minimum(level * frequency**2, np.median(level * frequency**5) / frequency**3))]
    trend = np.repeat(-5 * np.log(np.maximum(frequency, peak)), size)
    x = np.repeat(np.log(level / size), size) - trend
    trend, x = trend + np.median(x), x - np.median(x)
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(x), _PROBES))
    (rows, columns), weights = np.tril_indices(size), np.array(_WEIGHTS["first"])

    def spectrum(x: Floats) -> Floats:
        return np.exp(x + trend).reshape(-1, size)

    def cost(x: Floats, prior: scipy.sparse.sparray) -> float:
        return likelihood.cost(spectrum(x)) + 0.5 * float(x @ (prior @ x))

    for iteration in range(_ITERATIONS):
        if iteration >= _HELD:
            likelihood.refit_background(spectrum(x))
        design, residual = likelihood.linearised(spectrum(x))
        design *= spectrum(x)[..., np.newaxis]
        prior = fixed + sum(weight * matrix for weight, matrix in zip(weights, roughness, strict=True))
        banded_prior = banded_fixed + np.tensordot(weights, banded_roughness, 1)
        hessian, information = banded_prior.copy(), design @ design.swapaxes(1, 2)
        hessian.reshape(len(hessian), -1, size)[rows - columns, :, columns] += information[:, rows, columns].T
        posterior = scipy.linalg.cholesky_banded(hessian, lower=True, check_finite=False), True
        step = scipy.linalg.cho_solve_banded(
            posterior, (design @ residual[..., np.newaxis]).ravel() - prior @ x, check_finite=False
        )
        step, before = _LONGEST_STEP * np.tanh(step / _LONGEST_STEP), cost(x, prior)
        x = next((x + step / 2**n for n in range(6) if cost(x + step / 2**n, prior) < before), x)
        if iteration in range(6, _ITERATIONS - 6, 2):  # the Fellner-Schall update, with its traces from the probes
            by_prior = scipy.linalg.cho_solve_banded(
                (scipy.linalg.cholesky_banded(banded_prior, lower=True, check_finite=False), True), probes
            )
            learnt = by_prior - scipy.linalg.cho_solve_banded(posterior, probes, check_finite=False)
            change = [np.sum(learnt * (matrix @ probes)) / _PROBES / (x @ (matrix @ x) + 1e-12) for matrix in roughness]
            weights = (weights * np.clip(change, 0.2, 5)).clip(_WEIGHTS["least"], _WEIGHTS["most"])
    normals = np.random.default_rng(0).standard_normal((DRAWS, len(x))).T
    errors = scipy.linalg.lapack.dtbtrs(posterior[0], normals, uplo="L", trans="T")[0].T
    return Posterior(density=spectrum(x), deviations=spectrum(x) * errors.reshape(DRAWS, -1, size))
