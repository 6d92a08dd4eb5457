"""Tension for counting cycles, without the ring of elements that land on the seabed.

That ring hardly moves a peak. But it lies above the waves, so it adds cycles: on a slack leeward line, many times the
true damage. Lines whose elements are given are left as described, to match the code that they come from.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import signal

from moorsense.arrays import Floats
from moorsense.floater.description import Installation
from moorsense.mooring.catenary import LineResponse
from moorsense.mooring.description import Mooring
from moorsense.sensors.feed import MotionFeed
from moorsense.sensors.noise_filter import NoiseFilter
from moorsense.tension.estimator import Method, Rows
from moorsense.tension.line_outputs import LineOutputs
from moorsense.tension.physics import dynamic_lines

_CUTOFF, _IN_SHALLOWS = 0.5, 2.5  # Hz, and times the root of gravity over depth, if that is higher


def smooth_channel(channel: str) -> str:
    return f"{channel}_smooth"


class _SmoothedOutputs(LineOutputs):
    """Every end twice: as it is, and low-passed. The filter's lag does not matter to a count."""

    def __init__(self, mooring: Mooring, numbers: Sequence[int], step: float) -> None:
        super().__init__(mooring, ends=True, numbers=numbers)
        ringing = [
            column
            for column, (line, _, _) in enumerate(self._places.values())
            if not mooring.lines[line].segments_from_anchor[0].elements
        ]
        cutoff = max(_CUTOFF, _IN_SHALLOWS * math.sqrt(mooring.water.gravity / mooring.water.depth))
        self._filtered = len(self._places) + np.array(ringing, int)
        self._places |= {smooth_channel(name): place for name, place in self._places.items()}
        self._sections = signal.butter(4, min(cutoff, 0.45 / step), fs=1 / step, output="sos")
        self._state: Floats = np.empty(0)

    def rows(self, time: Floats, responses: Sequence[LineResponse]) -> Rows:
        rows = super().rows(time, responses)
        if len(self._filtered):
            raw = rows.tension[:, self._filtered]
            state = signal.sosfilt_zi(self._sections)[..., np.newaxis] * raw[0] if time[0] == 0 else self._state
            rows.tension[:, self._filtered], self._state = signal.sosfilt(self._sections, raw, axis=0, zi=state)
        return rows


def physics_for_counting(installation: Installation, feed: MotionFeed, *, numbers: Sequence[int]) -> Method:
    """`physics` with all ends, each also as its `smooth_channel`. `numbers` are those of the installation's lines."""
    outputs = _SmoothedOutputs(installation.mooring, numbers, feed.step / NoiseFilter.phases(feed.step))
    return dynamic_lines("physics", installation, outputs, feed)
