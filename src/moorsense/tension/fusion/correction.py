"""Correct a line's estimate by its load cell, at each frequency as far as the cell is the better witness.

The difference between the two is the model's error plus the cell's noise. The noise shows just above the waves, where
a line has little tension of its own. A Wiener filter keeps the frequencies at which the difference stands above it.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask
from moorsense.records.record import LONGEST_LOAD_CELL_STEP
from moorsense.tension.fusion.response import MEDIAN_SQUARE, Response, RunningMeans

SLOW_TIME = 40.0
"""[s] of the running mean that parts the low-frequency tension from the waves', at full scale."""
_ABOVE_THE_WAVES = 0.6
"""[Hz] under which an octave shows the noise, at full scale."""
_WEAK, _STEEP = 0.1, 2.5
"""Noise does not matter under this share of the waves' tension, and does not fall by this factor in half an octave."""
_NARROWEST_BAND, _BAND_GROWTH = 10, 1.2
"""The fewest coefficients whose mean square is a density, and the ratio of each band's ends."""
_LEFT_WHOLE = 0.08
"""The frequency, over the inverse of a running mean's length, at which that takes 1 % of a wave away."""
_SNAP = 7.0
"""The standard deviations of the noise above which a difference is real, at whatever frequency."""
_CHANCE, _MARGIN = 1e-4, 1.2
"""How seldom noise alone may pass in a band, and the factor that allows for the error in its level."""
_IN_A_VALLEY = 0.02
"""How seldom chance may make a band's density so low that the noise is taken for weaker than it is."""
_MODEL_ERROR, _KNOWN_GAIN = 0.05, 0.04
"""The model's usual error as a share of the waves' tension, and the error at which a cell's gain is half known."""
_WAVE_GROUP = 30.0
"""[s] after which the model's errors are independent."""
_REACH, _LONGEST_REACH = 2.5, 900.0
"""How far from a reading a row counts as measured: in the cell's intervals, and at most [s]."""
_NOISELESS = 0.02
"""The noise, as a share of the tension's standard deviation, under which a cell is taken as it is."""
_CLEAN = 0.15
"""The noise in the waves' band, as a share of the wave-frequency tension, up to which a cell may stand alone."""


@dataclass(frozen=True, kw_only=True)
class CellCorrection:
    """What a load cell adds to the estimate of its line.

    Attributes
    ----------
    values : ndarray, (rows,)
        The correction [N]. Far from any reading it is nil.
    is_covered : ndarray of bool, (rows,)
        The rows that lie among the readings.
    error : float
        The standard deviation [N] that the cell's noise leaves in it.
    wave_share : float
        How far the waves' tension is then known from the cell, from 0 to 1.
    """

    values: Floats
    is_covered: Mask
    error: float
    wave_share: float


def slow_part(time: Floats, values: Floats, scale: float) -> Floats:
    """Return the low-frequency part of a series, by two running means."""
    for length in (SLOW_TIME, 0.7 * SLOW_TIME):
        values = RunningMeans(time, values).at(time, scale * length)
    return values


def _transform(values: Floats, step: float) -> tuple[Floats, Floats]:
    """Return the cosine transform of values that are `step` [s] apart, and its frequencies [Hz]."""
    padded = np.pad(values, (0, scipy.fft.next_fast_len(len(values), real=True) - len(values)), "symmetric")
    return scipy.fft.dct(padded, norm="ortho"), np.arange(len(padded)) / (2 * step * len(padded))


