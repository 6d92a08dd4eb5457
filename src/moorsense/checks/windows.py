"""Cut the measured motion into windows, and take the spectra of each window's segments."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.estimation.fusion import LEAK
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Observation, Part
from moorsense.estimation.smoothing.spectra import own_samples, resampling_of
from moorsense.records.mending import heave_filter

SEGMENT = 256
"""[s] in a segment, which has a value for each second. Our own choice, which resolves a resonance in roll."""
FREQUENCY = math.tau / SEGMENT * np.arange(1, 60)
"""[rad/s]: the harmonics of a segment, down to a period of 4.3 s."""
SLOW = slice(0, 9)
"""The harmonics of low-frequency motion, down to a period of 28 s."""
WAVES = slice(11, None)
"""The harmonics of the waves, from a period of 21 s."""
BAND = 3
"""The harmonics in one frequency band of the waves."""
LONGEST = 4200.0
"""[s] in a window. Our own choice: a sea is steady for about an hour."""
_LONGEST_HOLE = 2.5
"""[s] between two samples that are interpolated across. It is a little more than the slowest rate allows."""
_FADE = 12
"""[s] over which a segment's taper closes beside a gap: about a wave period."""


@dataclass(frozen=True, kw_only=True)
class CheckedWindow:
    """The motion [m, rad] from `start` to `end` [s], in half-overlapping segments. What was not observed is 0."""

    start: float
    end: float
    modes: Mask
    """(6,): the motions whose wave-frequency part was observed, and can be checked."""
    has_mean: Mask
    """(6,): the motions whose mean was observed."""
    accelerations: Complexes
    """(segments, FREQUENCY, 6): the Fourier transforms of the tapered acceleration, in earth axes."""
    positions: Complexes
    """(segments, SLOW, 6): those of the motion about its mean."""
    means: Floats
    """(segments, 6)"""
    shares: Floats
    """(segments,): the share of each that is not lost to gaps."""
    draft: float
    """[m], or NaN if it is not logged."""

    @property
    def samples(self) -> float:
        """The number of independent periodogram values in a band. Half-overlapping sine tapers leave about 70 %."""
        return 0.7 * BAND * float(self.shares.sum())

    def transformed(self, transfer: Callable[[Floats], Complexes]) -> Self:
        """Return the window with its motions mended, by a function from frequencies [rad/s] to matrices (6, 6)."""
        matrices = transfer(np.append(0, FREQUENCY)).swapaxes(1, 2)
        accelerations, positions = (
            (spectra.swapaxes(0, 1) @ matrices[1 : 1 + spectra.shape[1]]).swapaxes(0, 1)
            for spectra in (self.accelerations, self.positions)
        )
        return replace(self, means=self.means @ matrices[0].real, accelerations=accelerations, positions=positions)

    def in_hull_axes(self, spectra: Complexes) -> Complexes:
        """Turn the surge and sway of spectra (segments, harmonics, 6) through each segment's mean yaw."""
        yaw, turned = self.means[:, 5:] * self.modes[:2].all(), spectra.copy()
        turned[..., 0] = np.cos(yaw) * spectra[..., 0] + np.sin(yaw) * spectra[..., 1]
        turned[..., 1] = np.cos(yaw) * spectra[..., 1] - np.sin(yaw) * spectra[..., 0]
        return turned

    def cross_spectra(self) -> Complexes:
        """Return the accelerations' covariance (bands, 6, 6) in each band of the waves, in the hull's axes."""
        spectra = self.in_hull_axes(self.accelerations[:, WAVES])
        spectra = spectra.transpose(1, 0, 2).reshape(-1, BAND * len(spectra), 6)
        return spectra.swapaxes(1, 2) @ spectra.conj() * 4 / (SEGMENT**2 * self.shares.sum())


def exact_heave(frequency: Floats, cutoff: float) -> Complexes:
    """Return the matrices (frequencies, 6, 6) that finish undoing an MRU's heave filter of a period [s], in the waves.

    The fusion of a log has undone it roughly, by a leaky integral, which leaves the heave up to a fifth too large.
    """
    matrices, waves = np.tile(np.eye(6, dtype=complex), (len(frequency), 1, 1)), frequency >= FREQUENCY[WAVES][0]
    roughly = 1 + math.sqrt(2) * math.tau / cutoff / (1j * frequency[waves] + 1 / LEAK)
    matrices[waves, 2, 2] = 1 / (roughly * heave_filter(frequency[waves], cutoff))
    return matrices


