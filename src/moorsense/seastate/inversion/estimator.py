"""Run a method that needs only RAOs on a window, add the spectrum's tail, and flag what cannot be trusted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from moorsense.arrays import Floats
from moorsense.floater.description import Floater
from moorsense.floater.raos import given_raos
from moorsense.progress import Progress, silent
from moorsense.records.frames import LEVERS, lever_matrix
from moorsense.seastate.calm import shows_waves
from moorsense.seastate.directional import DirectionalSpectrum
from moorsense.seastate.estimates import WindowEstimate, direction_flags, with_bearings
from moorsense.seastate.inversion.background import compliance
from moorsense.seastate.inversion.bayesian import bayesian
from moorsense.seastate.inversion.cross_spectra import (
    SPACING,
    CrossSpectra,
    ResponseModel,
    cross_spectra,
    response_model,
)
from moorsense.seastate.inversion.heave_filter import CUTOFFS, plausible_cutoffs
from moorsense.seastate.inversion.intervals import SATURATED, prediction_intervals
from moorsense.seastate.inversion.likelihood import Likelihood, Posterior
from moorsense.seastate.inversion.parametric import parametric
from moorsense.seastate.inversion.threads import one_blas_thread
from moorsense.seastate.windows import Window, gives_direction
from moorsense.simulation.response import linear_response

RAO_METHODS: dict[str, Callable[[Likelihood], Posterior]] = {"bayesian": bayesian, "parametric": parametric}
"""Each gives a wave density with draws of its errors. The first is the default."""
_FAINTEST = {"bayesian": 1e-5, "parametric": 0.02}
"""See `Likelihood`. These are this project's own choices: below the first lie leakage and second-order motion, and the
second is higher because a real sea follows JONSWAP only near its peak."""
_DRAG = 0.04
"""The least share of critical damping at a resonance. This project's own choice, in place of viscous drag."""
_IMPOSSIBLE = 12.0
"""The multiple of a fully grown sea's density at which waves would long have broken. This project's own choice."""
_FELT = 0.05
"""[m/m]: the response below which waves barely move the hull. This project's own choice."""
_TRUSTED = 0.01
"""[m/m]: the response below which RAOs are not trusted. This project's own choice."""
_ABOVE_NOISE = 6.5
"""The multiple of the sensors' noise at which motion shows clearly. This project's own choice."""
_LEAST_WAVE_SHARE = 0.5
"""The waves' share of the motion below which they must also make a hump in a spectrum. This project's own choice."""
_DOUBTFUL_SHARE = 0.2
"""The share below which the waves may be no more than an error of the background. This project's own choice."""
_FEWEST_BANDS = 8
"""The fewest bands that can show a spectral peak. This project's own choice."""
_MISFIT = 0.15
"""The highest `Likelihood.misfit`. Chance leaves about 0.04, and a motion with the wrong sign 0.4 or more."""


def _bands_seen(response: ResponseModel, noise: Floats, modes: Sequence[int]) -> int:
    """Count the bands up to where even a fully grown sea would hardly move the hull, or not show above the noise."""
    if response.follows_surface:
        return len(response.frequency)
    gain = response.gain[:, modes]
    clarity = SATURATED / response.frequency**5 * np.sum(gain**2 / (noise + 1e-30), axis=1)
    seen = (np.linalg.norm(gain * LEVERS[modes], axis=1) > _TRUSTED) & (clarity > _ABOVE_NOISE)
    return int(np.flatnonzero(seen).max(initial=-1)) + 1


def _with_tail(density: Floats, response: ResponseModel) -> DirectionalSpectrum:
    """Extend the density of the seen bands to all. It falls as the fifth power, and is at most a fully grown sea's."""
    frequency, widths, seen = response.frequency, SPACING * np.diff(response.edges), len(density)
    last = np.mean(density[-2:] * frequency[seen - 2 : seen, np.newaxis] ** 5, axis=0)
    tail = np.outer(frequency[seen:] ** -5, last * min(SATURATED / (last.sum() + 1e-30), 1))
    return DirectionalSpectrum(frequency=frequency, widths=widths, density=np.vstack([density, tail]))


def _is_mostly_unfelt(spectrum: DirectionalSpectrum, response: ResponseModel, seen: int, modes: Sequence[int]) -> bool:
    """Tell whether half of the sea lies in waves that barely move the hull, or could lie in those that are not seen."""
    felt = np.linalg.norm((response.gain * LEVERS)[:, modes], axis=1) > _FELT
    felt[seen:] = False
    hidden = 0 if response.follows_surface else SATURATED / (4 * response.frequency[seen - 1] ** 4)
    return bool(max(spectrum.variances[~felt].sum() + spectrum.tail, hidden) > spectrum.variances[felt].sum())


def _at_the_sensors(window: Window) -> tuple[Window, Floats]:
    """Return the motion where it was measured, and the matrix (6, 6) that carries the origin's motion there.

    At the MRU, the errors of heave are its own. At the origin they also hold those of the tilt, and look like waves.
    """
    lever = lever_matrix(window.antenna or (0, 0, 0))
    if window.mru and {2, 3, 4} <= set(window.modes):
        lever[2] = lever_matrix(window.mru.position)[2]
        return replace(window, motion=window.motion @ lever.T), lever
    return window, lever


