"""Identify the high-pass filter of an MRU's heave from the RAOs, and undo it.

Such a filter makes heave run ahead of the other motions, by 34 deg for a cutoff of 25 s in waves of 10 s. The wave
direction rests on those phases. The filter is taken to be a second-order Butterworth.
"""

import math
from dataclasses import replace

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats
from moorsense.seastate.inversion.cross_spectra import CrossSpectra, ResponseModel
from moorsense.seastate.inversion.likelihood import Likelihood
from moorsense.seastate.windows import Window

CUTOFFS = np.linspace(0, 0.4, 11)
"""[rad/s]: the cutoffs that are tried, from none to 16 s. A step turns heave by 5 deg in waves of 10 s."""
_SLOWEST = 0.2
"""[rad/s] below which no more of the filter is undone, since only noise is left there."""
_PLAUSIBLE = 4.0
"""The rise in cost within which a cutoff explains the motion as well as the best: odds of 1 to 50."""
_FAINTEST = 0.02
"""See `Likelihood`. Only the bands in which the hull moves most are to count."""


def _inverse_gain(frequency: Floats, cutoff: float) -> Complexes:
    """Return one over the complex gain of a second-order Butterworth high-pass, at frequencies [rad/s]."""
    ratio = cutoff / (1j * np.maximum(frequency, _SLOWEST))
    return 1 + math.sqrt(2) * ratio + ratio**2


def _unfiltering(frequency: Floats, cutoff: float, window: Window) -> Complexes:
    """Return the factors (frequencies, modes) on the motions whose sum is what the filter took from the heave.

    The filter acted on the heave at the MRU, which includes its rise by roll and pitch. The motion estimate has taken
    that rise out as the usual filter would pass it, so a cutoff of 0 stands for that filter and changes nothing.
    """
    (x, y, _), usual = (window.mru.position, math.tau / window.mru.cutoff) if window.mru else ((0, 0, 0), 0)
    lost = _inverse_gain(frequency, usual + cutoff) / _inverse_gain(frequency, usual) - 1
    return np.outer(lost, np.array([0, 0, 1, y, -x, 0])[list(window.modes)])


def unfiltered(window: Window, cutoff: float) -> Window:
    """Return a window with a filter of this cutoff [rad/s] taken out of its heave."""
    if not cutoff:
        return window
    count, motion = len(window.motion), window.motion.copy()
    factors = _unfiltering(math.tau * scipy.fft.rfftfreq(count, window.step), cutoff, window)
    lost = scipy.fft.irfft(np.sum(factors * scipy.fft.rfft(window.changes(), axis=0), axis=1), count)
    motion[1:, 2] += np.cumsum(lost - lost.mean())[:-1]
    return replace(window, motion=motion)


def plausible_cutoffs(window: Window, response: ResponseModel, measured: CrossSpectra) -> Floats:
    """Return those of `CUTOFFS` [rad/s] with which some sea explains a window's cross-spectra, the likeliest first."""
    costs, heave = np.empty(len(CUTOFFS)), list(window.modes).index(2)
    bands = Likelihood(response, measured, window.modes, _FAINTEST).busiest_bands()
    for index, cutoff in enumerate(CUTOFFS):
        change = np.tile(np.eye(len(window.modes), dtype=complex), (len(measured), 1, 1))
        change[:, heave] += _unfiltering(response.frequency, cutoff, window)
        undone = replace(measured, density=change @ measured.density @ change.conj().swapaxes(1, 2))
        costs[index] = Likelihood(response, undone, window.modes, _FAINTEST).least_cost(bands)
    # Errors of the RAOs raise the lowest cost above what chance leaves, and blur the differences as much.
    dispersion, order = max(costs.min() / (len(bands) * len(window.modes) / 2), 1), np.argsort(costs)
    return CUTOFFS[order[costs[order] < costs.min() + _PLAUSIBLE * dispersion]]
