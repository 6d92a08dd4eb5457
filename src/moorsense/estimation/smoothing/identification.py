"""Identify each sensor's errors, and the spectrum of the motion under them, from the sensors' spectra.

Above the waves a hull's spectrum falls steeply. Noise does not: it is flat, or falls no faster than a random walk's. So
the noise begins at the knee where the spectrum stops falling and no peak follows. Whatever lies above the knee is
rejected as noise, however the sensor or its logger has shaped it.

The thresholds are this project's own, set on the records of benchmarks/field_faults.py.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY, Spectrum
from moorsense.sensors.description import WANDER_TIME

_LOWEST_KNEE = 0.12
"""[Hz]. Below it lie the waves."""
_SHORTEST = 25.0
"""[s] of samples under which a spectrum shows no knee, so that white noise under a typical motion is assumed."""
_FAINT, _FAINT_DENSITY = 0.01, 0.005
"""A plateau may be noise if it is under this share of the largest motion's peak, or under this density [m2/Hz]."""
_SELDOM = 0.01
"""How seldom chance may make one band's density so low that the wander is taken for weaker than it is."""
_TYPICAL = 1 / (1 + (FREQUENCY / 0.12) ** 12)
"""[m2/Hz]: a hull's motion in a moderate sea, for frequencies that a short record does not resolve."""
TAIL = 6
"""Above the knee, a motion's amplitude is taken to fall with this power of the frequency, as a hull's does."""
_SLOW_FLOOR, _WAVE_FLOOR = 0.15, 0.3
"""The least density of a motion at low frequencies and in long waves, as shares of that of the noise there."""
_LEAST_HEAVE_WANDER = 0.02**2
"""[m2] in an MRU's heave. Undoing its filter would otherwise make a large slow motion of any small slow error."""
_LEAST_WAVES = 1e-8
"""The least density of a motion in the waves, as a share of its highest or of 1 m2/Hz, for the model's conditioning."""
_UNKNOWN_CUTOFF = 150.0
"""[s]: a heave filter that is not described is taken to err as much as one of this period does."""


@dataclass(frozen=True, kw_only=True)
class MotionSource:
    """What is known beforehand of one series of readings of one motion. NaN is not known."""

    motion: int
    """Its index among the six."""
    step: float
    """[s] between the logged samples."""
    rate: float = math.nan
    """[Hz] of the sensor itself, which may be slower than its log."""
    accuracy: float = math.nan
    """The standard deviation of its whole error."""
    derivative: int = 0
    """2 for an accelerometer."""
    cutoff: float = math.inf
    """[s]: the period of its own high-pass filter, a second-order Butterworth."""
    is_cutoff_known: bool = True
    time_constants: tuple[float, ...] = ()
    """[s] of its own low-pass filters, each of first order."""
    bias: float = 0.0
    """The standard deviation of its constant error, where the other readings can show that."""

    @property
    def has_mean(self) -> bool:
        """Whether it reads the motion's mean."""
        return not self.derivative and self.cutoff == math.inf

    @cached_property
    def gain(self) -> Floats:
        """The square of its transfer function from the motion, at each `FREQUENCY`."""
        omega = math.tau * FREQUENCY
        low_pass = np.prod(1 + np.outer(self.time_constants, omega) ** 2, axis=0)
        return omega ** (2 * self.derivative) / low_pass / (1 + (FREQUENCY * self.cutoff) ** -4.0)


def _wander_density(step: float) -> Floats:
    """Return the density [1/Hz] of a sampled first-order Gauss-Markov process of unit variance."""
    aliased = np.sin(np.pi * np.minimum(FREQUENCY * step, 0.5)) / (np.pi * step)
    return 4 * WANDER_TIME / (1 + (math.tau * aliased * WANDER_TIME) ** 2)


