"""A recorded wave elevation, and its continuation before and after the record."""

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.ocean.conditions import RecordedWaves
from moorsense.records.record import name_of, times_of, usual_step

_PREDICTOR_TAPS = 160
"""The samples from which the elevation is predicted. This project's own choice: they span about 16 waves."""
_TAPS_PER_WAVE = 10
"""How many of those samples fall in a mean wave period. This project's own choice, to resolve the spectrum's tail."""
_NOISE = 1e-5
"""The white noise, as a share of the variance, that keeps the predictor well conditioned. This project's own choice."""


def recorded_elevation(waves: RecordedWaves) -> tuple[Floats, Floats]:
    """Check a recorded sea, and return its even times [s] and its elevation [m] about the mean."""
    record = waves.record
    with concerning(name_of(record)):
        if "elevation" not in record:
            naming = argument("columns", "COLUMN", key="elevation")
            raise InputError(f"the record has no elevation. Read it with {naming}")
        time, elevation = times_of(record), np.asarray(record["elevation"].values, dtype=float)
        step, even = usual_step(time), np.linspace(time[0], time[-1], len(time))
        gaps = ~np.isfinite(elevation) | (np.diff(time, append=time[-1]) > 1.5 * step)
        if gaps.any():
            raise InputError(f"the elevation has a gap at {time[gaps.argmax()]:.12g} s. Give a record without gaps")
        if np.abs(time - even).max() > 0.1 * step:
            raise InputError("the rows are not evenly spaced in time. Resample the record")
        if not 0.001 <= step <= 2:
            raise InputError(f"the record is sampled at {1 / step:.4g} Hz, and waves need 0.5 to 1,000 Hz")
        if np.ptp(elevation) > 50:
            raise InputError(f"the elevation spans {np.ptp(elevation):.0f} m and the limit is 50 m. Check its unit")
    return even, elevation - elevation.mean()


def continuation(elevation: Floats, count: int) -> Floats:
    """Return the next `count` samples [m]: the best linear prediction for a few waves, then the record's mirror image.

    A hull feels a wave before its crest reaches the origin, and its low-frequency modes ring after any transient. So
    the mirror image alone, with its kink, would distort the first and the last loads.
    """
    mirrored = np.pad(elevation, (0, count), mode="reflect")[len(elevation) :]
    if not elevation.any():
        return mirrored
    size = scipy.fft.next_fast_len(2 * (len(elevation) + count))
    power = np.abs(scipy.fft.rfft(elevation * np.hanning(len(elevation) + 2)[1:-1], size)) ** 2
    wave = power.sum() / (power @ scipy.fft.rfftfreq(size))  # samples in the mean period
    lags = np.arange(0, len(elevation), max(round(wave / _TAPS_PER_WAVE), 1))[:_PREDICTOR_TAPS]
    covariance = scipy.fft.irfft(power, size) * np.exp(-0.5 * (np.arange(size) / (20 * wave)) ** 2)
    known = covariance[np.abs(lags - lags[:, np.newaxis])] + _NOISE * covariance[0] * np.eye(len(lags))
    weights = np.linalg.solve(known, elevation[-1 - lags])
    predicted = sum(weight * covariance[lag + 1 : lag + 1 + count] for weight, lag in zip(weights, lags, strict=True))
    mirror = np.sin(np.pi / 2 * np.clip(np.arange(count) / (4 * wave) - 1, 0, 1)) ** 2
    return predicted + mirror * (mirrored - predicted)