def has_height(modes: Sequence[int]) -> bool:
    """Tell whether the motions with these indices can give the waves' height: heave can, or surge and sway together."""
    return 2 in modes or {0, 1} <= set(modes)


class RaoEstimator:
    """The `WindowEstimator` for one of `RAO_METHODS`. It takes the floater's table of RAOs, or else computes them."""

    def __init__(self, floater: Floater, method: str, progress: Progress = silent) -> None:
        raos, self._compliance = given_raos(floater), None
        if not raos:
            linear = linear_response(floater, progress=progress)
            known = linear.model.coefficients.excitation
            count = math.ceil(4 * np.ptp(known.frequency) / SPACING)
            frequency = np.linspace(known.frequency[0], known.frequency[-1], count)
            raos = linear.transfer(frequency, known.direction, least_damping=_DRAG)
            self._compliance = partial(compliance, linear)
        self.method, self._heading = method, math.nan if floater.heading is None else floater.heading
        self._raos, self._follows_surface = raos, floater.raos == "surface"
        self._responses: dict[tuple[float, bytes], ResponseModel] = {}
        self.modes: Sequence[int] = np.flatnonzero(self._response(1.0, np.eye(6)).gain.max(axis=0) > 0).tolist()
        self.needed: Sequence[int] = [2]

    def _response(self, step: float, lever: Floats) -> ResponseModel:
        """Return the response model for a sampling step [s], of the origin's motions times a matrix (6, 6)."""
        key = max(step, 0.1), lever.tobytes()
        if key not in self._responses:
            raos = replace(self._raos, values=self._raos.values @ lever.T)
            self._responses[key] = response_model(
                raos, self._compliance, step=key[0], follows_surface=self._follows_surface
            )
        return self._responses[key]

    def _measure(self, window: Window, lever: Floats) -> tuple[Window, ResponseModel, CrossSpectra | None]:
        """Return a window with only the motions that have RAOs, its response model, and any cross-spectra."""
        window = replace(window, modes=[mode for mode in window.modes if mode in self.modes])
        response, is_enough = self._response(window.step, lever), window.is_usable and has_height(window.modes)
        return window, response, cross_spectra(window, response) if is_enough else None

    def heave_cutoffs(self, window: Window) -> Floats:
        """Return the cutoffs [rad/s] of a heave filter that fit a window's motion, the likeliest first. 0 is none."""
        window, response, measured = self._measure(window, np.eye(6))
        return CUTOFFS if measured is None else plausible_cutoffs(window, response, measured)

    def estimate(self, window: Window) -> WindowEstimate:
        """Estimate the sea state in one window. docs/sea-state.md explains the flags."""
        with one_blas_thread():
            return self._estimate(window)

    def _estimate(self, window: Window) -> WindowEstimate:
        window, response, measured = self._measure(*_at_the_sensors(window))
        modes, flags = window.modes, list(window.flags)
        row = partial(WindowEstimate, method=self.method, middle=window.middle)
        if measured is None:
            return row(flags=flags)
        seen = _bands_seen(response, measured.noise, modes)
        if seen < _FEWEST_BANDS or (measured.power < _ABOVE_NOISE * measured.noise).all():
            return row(flags=[*flags, "short-waves"])
        likelihood = Likelihood(response.up_to(seen), measured[:seen], modes, _FAINTEST[self.method])
        fit = RAO_METHODS[self.method](likelihood)
        wave_share = likelihood.wave_share(fit.density)
        if wave_share < _LEAST_WAVE_SHARE and not shows_waves(window):
            return row(flags=[*flags, "short-waves"])
        spectrum = _with_tail(fit.density * likelihood.power_ratio(fit.density), response)
        if (spectrum.density.sum(axis=1) * spectrum.frequency**5).max() > _IMPOSSIBLE * SATURATED:
            return row(flags=[*flags, "misfit"])
        flags += ["misfit"] if likelihood.misfit(fit.density) > _MISFIT else []
        flags += ["short-waves"] if _is_mostly_unfelt(spectrum, response, seen, modes) else []
        row = partial(row, wave_share=wave_share)
        figures = {"hs": spectrum.hs, "tp": spectrum.tp, "wave_relative": spectrum.wave_relative}
        figures |= prediction_intervals(spectrum, fit, likelihood, modes)
        figures |= {"hs_low": 0.0} if wave_share < _DOUBTFUL_SHARE else {}
        if not gives_direction(modes):
            sizes = {name: value for name, value in figures.items() if "relative" not in name}
            return row(flags=[*flags, "few-motions"], figures=sizes)
        flags, heading = [*flags, *direction_flags(figures)], self._heading - window.mean_yaw
        return row(flags=flags, figures=with_bearings(figures, heading), spectrum=spectrum, heading=heading)
