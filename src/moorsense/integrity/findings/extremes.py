"""Estimate the most probable maximum (MPM) of tension in three hours, from a Gumbel fit to five-minute maxima.

References
----------
Greenwood, J. A., Landwehr, J. M., Matalas, N. C. and Wallis, J. R. (1979). Probability weighted moments.
Water Resources Research 15, 1049-1054.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.integrity.bins import LONGEST, Bins

_DURATION = 10_800.0
"""The duration [s] of the MPM: the three hours for which a sea state is by convention taken as stationary."""
_BLOCKS, _FEWEST_BLOCKS = round(_DURATION / LONGEST), 6
"""The five-minute blocks in that duration, and the fewest that a fit needs, which is our own choice."""
_FULL = 0.8
"""The share of a block, and of the fullest three hours, that must have data. Our own choice."""


@dataclass(frozen=True, kw_only=True)
class Extreme:
    """An MPM [N] with its 90 % interval from `low` to `high`, and the `start` and `end` [s] of its data."""

    most_probable: float
    low: float
    high: float
    start: float
    end: float


def gumbel_mode(maxima: Floats, blocks: float = _BLOCKS) -> tuple[Floats, Floats]:
    """Return the MPM in so many `blocks`, and the Gumbel scale, from the maxima (..., any) of single blocks.

    The fit is by probability-weighted moments. The maximum of n blocks has its mode log(n) scales above that of one.
    """
    ranks = np.linspace(-1, 1, maxima.shape[-1])
    scale = np.mean(np.sort(maxima) * ranks, axis=-1) / math.log(2)
    return maxima.mean(axis=-1) + (math.log(blocks) - np.euler_gamma) * scale, scale


@cache
def _error_quantiles(count: int) -> Floats:
    """Return the 5 and 95 % quantiles of the true less the fitted MPM, in fitted scales, for `count` blocks.

    They do not depend on the true mode and scale, so one set of draws serves for all data.
    """
    mode, scale = gumbel_mode(np.random.default_rng(count).gumbel(size=(20_000, count)))
    return np.quantile((math.log(_BLOCKS) - mode) / scale, [0.05, 0.95])


def three_hour_extreme(bins: Bins, line: int, origin: float) -> Extreme | None:
    """Estimate a line's MPM in the roughest three hours of a case, or in all of a shorter one.

    Parameters
    ----------
    bins : Bins
        The fairlead tensions [N] of all lines.
    line : int
        The line's number.
    origin : float
        The time [s] from which the five-minute blocks are counted.

    Returns
    -------
    Extreme or None
        The MPM [N], or None with under half an hour of data. Its interval combines the sampling error of the fit with
        the tension's prediction interval.
    """
    blocks = bins.widened(LONGEST, origin)
    blocks = blocks[blocks.seconds[:, line - 1] >= _FULL * LONGEST - 1]
    if len(blocks) < _FEWEST_BLOCKS:
        return None
    maxima = pd.Series(blocks.highest[:, line - 1], pd.to_timedelta(blocks.time - origin, unit="s"))
    windows = maxima.rolling(pd.Timedelta(seconds=_DURATION - 1))
    counts = windows.count().to_numpy(int)
    if counts.max() < _FEWEST_BLOCKS:
        return None
    last = int(np.where(counts >= max(_FEWEST_BLOCKS, _FULL * counts.max()), windows.mean(), -np.inf).argmax())
    worst = blocks[last + 1 - counts[last] : last + 1]
    mode, scale = gumbel_mode(worst.highest[:, line - 1])
    half_width = np.nan_to_num(worst.interval_high - worst.highest)[:, line - 1].max()
    below, above = np.hypot(scale * _error_quantiles(len(worst)), half_width)
    start, end = worst.time[0], worst.time[-1] + LONGEST
    return Extreme(most_probable=float(mode), low=float(mode - below), high=float(mode + above), start=start, end=end)