def _each_second(time: Floats, values: Floats, grid: Floats) -> Floats:
    """Average a channel over each second of a grid [s]. Its gaps are NaN."""
    time, values = time[np.isfinite(values)], values[np.isfinite(values)]
    step = float(np.median(np.diff(time)))
    is_own = own_samples(time, values, step, resampling_of(time, values, step))
    if not is_own.all() and is_own.sum() > np.ptp(time) / _LONGEST_HOLE:
        values = scipy.interpolate.CubicSpline(time[is_own], values[is_own])(time)
    integral = np.append(0, np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(time)))
    edges = np.append(grid - 0.5, grid[-1] + 0.5)
    if len(time) < 3 * np.ptp(time):
        means = np.diff(scipy.interpolate.CubicSpline(time, integral)(edges))
    else:
        means = np.diff(np.interp(edges, time, integral))
    holes = np.append(0, np.cumsum(np.diff(time) > _LONGEST_HOLE))
    return np.where(np.diff(np.interp(edges, time, holes, np.nan, np.nan)) == 0, means, np.nan)


def window_of(estimate: MotionEstimate) -> CheckedWindow | None:
    """Take the spectra of an estimate's measured motion. Give None if it has not a segment with few gaps."""
    time, measured = estimate.time, estimate.measured
    if len(time) < SEGMENT / _LONGEST_HOLE or np.ptp(time) < SEGMENT + 4:
        return None
    is_known = np.isfinite(measured)
    is_there = is_known.sum(axis=0) > max(0.2 * is_known.sum(axis=0).max(), SEGMENT / _LONGEST_HOLE)
    in_waves = estimate.observed(Part.WAVE_FREQUENCY) & (estimate.observations != Observation.HIGH_PASSED)
    modes, has_mean = (is_there & (rows.mean(axis=0) > 0.9) for rows in (in_waves, estimate.observed(Part.MEAN)))
    grid = np.arange(time[0] + 0.5, time[-1] - 0.5)
    motion = np.zeros((len(grid), 6))
    for mode in np.flatnonzero(modes | has_mean):
        motion[:, mode] = _each_second(time, measured[:, mode], grid)
        modes[mode] &= np.ptp(measured[is_known[:, mode], mode]) > 0
    acceleration = np.diff(motion, 2, axis=0)
    is_whole = np.asarray(np.isfinite(acceleration).all(axis=1))
    beside_gap = (
        np.minimum(scipy.ndimage.distance_transform_cdt(is_whole) / _FADE, 1) if not is_whole.all() else 1.0 * is_whole
    )
    starts = np.linspace(0, len(is_whole) - SEGMENT, max(round(2 * len(is_whole) / SEGMENT) - 1, 1)).astype(int)
    rows = starts[:, np.newaxis] + np.arange(SEGMENT)
    tapers = np.sin(np.pi * (np.arange(SEGMENT) + 0.5) / SEGMENT) * np.sin(np.pi / 2 * beside_gap[rows]) ** 2
    shares = 2 * np.mean(tapers**2, axis=1)
    if not (is_kept := shares > 0.5).any():
        return None
    rows, tapers, shares = rows[is_kept], tapers[is_kept, :, np.newaxis], shares[is_kept]
    motion, acceleration = np.nan_to_num(motion[rows + 1]), np.nan_to_num(acceleration[rows])
    means = np.sum(tapers * motion, axis=1) / tapers.sum(axis=1)
    accelerations, positions = (
        scipy.fft.rfft(tapers * values * modes, axis=1)[:, 1 : len(FREQUENCY) + 1]
        for values in (acceleration, motion - means[:, np.newaxis])
    )
    drafts = estimate.draft[np.isfinite(estimate.draft)]
    return CheckedWindow(
        start=float(time[0]),
        end=float(time[-1]),
        modes=modes,
        has_mean=has_mean,
        accelerations=accelerations,
        positions=positions[:, SLOW],
        means=means * has_mean,
        shares=shares,
        draft=float(drafts.mean()) if len(drafts) else math.nan,
    )


def window_rows(time: Floats) -> Iterator[slice]:
    """Cut increasing times [s] at their long gaps, and then into equal windows of at most `LONGEST`."""
    runs = [0, *(np.flatnonzero(np.diff(time) > LONGEST / 4) + 1), len(time)] if len(time) else []
    for first, last in pairwise(runs):
        count = max(math.ceil((time[last - 1] - time[first]) / LONGEST), 1)
        edges = np.searchsorted(time, np.linspace(time[first], time[last - 1], count + 1)[:-1])
        yield from (slice(*rows) for rows in pairwise([*edges, last]))
