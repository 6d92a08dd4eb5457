"""Turn the outputs of the `spectral` network into a sea state and its prediction intervals."""

import math

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.learning.runtime import OnnxNetwork
from moorsense.seastate.datasets.truth import LEAST_SHARE, PARTS
from moorsense.seastate.estimates import WIDEST
from moorsense.seastate.spectral.features import BANDS, DraftRange, feature_count

OUTPUT_WIDTHS = {"hs": 3, "tp": 3, "wave_relative": 3, "misfit": 1, "swell_share": 1}
OUTPUT_WIDTHS |= {f"{part}_{name}": width for part in PARTS for name, width in (("tp", 1), ("relative", 2))}
"""The number of the network's outputs for each quantity, in their order."""


def spectral_network(graph: bytes, drafts: DraftRange) -> OnnxNetwork:
    """Open the ONNX graph of a `spectral` network."""
    return OnnxNetwork(graph, shape=(BANDS, feature_count(drafts)), outputs=sum(OUTPUT_WIDTHS.values()))


def figures_of(raw: Floats, **widening: float) -> dict[str, Floats]:
    """Decode the network's outputs into estimates, and build their prediction intervals.

    For Hs and Tp the network gives the median of the logarithm, and its distances to the 5 % and 95 % quantiles. For
    the direction it gives a vector, and the interval's half width. Distances are given as a third of their logarithm.

    Parameters
    ----------
    raw : array (windows, outputs)
        The outputs, laid out as in `OUTPUT_WIDTHS`.
    **widening : float
        The calibrated factors on the widths of the intervals of `hs`, `tp` and `wave_relative`. The default is 1.

    Returns
    -------
    dict of str to array (windows,)
        `hs` [m], `tp` [s] and `wave_relative` [rad], each with its `_low` and `_high`; the same three for wind sea and
        swell, which are NaN where that part is too small; and the probability of a `misfit`.
    """
    ends = np.cumsum(list(OUTPUT_WIDTHS.values()))[:-1]
    outputs = dict(zip(OUTPUT_WIDTHS, np.split(raw.clip(-20, 20).T, ends), strict=True))
    figures = {"misfit": scipy.special.expit(10 * outputs["misfit"][0])}
    for name, unit in (("hs", 1), ("tp", 10)):
        median, (below, above) = outputs[name][0], widening.get(name, 1) * np.exp(3 * outputs[name][1:].clip(max=1))
        for end, value in (("", median), ("_low", median - below), ("_high", median + above)):
            figures[name + end] = unit * np.exp(value)
    x, y, distance = outputs["wave_relative"]
    half_width = np.minimum(widening.get("wave_relative", 1) * np.exp(3 * distance), WIDEST)
    for end, turn in (("", 0), ("_low", -half_width), ("_high", half_width)):
        figures[f"wave_relative{end}"] = (np.arctan2(y, x) + turn) % math.tau
    swell = outputs["swell_share"][0].clip(0, 1)
    for part, share in zip(PARTS, (1 - swell, swell), strict=True):
        (x, y), present = outputs[f"{part}_relative"], np.where(share >= LEAST_SHARE, 1, np.nan)
        figures[f"{part}_hs"] = present * figures["hs"] * np.sqrt(share)
        figures[f"{part}_tp"] = present * 10 * np.exp(outputs[f"{part}_tp"][0])
        figures[f"{part}_relative"] = present * np.arctan2(y, x) % math.tau
    return figures
