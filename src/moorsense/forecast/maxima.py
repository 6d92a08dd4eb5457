"""Predict the maximum of a step from the maxima of simulated half hours, by Gumbel's distribution."""

import math

import numpy as np

from moorsense.arrays import Floats
from moorsense.integrity.findings.extremes import gumbel_mode

BLOCK = 1800.0
"""[s] of which each maximum is taken. It is several periods of the slowest drift motion."""
DRAWS = 4000
"""The draws that stand for a distribution, enough to give a chance of 1 % to a sixth of itself."""


def block_maxima(time: Floats, values: Floats) -> Floats:
    """Return the maxima (blocks, channels) of values (rows, channels) in each whole block of their times [s]."""
    count = round((time[-1] - time[0]) / BLOCK)
    return np.maximum.reduceat(values, np.searchsorted(time, time[0] + BLOCK * np.arange(count)))


def predicted_maximum(maxima: Floats, duration: float, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the most probable maximum (channels,) in a duration [s], and draws (DRAWS, channels) of the true one.

    The draws allow for the scatter of a maximum, and for the error of the fit to these `maxima` (blocks, channels).
    In units of the fitted scale, their distribution is the same for all data, so it is found by simulating the fit.
    """
    blocks = duration / BLOCK
    mode, scale = gumbel_mode(maxima.T, blocks)
    trial_mode, trial_scale = gumbel_mode(random.gumbel(size=(DRAWS, len(maxima))), blocks)
    pivot = (random.gumbel(math.log(blocks), size=DRAWS) - trial_mode) / trial_scale
    return mode, mode + np.outer(pivot, scale)
