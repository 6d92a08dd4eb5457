"""Measure the spectrum of one sensor's samples, and recognise those that a logger has held or interpolated."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from moorsense.arrays import Floats, Mask
from moorsense.records.record import usual_step

FREQUENCY = 2.0 ** (np.arange(-80, 55) / 6)
"""[Hz]: the frequencies of every spectrum in this package, six to an octave, from periods of 3 h to 2 ms."""
BANDWIDTH = FREQUENCY * math.log(2) / 6
"""[Hz] that each of them stands for."""
SIXTH_DIFFERENCE = np.array([1.0, -6, 15, -20, 15, -6, 1]) / math.sqrt(924)
"""Weights that keep the variance of white noise and remove nearly all motion."""
_RAMP = 60.0
"""[s] over which the taper rises at each end and gap: several waves, so that they do not leak to low frequencies."""
_STRAIGHT = 0.05
"""A sample lies on a straight line if it bends by under this share of its neighbours' most."""
_NEIGHBOURS = 2.5
"""[s] back to the samples that are its neighbours: more than the longest step of a sensor that shows the waves."""
_RESAMPLED = 0.4
"""The share of repeated or straight samples that shows resampling. A rate that was doubled gives a half."""


class Resampling(Enum):
    """How a logger has filled the rows between a slower sensor's samples."""

    NONE = auto()
    HELD = auto()
    INTERPOLATED = auto()


def neighbours(step: float) -> int:
    """Return how many earlier samples, `step` [s] apart, a sample is compared with. The number is even."""
    return 2 * math.ceil(_NEIGHBOURS / step / 2)


