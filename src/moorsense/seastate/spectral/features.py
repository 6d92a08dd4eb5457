"""The input of `spectral`: the cross-spectra of a half hour's motions, in frequency bands.

The bands and the tapers are this project's own choices. A change here needs a new model format, or stored models
go wrong.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.random import Generator

from moorsense.arrays import Floats, Integers, Mask, SingleComplexes, Singles, Stack, single
from moorsense.records.frames import LEVERS
from moorsense.seastate.datasets.half_hours import SAMPLES, HalfHours
from moorsense.seastate.spectral.features_kernel import FEATURES, band_features
from moorsense.seastate.windows import WINDOW

SPACING = math.tau / WINDOW
"""The frequency [rad/s] between a window's harmonics."""
EDGES = np.array([10, 18, 28, 40, 55, *range(72, 132, 6), *np.geomspace(132, 572, 29).round()], np.int64)
"""The first harmonic of each band, and the one after the last: from 180 s to 3.1 s."""
LOW_FREQUENCY_BANDS = 5
"""The number of bands beyond 25 s. Their drift motion shows even the waves that are too short to rock the hull."""
BANDS = len(EDGES) - 1
FREQUENCY = SPACING * (EDGES[:-1] + EDGES[1:] - 1) / 2
"""The middle [rad/s] of each band."""
_AT_ONCE = 512
"""The windows that are transformed at a time, to bound the memory."""
_TAPER_AT_ENDS, _TAPER_AT_GAPS = 60, 15
"""The lengths [s] of the cosine tapers."""
_FURTHEST_DRAFT = 1.15
"""How far from the middle of a model's drafts one may lie, in half their range."""
DraftRange = tuple[float, float] | None
"""The least and the greatest draft [m] of a model that is told the draft."""


@dataclass(frozen=True, kw_only=True)
class Harmonics(Stack):
    """The Fourier coefficients of half hours of motion.

    Attributes
    ----------
    values : complex array (windows, harmonics, 6)
        The coefficients [m] from the first band on, with angles times their levers. Their squares sum to the variance.
    present : array (windows, 6) of bool
        Which motions were measured.
    bands : array (windows,) of int
        The number of bands that the record's rate shows.
    """

    values: SingleComplexes
    present: Mask
    bands: Integers

    def features(
        self, gain: SingleComplexes | None = None, noise: Singles | None = None, random: Generator | None = None
    ) -> Singles:
        """Return the features (windows, BANDS, FEATURES), after any `gain` and `noise` [m] (windows, BANDS, 6)."""
        shape, random = (len(self), BANDS, 6), random or np.random.default_rng(0)
        gain = np.ones(shape, np.complex64) if gain is None else gain
        noise = np.zeros(shape, np.float32) if noise is None else noise
        normals = random.standard_normal((EDGES[-1] + 8 * len(self), 12), np.float32).view(np.complex64) * 0.5**0.5
        values, starts = np.ascontiguousarray(self.values), random.integers(8 * len(self), size=len(self))
        return band_features(values, EDGES - EDGES[0], self.present, self.bands, gain, noise, normals, starts)


def with_draft(features: Singles, draft: Floats, drafts: DraftRange) -> Singles:
    """Give each band two more features, for a model that is told the draft: whether it is known, and where it lies.

    `draft` (windows,) [m] is NaN where it is not known. One that is well outside the model's `drafts` counts as such.
    """
    if drafts is None:
        return features
    place = 2 * (draft - drafts[0]) / (drafts[1] - drafts[0]) - 1
    is_known = np.abs(place) < _FURTHEST_DRAFT
    told = single(np.column_stack([is_known, np.where(is_known, place, 0)]))[:, np.newaxis]
    return np.concatenate([features, np.broadcast_to(told, (len(features), BANDS, 2))], axis=2)


def feature_count(drafts: DraftRange) -> int:
    """Return the number of features in each band."""
    return FEATURES + (2 if drafts else 0)


def _taper(known: Mask) -> Floats:
    """Return weights that fall to zero at the ends and in any gaps: a row for each window, or one for all."""
    time = np.arange(SAMPLES) + 0.5
    distance = np.tile(np.minimum(time, time[::-1]) / _TAPER_AT_ENDS, (len(known) if not known.all() else 1, 1))
    for row in np.flatnonzero(~known.all(axis=1)):
        distance[row] = np.minimum(
            distance[row], (scipy.ndimage.distance_transform_edt(known[row]) - 1) / _TAPER_AT_GAPS
        )
    return np.sin(np.pi / 2 * distance.clip(0, 1)) ** 2


def kept_share(known: Mask) -> Floats:
    """Return the share of the variance that the taper leaves, of windows with these known samples."""
    return np.mean(_taper(known) ** 2, axis=1)


def harmonics_of(windows: HalfHours) -> Harmonics:
    """Compute the harmonics, from the motion's differences so that drift does not leak into the wave frequencies."""
    if len(windows) > _AT_ONCE:
        return Harmonics.joined([harmonics_of(windows[n : n + _AT_ONCE]) for n in range(0, len(windows), _AT_ONCE)])
    weights = single(_taper(windows.known) / np.sqrt(kept_share(windows.known) + 1e-12)[:, np.newaxis])
    changes = np.diff(windows.motion, append=windows.motion[..., -1:]) * weights[:, np.newaxis]
    spectra = scipy.fft.rfft(changes, norm="forward")[..., EDGES[0] : EDGES[-1]].swapaxes(1, 2)
    scale = single(np.outer(2**0.5 / (2 * np.sin(np.pi * np.arange(EDGES[0], EDGES[-1]) / SAMPLES)), LEVERS))
    bands = np.searchsorted(SPACING * EDGES[1:], windows.highest)
    return Harmonics(values=np.multiply(spectra, scale, order="C"), present=windows.present, bands=bands)
