"""A given record of wave elevation, and what probably came before and after it."""

import numpy as np
from scipy import fft

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.ocean.conditions import RecordedWaves
from moorsense.records.record import name_of, times_of, usual_step

_KNOWN, _PER_WAVE = 160, 10  # samples that a prediction is made from, and how many of them fall in a mean wave
_NOISE = 1e-5  # of the variance


def recorded_elevation(waves: RecordedWaves) -> tuple[Floats, Floats]:
    """Even times [s], and the elevation [m] about its mean."""
    record = waves.record
    with concerning(name_of(record)):
        if "elevation" not in record:
            raise InputError("it has no elevation. Name the column with --map elevation=COLUMN")
        time, elevation = times_of(record), np.asarray(record["elevation"].values, dtype=float)
        step, even = usual_step(time), np.linspace(time[0], time[-1], len(time))
        if (holes := ~np.isfinite(elevation) | (np.diff(time, append=time[-1]) > 1.5 * step)).any():
            raise InputError(f"its elevation has a gap at {time[holes.argmax()]:.12g} s. Give an unbroken stretch")
        if np.abs(time - even).max() > 0.1 * step:
            raise InputError("its rows are not evenly spaced in time. Resample it")
        if not 0.001 <= step <= 2:
            raise InputError(f"it is sampled at {1 / step:.4g} Hz, and waves need 0.5 to 1,000 Hz")
        if np.ptp(elevation) > 50:
            raise InputError(f"its elevation spans {np.ptp(elevation):.0f} m and the limit is 50 m. Check its unit")
    return even, elevation - elevation.mean()


def continuation(elevation: Floats, count: int) -> Floats:
    """The next `count` samples: the best linear prediction for a few waves, then the record's mirror image.

    A hull feels a wave before its crest reaches the origin, and its slow modes keep any jolt. So the mirror
    image alone, with its kink, would spoil the first and the last loads.
    """
    mirrored = np.pad(elevation, (0, count), mode="reflect")[len(elevation) :]
    if not elevation.any():
        return mirrored
    size = fft.next_fast_len(2 * (len(elevation) + count))
    power = np.abs(fft.rfft(elevation * np.hanning(len(elevation) + 2)[1:-1], size)) ** 2
    wave = power.sum() / (power @ fft.rfftfreq(size))  # samples in the mean period
    lags = np.arange(0, len(elevation), max(round(wave / _PER_WAVE), 1))[:_KNOWN]
    covariance = fft.irfft(power, size) * np.exp(-0.5 * (np.arange(size) / (20 * wave)) ** 2)
    known = covariance[np.abs(lags - lags[:, np.newaxis])] + _NOISE * covariance[0] * np.eye(len(lags))
    weights = np.linalg.solve(known, elevation[-1 - lags])
    predicted = sum(weight * covariance[lag + 1 : lag + 1 + count] for weight, lag in zip(weights, lags, strict=True))
    mirror = np.sin(np.pi / 2 * np.clip(np.arange(count) / (4 * wave) - 1, 0, 1)) ** 2
    return predicted + mirror * (mirrored - predicted)
