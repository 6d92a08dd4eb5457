"""The 90 % prediction intervals of a sea state that was found from RAOs.

They add up three things: the posterior of the fitted spectrum, errors of the RAOs, and the waves that could be there
without moving the hull above its background. The constants were set on simulated runs, and docs/validation.md has
their coverage on others.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from moorsense.arrays import Floats
from moorsense.seastate.directional import DIRECTIONS, DirectionalSpectrum
from moorsense.seastate.estimates import direction_interval
from moorsense.seastate.inversion.likelihood import Likelihood, Posterior
from moorsense.seastate.windows import gives_direction
from moorsense.uncertainty.intervals import COVERAGE, NORMAL_QUANTILE

SATURATED = 0.0081 * 9.81**2
"""[m2 rad4/s4]: Phillips' constant times g squared. A fully grown sea's density is this over frequency to the fifth."""
_OWN_SHARE = 0.6
"""The share of the posterior's spread of Hs that is an error. The rest is the half hour's own chance height."""
_HS_ERROR, _DIRECTION_ERROR = 0.022, math.radians(2)
"""The standard deviations that errors of the RAOs add to the logarithm of Hs, and to the direction [rad]."""
_UNKNOWN_DIRECTION_ERROR = 0.07
"""The same for Hs, where the motions do not tell the direction, and so not which RAOs hold."""
_PEAK_ERROR = 0.35
"""The standard deviation of the peak's frequency that the bands add, as a share of their width."""
_CHANCE_MISFIT = 0.04
"""The `Likelihood.misfit` that chance leaves. A fit that is so many times worse has intervals so many times wider."""
_LARGEST_DEVIATION = 1.0
"""The most by which a draw changes the logarithm of a band. The linearised posterior says nothing beyond that."""
_RIVAL = 3.0
"""The rise in cost within which a mirror image of the peak explains the motion as well: odds of 1 to 20."""
_HIDDEN_PEAK = 1.5
"""The multiple of the peak's density that must be able to hide, for the true peak to lie elsewhere."""


def _hidden(likelihood: Likelihood, spectrum: DirectionalSpectrum, fitted: Floats) -> DirectionalSpectrum:
    """Return the waves that could be there beside the fitted ones, in the bands where the hull would not show them.

    They are at most those of a fully grown sea, and one standard error of waves from a typical direction.
    """
    information = np.median(np.sum(likelihood.linearised(fitted)[0] ** 2, axis=2), axis=1)
    most = SATURATED / spectrum.frequency**5
    most[: len(fitted)] = np.minimum(most[: len(fitted)], (information + 1e-30) ** -0.5)
    density = spectrum.density.sum(axis=1)
    most[: density.argmax()] = 0  # longer waves move any hull
    return replace(spectrum, density=(most - density).clip(min=0)[:, np.newaxis])


def _mirror_errors(likelihood: Likelihood, fitted: Floats, direction: float) -> list[float]:
    """Return the angles [rad] to those mirror images of the peak's direction that explain the motion as well."""
    totals, sectors = fitted.sum(axis=1), np.arange(len(DIRECTIONS))
    half = len(sectors) // 2
    images = ((-direction, -sectors), (math.pi - direction, half - sectors), (direction + math.pi, sectors - half))
    costs, in_peak = likelihood.costs(fitted), totals > totals.max() / 4
    rivals = [to for to, order in images if (likelihood.costs(fitted[:, order]) - costs)[in_peak].sum() < _RIVAL]
    return [math.remainder(rival - direction, math.tau) for rival in rivals]


def prediction_intervals(
    spectrum: DirectionalSpectrum, fit: Posterior, likelihood: Likelihood, modes: Sequence[int]
) -> dict[str, float]:
    """Return the ends of the intervals of `hs` [m], `tp` [s] and `wave_relative` [rad], by their columns' names.

    `spectrum` is the fitted density, scaled and with its tail. `modes` are the indices of the motions.
    """
    (draws, seen, _), hs, tp, direction = fit.deviations.shape, spectrum.hs, spectrum.tp, spectrum.wave_relative
    totals, changes = fit.density.sum(axis=1) + 1e-300, fit.deviations.sum(axis=2)
    hidden, widths = _hidden(likelihood, spectrum, fit.density), spectrum.widths[:seen]

    error = _HS_ERROR if gives_direction(modes) else _UNKNOWN_DIRECTION_ERROR
    widening = max(likelihood.misfit(fit.density) / _CHANCE_MISFIT, 1)
    quantile = widening * NORMAL_QUANTILE
    spread = quantile * math.hypot(_OWN_SHARE * np.std(changes @ widths) / (2 * totals @ widths), error)
    guessed = 16 * (spectrum.variances[seen:].sum() + spectrum.tail) / hs**2
    ends = {"hs_low": hs * math.exp(-math.hypot(spread, guessed / 4))}
    ends["hs_high"] = hs + math.hypot(hs * math.expm1(min(spread, 2)), math.hypot(hs, hidden.hs) - hs)

    drawn = totals * np.exp((changes / totals).clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION))
    periods = [replace(spectrum, density=one[:, np.newaxis]).tp for one in drawn]
    shorter, longer = np.log(np.quantile([*periods, tp], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]) / tp)
    least = quantile * _PEAK_ERROR * widths[totals.argmax()] * tp / math.tau
    ends["tp_low"] = tp * math.exp(-math.hypot(min(shorter, 0), least))
    ends["tp_high"] = tp * math.exp(math.hypot(max(longer, 0), least))

    peaks = drawn.argmax(axis=1)
    vectors = (fit.density[peaks] + fit.deviations[np.arange(draws), peaks]) @ np.exp(1j * (DIRECTIONS - direction))
    errors = widening * np.quantile(np.abs(np.angle(vectors)), COVERAGE)
    mirrored = max(map(abs, _mirror_errors(likelihood, fit.density, direction)), default=0)
    half_width = math.hypot(errors + mirrored, quantile * _DIRECTION_ERROR)

    could_be_peak = hidden.density[:, 0] > _HIDDEN_PEAK * spectrum.density.sum(axis=1).max()
    if could_be_peak.any():
        periods = math.tau / spectrum.frequency[could_be_peak]
        ends["tp_low"], ends["tp_high"] = min(ends["tp_low"], *periods), max(ends["tp_high"], *periods)
        half_width = math.pi
    return ends | direction_interval(direction, half_width)