def _noise(values: Floats, step: float, scale: float, waves: float) -> tuple[float, bool]:
    """Return the variance that a cell's noise would have, were it white, and whether a logger has filtered it.

    Such a filter hides the noise at the highest frequencies, so the octave above the waves counts. What is there may
    be the line's own vibration, and is kept, if it dies away as no noise does, or is too weak to matter beside `waves`,
    the standard deviation [N] of the wave-frequency tension.
    """
    coefficients, frequency = _transform(values, step)
    squares = coefficients**2 + 1e-30
    top, highest = min(_ABOVE_THE_WAVES / scale, frequency[-1]), frequency[-1]

    def level(low: float, high: float) -> float:
        band = squares[(frequency > low) & (frequency <= high)]
        return float(np.median(band)) / MEDIAN_SQUARE if len(band) else 0.0

    lower, upper = level(top / 2, top), level(0.6 * highest, highest)
    dies_away = level(top / 2, 0.7 * top) > _STEEP * level(0.7 * top, top) and lower > _STEEP**6 * upper
    if lower * top / highest < (_WEAK * waves) ** 2 or dies_away:
        return min(lower, upper), False
    return lower, lower > _STEEP * upper


def _wiener(
    values: Floats, step: float, scale: float, noise: float, plausible: float | None = None, highest: float = np.inf
) -> tuple[Floats, float]:
    """Filter values that are `step` [s] apart, and return them with the standard deviation of the error that is left.

    `noise` [N2] is the variance that theirs would have, were it white. If a logger has filtered it, its level among
    the waves is not known, and `plausible` [N] is the standard deviation of what the model could lack. No more than
    that is let through, except where the density rises with the frequency, as low-passed noise never does. Nothing is
    kept above `highest` [Hz].
    """
    coefficients, frequency = _transform(values, step)
    edges = [1]
    while edges[-1] * _BAND_GROWTH + 2 * _NARROWEST_BAND < len(frequency):
        edges.append(max(edges[-1] + _NARROWEST_BAND, int(edges[-1] * _BAND_GROWTH)))
    sizes = np.diff(edges, append=len(frequency))
    density = np.add.reduceat(coefficients**2, edges) / sizes + 1e-30
    by_chance = _MARGIN * scipy.special.chdtri(sizes, _CHANCE) / sizes
    gains = np.where(density > noise * by_chance, 1 - noise / density, 0)
    unseen = 0.0
    if plausible is not None:
        allowed = plausible**2 * frequency[-1] / (_ABOVE_THE_WAVES / scale)
        is_slow = (frequency[edges] < 1 / (SLOW_TIME * scale)) & (density > _STEEP**2 * noise)
        valley = np.minimum.accumulate(density * sizes / scipy.special.chdtri(sizes, 1 - _IN_A_VALLEY))
        risen = np.where(density > valley * by_chance, 1 - valley / density, 0)
        gains = np.where(is_slow, gains, np.minimum(gains, np.maximum(allowed / density, risen)))
        unseen = min(np.average((1 - gains) ** 2 * (density - noise).clip(min=0), weights=sizes), plausible**2)
    gains = np.append(1, np.repeat(gains, sizes) * (2 - 2 * frequency[1:] / highest).clip(0, 1))
    filtered = scipy.fft.idct(gains * coefficients, norm="ortho")[: len(values)]
    return filtered, float(np.sqrt(noise * gains.mean() + unseen))


