"""Find the most probable parameters, and their covariance, by SciPy's trust-region least squares.

The Jacobian of all readings would take hundreds of megabytes for 18 lines, and SciPy keeps several copies. Its steps
depend only on the loss, the gradient and the Gauss-Newton Hessian. So those are summed line by line, and SciPy gets a
condensed problem that has the same three, with one row more than there are parameters. Such a problem always exists,
because a line's loss is at least the sum of the squares of its weighted residuals.

References
----------
Branch, M. A., Coleman, T. F. and Li, Y. (1999). A subspace, interior, and conjugate gradient method for large-scale
bound-constrained minimization problems. SIAM Journal on Scientific Computing 21, 1-23.

Liang, K.-Y. and Zeger, S. (1986). Longitudinal data analysis using generalized linear models. Biometrika 73, 13-22.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, count

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask
from moorsense.tension.calibration.misfit import FitParameter, LineMisfit, values_for

_FIRST_STEP, _CONVERGED = 1.5, 0.3
"""The first trust radius [prior standard deviations], and the gain in log posterior that is too small to go on for.

These are our own choices. A gain of 0.3 is that of a move by less than one standard deviation of the result.
"""
_LEAST_LOSS = 1e-9
"""Added to the loss, so that a perfect fit is not divided by zero."""


@dataclass(frozen=True, kw_only=True)
class Solution:
    """The fitted `values`, their `covariance` (0 for fixed parameters), and the `rmse` [N] of all residuals."""

    values: Floats
    covariance: Floats
    rmse: float


def solve(
    misfits: Sequence[LineMisfit],
    parameters: Sequence[FitParameter],
    start: Floats,
    *,
    trials: int,
    free: Mask,
    correlation: Floats | None = None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Solution:
    """Minimise the sum of the lines' misfits and of the Gaussian prior.

    The covariance is the inverse of the Gauss-Newton Hessian, plus the cluster-robust (sandwich) estimate of Liang and
    Zeger, which allows for errors that change slowly.

    Parameters
    ----------
    misfits : sequence of LineMisfit
        One for each line.
    parameters : sequence of FitParameter
        The parameters, with their priors.
    start : ndarray, (parameters,)
        The first values. An InputError is raised if they give an impossible line.
    trials : int
        The most steps to try.
    free : ndarray of bool, (parameters,)
        Which parameters are fitted. The others keep their first values.
    correlation : ndarray, (parameters, parameters), optional
        The correlations of the prior. The default is none.
    on_progress : callable, optional
        A function that is called with the share of the work that is done.

    Returns
    -------
    Solution
        The values and their covariance, in the parameters' own units.
    """
    fitted = list(compress(parameters, free))
    mean, std, step = np.array([(p.mean, p.std, p.step) for p in fitted]).T
    correlation = np.eye(len(free)) if correlation is None else correlation
    scaling, whitening = np.eye(len(free))[:, free] * std, np.linalg.inv(np.linalg.cholesky(correlation[free][:, free]))
    columns = [np.flatnonzero([p.acts_on(misfit.line) for p in fitted]) for misfit in misfits]
    origin, done = np.zeros(len(fitted)), count(1)
    last_move, slopes = origin + np.inf, list[Floats]()

    @cache
    def evaluated(*move: float) -> tuple[list[dict[str, float]], list[Floats], Floats]:
        """Return each line's values and residuals [N], and the prior's residuals. An impossible start is refused.

        The `move` [prior standard deviations] is that of the free parameters from the start.
        """
        values = [values_for(misfit.line, parameters, start + scaling @ move) for misfit in misfits]
        lines = pool.map(LineMisfit.residuals_or_nan if any(move) else LineMisfit.residuals, misfits, values)
        return values, list(lines), whitening @ ((start[free] - mean) / std + move)

    def condensed(move: Floats) -> Floats:
        """Return the residuals that SciPy sees: the root of the whole loss, and a zero for each parameter."""
        _, lines, prior = evaluated(*move)
        loss = sum(misfit.loss(own)[0] for misfit, own in zip(misfits, lines, strict=True)) + prior @ prior
        return np.append(np.sqrt(loss + _LEAST_LOSS), origin)

    def linearised(move: Floats) -> tuple[Floats, Floats]:
        """Return the Gauss-Newton Hessian, and each cluster's share (parameters, clusters) of the gradient."""
        hessian, sums = whitening.T @ whitening, []
        for misfit, own, slope, residuals in zip(misfits, columns, slopes, evaluated(*move)[1], strict=True):
            weighted = slope * misfit.loss(residuals)[1] ** 2
            hessian[np.ix_(own, own)] += weighted @ slope.T
            sums.append(np.eye(len(fitted))[:, own] @ np.add.reduceat(weighted * residuals, misfit.cluster_starts, 1))
        return hessian, np.hstack(sums)

    def jacobian(move: Floats) -> Floats:
        """Return the Jacobian for `condensed`. Derivatives are reused after a move that their steps cannot resolve."""
        nonlocal last_move, slopes
        values, _, prior = evaluated(*move)
        if (np.abs(move - last_move) >= step).any():
            last_move, slopes = move.astype(float), []
            for misfit, here, own in zip(misfits, values, columns, strict=True):
                slopes.append(np.array(list(pool.map(partial(misfit.derivative, here), [fitted[i] for i in own]))))
        on_progress(min(next(done) / trials, 1))
        hessian, sums = linearised(move)
        top = (sums.sum(axis=1) + whitening.T @ prior) / condensed(move)[0]
        return np.vstack([top, np.linalg.cholesky(hessian - np.outer(top, top)).T])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        limits = {"ftol": _CONVERGED / (1 + condensed(origin)[0] ** 2 / 2), "max_nfev": trials + 1}
        move = scipy.optimize.least_squares(condensed, origin, jacobian, x_scale=_FIRST_STEP, xtol=1e-3, **limits).x
    on_progress(1)
    hessian, sums = linearised(move)
    inverse, rmse = np.linalg.inv(hessian), float(np.sqrt(np.mean(np.concatenate(evaluated(*move)[1]) ** 2)))
    covariance = scaling @ (inverse + inverse @ sums @ sums.T @ inverse) @ scaling.T
    return Solution(values=start + scaling @ move, covariance=covariance, rmse=rmse)