def _recent_most(values: NDArray[Any], step: float) -> NDArray[Any]:
    """Return the highest of each value and its neighbours before it."""
    return scipy.ndimage.maximum_filter1d(values, neighbours(step) + 1, origin=neighbours(step) // 2, mode="nearest")


def _bends(time: Floats, values: Floats, step: float) -> tuple[Floats, Mask]:
    """Return the size of the second difference at each sample, and mark those that lie on a straight line."""
    bend = np.pad(np.abs(np.diff(np.diff(values) / np.diff(time))) * step, 1)
    return bend, bend <= _STRAIGHT * _recent_most(bend, step)


def own_samples(time: Floats, values: Floats, step: float, resampling: Resampling) -> Mask:
    """Mark the samples, about `step` [s] apart, that the sensor itself gave. Each depends on at most two later ones."""
    if resampling is Resampling.NONE or len(values) < 3:
        return np.ones(len(values), bool)
    if resampling is Resampling.HELD:
        is_own = np.diff(values, prepend=np.nan) != 0
    else:
        bend, is_straight = _bends(time, values, step)
        is_own = ~is_straight & (bend > np.roll(bend, 1)) & (bend >= np.roll(bend, -1))
    return is_own | ~_recent_most(is_own, step)  # or the motion is at rest


def resampling_of(time: Floats, values: Floats, step: float) -> Resampling:
    """Tell whether most samples were made from those of a slower sensor.

    A slow motion that is rounded also repeats its values, but changes by one unit of its last digit when it does.
    """
    changes = np.abs(np.diff(values))
    if len(moves := changes[changes > 0]) < 10:
        return Resampling.NONE
    if len(moves) < (1 - _RESAMPLED) * len(changes):
        is_single = np.diff(np.flatnonzero(changes)) > 1
        return Resampling.HELD if np.median(moves) > 2.5 * moves.min() and is_single.mean() > 0.8 else Resampling.NONE
    bend, is_straight = _bends(time, values, step)
    if is_straight.mean() <= _RESAMPLED:
        return Resampling.NONE
    is_kinked = np.median(_recent_most(bend, step)) > max(2.5 * moves.min(), np.quantile(bend, 0.3) / _STRAIGHT)
    return Resampling.INTERPOLATED if is_kinked else Resampling.NONE


@dataclass(frozen=True, kw_only=True)
class Spectrum:
    """What one sensor's samples show of their own spectrum."""

    density: Floats
    """One-sided [unit2/Hz], at each `FREQUENCY` up to half the sampling rate."""
    step: float
    """[s] between the sensor's own samples."""
    duration: float
    """[s] that have samples."""
    roughness: float
    """The mean square of their `SIXTH_DIFFERENCE`."""
    resampling: Resampling

    @property
    def averaged(self) -> Floats:
        """The number of periodogram values that each density is the mean of."""
        return 1 + 2 * _reach(np.maximum(FREQUENCY[: len(self.density)] * self.duration, 1))


def _reach(harmonic: Floats) -> Floats:
    """Return how many harmonics to each side of one its band takes in."""
    return np.maximum(0.12 * harmonic, np.clip(0.3 * harmonic, 1, 4))


def evenly(time: Floats, values: Floats, step: float) -> tuple[Floats, Floats]:
    """Return the values every `step` [s], and a taper for them that falls smoothly to 0 at the ends and in gaps."""
    grid = time[0] + step * np.arange(int((time[-1] - time[0]) / step + 1.001))
    if len(grid) != len(time) or np.abs(grid - time).max() > 1e-3 * step:
        values = scipy.interpolate.CubicSpline(time, values)(grid)
    gaps = np.flatnonzero(np.diff(time) > 3.5 * step)
    starts, ends = time[np.append(0, gaps + 1)] - step, time[np.append(gaps, -1)] + step
    run = np.searchsorted(starts, grid, "right") - 1
    ramp = np.minimum((ends - starts) / 2, _RAMP)[run]
    rise = np.clip(np.minimum(grid - starts[run], ends[run] - grid) / ramp, 0, 1)
    return values, np.sin(np.pi / 2 * rise) ** 2 * ramp / ramp.max()


def _periodogram(values: Floats, taper: Floats, size: int, step: float) -> Floats:
    """Return the one-sided density of tapered values less their mean, without its value at 0 Hz."""
    tapered = taper * (values - taper @ values / taper.sum())
    return 2 * step * np.abs(scipy.fft.rfft(tapered, size)[1:]) ** 2 / (taper @ taper)


def _in_bands(density: Floats, frequency: Floats, step: float) -> Floats:
    """Average densities (..., frequencies) over about a third of an octave around each `FREQUENCY` that they reach."""
    centres = np.maximum(FREQUENCY[: np.searchsorted(FREQUENCY, 0.5 / step)] / frequency[0], 1)
    reach = _reach(centres)
    low, high = (np.rint(edge).astype(int).clip(0, len(frequency)) for edge in (centres - reach - 1, centres + reach))
    low = np.minimum(low, high - 1)
    above = np.pad(np.cumsum(density[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))  # from the least, for precision
    return np.maximum(above[:, low] - above[:, high], 0) / (high - low)


def spectrum_of(time: Floats, values: Floats, step: float, rate: float = math.nan) -> Spectrum:
    """Measure the spectrum of samples that are logged about every `step` seconds, and may have gaps.

    It ends at half the `rate` [Hz] of their sensor, if that is known: above it lie only the logger's images.

    Leakage only ever adds to a density. So each band takes the lesser of two periodograms: that of the values, which is
    right at low frequencies, and that of their second difference, which is right far above the waves.
    """
    resampling = resampling_of(time, values, step)
    if resampling is not Resampling.NONE:
        is_own = own_samples(time, values, step, resampling)
        time, values = time[is_own], values[is_own]
        step = usual_step(time)
    if len(time) <= len(SIXTH_DIFFERENCE) or np.ptp(time) <= len(SIXTH_DIFFERENCE) * step:
        density = np.zeros(np.searchsorted(FREQUENCY, 0.5 / step))
        return Spectrum(density=density, step=step, duration=0, roughness=0, resampling=resampling)
    values, taper = evenly(time, values, step)
    size = scipy.fft.next_fast_len(len(values), real=True)
    frequency = scipy.fft.rfftfreq(size, step)[1:]
    of_curvature = (
        _periodogram(np.diff(values, 2), taper[1:-1], size, step) / (2 * np.sin(np.pi * frequency * step)) ** 4
    )
    plain, curved = _in_bands(np.array([_periodogram(values, taper, size, step), of_curvature]), frequency, step)
    density = np.where(FREQUENCY[: len(plain)] > 8 * frequency[0], np.minimum(plain, curved), plain)
    density = density[~(FREQUENCY[: len(density)] >= rate / 2)]
    roughness = np.average(np.convolve(values, SIXTH_DIFFERENCE, "valid") ** 2, weights=taper[3:-3] + 1e-30)
    duration = step * np.count_nonzero(taper)
    return Spectrum(density=density, step=step, duration=duration, roughness=float(roughness), resampling=resampling)