def _gain(time: Floats, difference: Floats, waves: Floats, error: float, scale: float) -> tuple[float, float]:
    """Return the share by which a cell shows more of the waves than the model, and how surely it shows that, 0 to 1.

    The gain is taken only as far as it is beyond its own error, and beyond what the model's `error` [N] would feign.
    """
    slow = slow_part(time, difference, max(scale, float(np.median(np.diff(time))) / 4))
    fast, square = difference - slow, float(waves @ waves) + 1e-30
    gain, periods = float(fast @ waves) / square, ((time - time[0]) // (_WAVE_GROUP * scale)).astype(int)
    gain_error = float(np.linalg.norm(np.bincount(periods, (fast - gain * waves) * waves))) / square + 1 / len(time)
    feigned = (gain < 0) * 2 * error**2 * len(time) / square
    return np.sign(gain) * max(abs(gain) - 2 * gain_error - feigned, 0), 1 / (1 + (gain_error / _KNOWN_GAIN) ** 2)


def _covered(time: Floats, at: Floats, reach: float) -> tuple[Mask, Floats]:
    """Mark the rows within `reach` [s] of a reading, and return weights that fade out beyond those."""
    after = np.searchsorted(at, time).clip(1, len(at) - 1)
    distance = np.minimum(np.abs(at[after] - time), np.abs(time - at[after - 1]))
    return distance <= reach, (1 - (distance - reach) / (2 * _LONGEST_REACH / 3)).clip(0, 1)


def cell_correction(
    time: Floats, estimate: Floats, readings: Floats, response: Response, wave_error: float, scale: float
) -> CellCorrection | None:
    """Correct an estimate [N] at times [s] by a cell's sound readings [N], which are NaN elsewhere.

    `wave_error` [N] is what the motion's errors put into its waves, and `scale` shrinks times by Froude's law.
    Return None if the readings are too few.
    """
    at, known = time[np.isfinite(readings)], readings[np.isfinite(readings)]
    if len(at) < 4:
        return None
    step, model = float(np.median(np.diff(at))), RunningMeans(time, estimate)
    waves = estimate - slow_part(time, estimate, scale)
    difference, gain, wave_share = known - response.of(model, at), 0.0, 0.0
    if not response.average:
        gain, wave_share = _gain(at, difference, seen := np.interp(at - response.lag, time, waves), wave_error, scale)
        difference = difference - gain * seen
    highest = np.inf
    if response.average:  # only the low-frequency tension is taken, or else as much as the average leaves whole
        highest = float(np.clip(1 / (SLOW_TIME * scale), _LEFT_WHOLE / response.average, 0.4 / response.average))
    size = (1 + gain) * waves.std()
    # A poor estimate leaves a difference that looks like noise, where the cell's own readings show that it is none.
    variance, is_filtered = min(_noise(values, step, scale, size) for values in (difference, known))
    plausible, noise = float(np.hypot(wave_error, _MODEL_ERROR * size)) if is_filtered else None, variance**0.5
    filtered, error = _wiener(difference, step, scale, variance, plausible, highest)
    is_fast = not response.average and step <= LONGEST_LOAD_CELL_STEP * scale + 1e-9
    if is_fast and min(variance, _noise(known, step, scale, known.std())[0]) ** 0.5 < _NOISELESS * known.std():
        filtered, error, wave_share = difference, 0.0, 1.0
    elif is_fast:
        left = difference - filtered
        filtered += left * (np.abs(left) / (_SNAP * max(noise, 1.5 * np.median(np.abs(left)), 1e-9)) - 1).clip(0, 1)
    is_covered, weights = _covered(time, at - response.lag, min(_REACH * max(step, scale), _LONGEST_REACH))
    values = np.interp(time, at - response.lag, filtered) + gain * waves
    if not is_covered.all():
        slow = np.interp(time, at - response.lag, slow_part(at, filtered, scale))
        values = np.where(is_covered, values, weights * (slow + gain * waves))
    return CellCorrection(values=values, is_covered=is_covered, error=error, wave_share=float(wave_share))


def cell_alone(time: Floats, readings: Floats, scale: float) -> Floats:
    """Return the tension [N] from a cell's readings with no estimate, or NaN if they cannot show the waves."""
    at, known = time[np.isfinite(readings)], readings[np.isfinite(readings)]
    if len(at) < 4 or (step := float(np.median(np.diff(at)))) > LONGEST_LOAD_CELL_STEP:
        return np.full(len(time), np.nan)
    noise = _noise(known, step, scale, known.std())[0] ** 0.5
    filtered, error = _wiener(known, step, scale, noise**2)
    is_clean = error < _CLEAN * np.std(filtered) or noise < 1e-3 * abs(known.mean())
    found = known if noise < _NOISELESS * known.std() else filtered
    curve = scipy.interpolate.CubicSpline(at, found)(time.clip(at[0], at[-1]))
    return np.where(_covered(time, at, 0.6 * step)[0] & is_clean, curve, np.nan)