@dataclass(frozen=True, kw_only=True)
class ErrorModel:
    """The errors of one source: white noise, and a wander that is correlated over `WANDER_TIME`."""

    source: MotionSource
    spectrum: Spectrum
    white: float
    """The density [unit2/Hz] of the noise just above the waves, where it matters."""
    wander: float
    """The variance of the wander that the spectrum shows."""
    possible_wander: float
    """The variance of all that may be there, since a slow one hides under the motion."""
    knee: float
    """[Hz] above which the readings are noise."""
    coloured: Floats | None = None
    """The density at each `FREQUENCY` of any further noise, such as a resonance."""

    def density(self, wander: float, burst: float = 1) -> Floats:
        """Return the density of the errors at each `FREQUENCY`, with the white noise raised by a factor."""
        further = 0 if self.coloured is None else self.coloured
        return burst * self.white + wander * _wander_density(self.spectrum.step) + further

    @property
    def information(self) -> Floats:
        """The inverse of the density of its errors in terms of the motion, and 0 beyond half its sampling rate."""
        return self.source.gain / self.density(self.wander) * (0.5 / self.spectrum.step > FREQUENCY)


def _knee(spectrum: Spectrum, derivative: int, faint: float) -> int:
    """Return the index of the lowest `FREQUENCY` above which there is only noise. `faint` is a density."""
    first = min(int(np.searchsorted(FREQUENCY, _LOWEST_KNEE)), len(spectrum.density) - 1)
    f, density = FREQUENCY[first : len(spectrum.density)], spectrum.density[first:]
    is_later = f >= f[:, np.newaxis]

    def least(values: Floats, factor: float) -> Floats:
        return np.where(is_later & (f <= factor * f[:, np.newaxis]), values, np.inf).min(axis=1)

    sloped = density if derivative else density * f**2
    is_plateau = (sloped <= 3 * least(sloped, 3)) | (density <= 1.6 * least(density, 1.6))
    is_plateau &= (density <= faint) & (density <= 10 * np.minimum.accumulate(density))  # with no valley before it
    is_noise = (is_plateau | (sloped <= 3 * least(sloped, np.inf))) & (-least(-density, np.inf) <= 5 * density)
    return first + int(np.append(is_noise[:-1], True).argmax())


def error_model(source: MotionSource, spectrum: Spectrum, *, lever: float, largest: float, hidden: float) -> ErrorModel:
    """Identify the errors of a source.

    `lever` turns its unit into metres, and `largest` [m2/Hz] is the highest density of any motion in the waves. With no
    described accuracy, its wander may be `hidden` times its white noise.
    """
    step, density = spectrum.step, spectrum.density
    if spectrum.duration < _SHORTEST:
        white, wander, knee = 2 * step * spectrum.roughness, 0.0, FREQUENCY[len(density) - 1]
    else:
        first = _knee(spectrum, source.derivative, max(_FAINT * largest, _FAINT_DENSITY) / lever**2)
        knee, shape = FREQUENCY[first], _wander_density(step)[: len(density)]
        near = slice(max(min(first + 2, len(density) - 3), first), first + 12)
        resolved = FREQUENCY[: len(density)] > 20 / spectrum.duration
        least_share = scipy.special.gammaincinv(spectrum.averaged, _SELDOM) / spectrum.averaged
        wander = float(np.min((density / shape / least_share)[resolved], initial=np.inf))
        if math.isnan(source.accuracy):
            slope = np.polyfit(shape[near], density[near], 1)[0] if len(density[near]) > 6 else 0
            is_clear = slope * shape[near][0] > 0.6 * density[near][0]
            wander = min(wander, slope) if is_clear else 0.0
        else:
            wander = min(wander, source.accuracy**2)
        white = max(np.median((density - wander * shape)[near][:7]), 0.1 * density[near].min())
    if source.cutoff < math.inf:
        wander = max(wander, _LEAST_HEAVE_WANDER)
    white = max(white, (1e-7 / lever) ** 2)
    if math.isnan(source.accuracy):
        possible = hidden**2 * min(white / (2 * step), max(spectrum.roughness, white))
    else:
        possible = max(source.accuracy**2 - white / (2 * step), source.accuracy**2 / 2)
    return ErrorModel(
        source=source, spectrum=spectrum, white=white, wander=wander, possible_wander=max(possible, wander), knee=knee
    )


