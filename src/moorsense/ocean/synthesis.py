"""Waves and gusts as sums of the harmonics of one long period, within which nothing repeats."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Integers, Mask
from moorsense.errors import InputError
from moorsense.ocean.conditions import RecordedWaves, RegularWaves, SeaState, Waves, Wind, wave_relative
from moorsense.ocean.recorded import continuation, recorded_elevation
from moorsense.ocean.spectra import cos_2s_angles, jonswap_shape, npd_gusts, wind_at_height

LEAD_IN = 300.0
"""The time [s] before a run's first row in which the loads build up.

This project's own choice, for transients to decay.
"""
MAX_SAMPLES = 20_000_000
"""The most samples of a time series. This project's own limit, to bound memory and time."""
_MARGIN = 60.0
"""The time [s] at both ends over which a recorded sea fades, so that it is periodic.

This project's own choice: a few waves.
"""
_FEWEST_HARMONICS = 200
"""The harmonics below a spectrum's peak. This project's own choice, so that a short run still resolves the peak."""
_RADIANS_PER_SAMPLE = 0.5
"""The phase [rad] between samples of the shortest wave, at which cubic interpolation errs by 0.15 %."""
_HIGHEST_GUST = 0.3
"""The highest gust frequency [Hz]. This project's own choice, because faster gusts are smaller than a floater."""


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """One `period` [s] of a periodic time series, with `count` even samples from `start` [s]."""

    start: float
    period: float
    count: int = 0

    @property
    def step(self) -> float:
        """Return the time [s] between samples."""
        return self.period / self.count

    @property
    def times(self) -> Floats:
        """Return the times (count,) [s] of the samples."""
        return self.start + self.step * np.arange(self.count)

    def frequency(self, harmonics: Integers) -> Floats:
        """Return the frequencies [rad/s] of harmonics of the period."""
        return math.tau / self.period * harmonics

    def harmonics(self, lowest: float, highest: float) -> Integers:
        """Return the numbers of the harmonics between two frequencies [rad/s]."""
        per_frequency = self.period / math.tau
        return np.arange(max(math.ceil(lowest * per_frequency), 1), math.floor(highest * per_frequency) + 1)

    def resolving(self, frequency: float) -> "Timeline":
        """Return this timeline with enough samples for cubic interpolation up to `frequency` [rad/s]."""
        count = math.ceil(self.period * frequency / _RADIANS_PER_SAMPLE)
        if count > MAX_SAMPLES:
            raise InputError(
                f"waves of up to {frequency:.3g} rad/s over this duration take {count:,} samples and the limit is "
                f"{MAX_SAMPLES:,}. Shorten the run, or lower the upper cut-off"
            )
        return replace(self, count=scipy.fft.next_fast_len(count, True))

    def series(self, harmonics: Integers, amplitudes: Complexes) -> Floats:
        """Return Re sum of amplitudes (..., harmonics) exp(i w (t - start)) at each sample, as (..., count)."""
        spectrum = np.zeros((*amplitudes.shape[:-1], self.count // 2 + 1), complex)
        spectrum[..., harmonics] = amplitudes / 2
        return scipy.fft.irfft(spectrum, self.count, norm="forward")


@dataclass(frozen=True, kw_only=True)
class WaveTrain:
    """One wave system as a sum of regular waves. Each has one direction, so the sea is homogeneous on average.

    Attributes
    ----------
    harmonics, frequency : ndarray, shape (waves,)
        Each wave's harmonic number on the timeline, and its frequency [rad/s].
    amplitude : ndarray, shape (waves,)
        The complex amplitude [m] at the origin, with the phase at the timeline's start.
    direction : ndarray, shape (waves,)
        The direction of travel [rad], anticlockwise from the bow.
    """

    harmonics: Integers
    frequency: Floats
    amplitude: Complexes
    direction: Floats

    def relative_to_yaw(self, yaw: float, is_covered: Callable[[Floats], Mask]) -> "WaveTrain":
        """Return the waves as a hull at this yaw [rad] meets them, or unchanged if those directions are not covered."""
        return replace(self, direction=self.direction - yaw) if is_covered(self.direction - yaw).all() else self

    def below(self, frequency: float) -> "WaveTrain":
        """Return the waves below a frequency [rad/s]."""
        kept = self.frequency < frequency
        return WaveTrain(**{name: values[kept] for name, values in vars(self).items()})


def _train(timeline: Timeline, harmonics: Integers, amplitude: Complexes, direction: Floats | float) -> WaveTrain:
    frequency = timeline.frequency(harmonics)
    return WaveTrain(harmonics=harmonics, frequency=frequency, amplitude=amplitude, direction=direction + 0 * frequency)


def _from_record(waves: RecordedWaves, direction: float, duration: float) -> tuple[Timeline, WaveTrain]:
    """Return the Fourier components of a recorded elevation, continued over the lead-in and faded at both ends."""
    time, elevation = recorded_elevation(waves)
    step = (time[-1] - time[0]) / (len(time) - 1)
    margin, before = math.ceil(_MARGIN / step), math.ceil((LEAD_IN + _MARGIN) / step)
    past, future = continuation(elevation[::-1], before)[::-1], continuation(elevation, 2 * margin)
    padded = np.concatenate([past, elevation, future])[: before + int(duration / step) + 2 * margin]
    fade = np.sin(np.linspace(0, np.pi / 2, margin)) ** 2
    padded[:margin] *= fade
    padded[-margin:] *= fade[::-1]
    count = scipy.fft.next_fast_len(len(padded), True)
    timeline, harmonics = Timeline(start=time[0] - before * step, period=count * step), np.arange(1, (count + 1) // 2)
    return timeline, _train(
        timeline, harmonics, 2 * scipy.fft.rfft(padded, count, norm="forward")[harmonics], direction
    )


def _from_spectrum(sea: SeaState, direction: float, timeline: Timeline, random: np.random.Generator) -> WaveTrain:
    """Return waves with random phases and the amplitudes a = sqrt(2 S dw), scaled so that 4 sqrt(m0) is Hs."""
    harmonics = timeline.harmonics(*sea.band)
    if len(harmonics) < 10:
        raise InputError("the cut-offs leave too narrow a band of waves. Widen it, or give regular waves")
    density = jonswap_shape(timeline.frequency(harmonics), tp=sea.tp, gamma=sea.gamma)
    amplitude = sea.hs * np.sqrt(density / density.sum() / 8) * np.exp(2j * np.pi * random.random(len(harmonics)))
    spread = cos_2s_angles(len(harmonics), sea.spreading, random) if sea.spreading else 0.0
    return _train(timeline, harmonics, amplitude, direction + spread)


def synthesise(
    waves: Sequence[Waves], *, heading: float, duration: float, random: np.random.Generator
) -> tuple[Timeline, list[WaveTrain]]:
    """Turn wave systems into sums of regular waves.

    Parameters
    ----------
    waves : sequence of SeaState, or of one RegularWaves or RecordedWaves
        The wave systems.
    heading, duration : float
        The compass bearing [rad] of the floater's x axis, and the length [s] of the run.
    random : numpy.random.Generator
        The source of the phases and directions.

    Returns
    -------
    timeline : Timeline
        A period that covers the lead-in and the run. It has no samples yet.
    trains : list of WaveTrain
        The waves of each system, as harmonics of that period.
    """
    timeline = Timeline(start=-LEAD_IN - _MARGIN, period=duration + LEAD_IN + 2 * _MARGIN)
    directions = [wave_relative(heading, system.wave_from) for system in waves]
    match waves:
        case [RecordedWaves() as recorded]:
            timeline, train = _from_record(recorded, directions[0], duration)
            return timeline, [train]
        case [RegularWaves(height=height, period=period)]:
            cycles = math.ceil(timeline.period / period)
            timeline = replace(timeline, period=cycles * period)
            amplitude = height / 2 * np.exp(1j * math.tau * np.array([timeline.start / period]))
            return timeline, [_train(timeline, np.array([cycles]), amplitude, directions[0])]
    seas = [system for system in waves if isinstance(system, SeaState)]
    if len(seas) < len(waves):
        raise InputError("regular or recorded waves cannot be combined with other waves")
    timeline = replace(timeline, period=max([timeline.period, *(_FEWEST_HARMONICS * sea.tp for sea in seas)]))
    streams = random.spawn(len(seas))
    return timeline, [_from_spectrum(sea, d, timeline, r) for sea, d, r in zip(seas, directions, streams, strict=True)]


def wind_speeds(wind: Wind, heights: Floats, timeline: Timeline, random: np.random.Generator) -> Floats:
    """Return the wind speeds (heights, samples) [m/s] at `heights` [m]. A gust reaches all heights at once."""
    harmonics = timeline.harmonics(0, min(math.tau * _HIGHEST_GUST, 1 / timeline.step))
    phases = np.exp(2j * np.pi * random.random(len(harmonics)))
    speeds = np.outer([wind_at_height(wind.speed, height) for height in heights], np.ones(timeline.count))
    if wind.gusts == "npd":
        for speed, height in zip(speeds, heights, strict=True):
            density = npd_gusts(harmonics / timeline.period, wind.speed, height)
            speed += timeline.series(harmonics, np.sqrt(2 * density / timeline.period) * phases)
    return speeds