def motion_density(errors: Sequence[ErrorModel], lever: float) -> Floats:
    """Estimate the density of one motion at each `FREQUENCY`, from all its sources.

    Where their errors hide it, it is held above a floor, so that a hull which starts to drift is still followed.
    """
    total, weights = np.zeros((2, len(FREQUENCY)))
    for one in errors:
        count, weight = len(one.spectrum.density), one.information**2
        by_chance = 1 + 1 / np.sqrt(one.spectrum.averaged)  # one standard deviation of the errors' own periodogram
        excess = (one.spectrum.density - by_chance * one.density(one.wander)[:count]) / one.source.gain[:count]
        is_seen = (FREQUENCY[:count] <= one.knee) & (FREQUENCY[:count] * one.source.cutoff > 3)
        if one.source.derivative:  # twice integrated, its own scatter would pass for a large slow motion
            is_seen &= (excess * one.information[:count] > 3) & (FREQUENCY[:count] > 0.01)
        total[:count] += weight[:count] * excess * is_seen
        weights[:count] += weight[:count] * is_seen
    duration = max(one.spectrum.duration for one in errors)
    information = sum(one.information for one in errors)
    noise = 1 / np.where(information > 0, information, np.inf)
    density = np.maximum(total / np.where(weights > 0, weights, np.inf), 0)
    if duration < _SHORTEST:
        density = np.where((FREQUENCY * duration > 2) & (density > 100 * noise), density, 0) + _TYPICAL / lever**2
    if any(one.source.has_mean for one in errors):
        density += _SLOW_FLOOR * noise / (1 + (FREQUENCY / 0.02) ** 4)
    else:  # nothing holds the slow motion, so it must not be let in
        density *= density > 3 * noise
    density += _WAVE_FLOOR * noise[np.searchsorted(FREQUENCY, 0.1)] / (1 + (FREQUENCY / 0.08) ** (2 * TAIL))
    density += _LEAST_WAVES * max(density.max(), lever**-2.0) * _TYPICAL
    last = np.searchsorted(FREQUENCY, max(one.knee for one in errors))
    tail = density[max(last - 2, 0) : last + 1] * (FREQUENCY[max(last - 2, 0) : last + 1] / FREQUENCY[last]) ** (
        2 * TAIL
    )
    return np.append(density[: last + 1], tail.max() * (FREQUENCY[last] / FREQUENCY[last + 1 :]) ** (2 * TAIL))


def error_density(errors: Sequence[ErrorModel], motion: Floats, burst: float = 1) -> Floats:
    """Return the density of the error that a Wiener smoother leaves in a motion of this density.

    It is for the wander that may be there, and for a heave filter that may be another. `burst` raises the first
    source's white noise.
    """
    factors = [burst, *[1.0] * (len(errors) - 1)]
    information = [
        e.information * e.density(e.wander) / e.density(e.wander, k) for e, k in zip(errors, factors, strict=True)
    ]
    true = motion * np.minimum(max(one.knee for one in errors) / FREQUENCY, 1) ** TAIL  # the tail is an upper bound
    optimum, density = 1 / (1 / motion + sum(information)), true / motion**2
    for one, own, factor in zip(errors, information, factors, strict=True):
        noise, count = one.density(one.possible_wander, factor), len(one.spectrum.density)
        most = np.where(FREQUENCY[:count] > 0.02, one.spectrum.density, np.inf)  # no more can hide than was measured
        most = np.append(most, np.zeros(len(FREQUENCY) - count))
        noise = np.maximum(np.minimum(noise, most), one.density(one.wander, factor))
        if not one.source.is_cutoff_known:
            noise = noise + 2 * motion * one.source.gain / (1 + (FREQUENCY * _UNKNOWN_CUTOFF) ** 2)
        density = density + own * noise / one.density(one.wander, factor)
    return optimum**2 * density


def variance_of(density: Floats, low: float = 0, high: float = math.inf) -> Floats:
    """Integrate densities (..., FREQUENCY) between two frequencies [Hz]."""
    return density @ (BANDWIDTH * ((low <= FREQUENCY) & (high > FREQUENCY)))
