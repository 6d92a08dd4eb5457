"""Filter the ringing of lumped elements that land on the seabed out of the tension whose cycles are counted.

That ringing hardly moves a peak. But it lies above the wave frequencies, so it adds cycles: on a slack leeward line,
many times the true damage. Lines whose elements are given are left as they are, to match the code that they come from.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import signal

from moorsense.arrays import Floats
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Installation
from moorsense.mooring.description import Mooring
from moorsense.mooring.statics.catenary import LineResponse
from moorsense.ocean.water import Water
from moorsense.tension.estimator import TensionMethod, TensionRows
from moorsense.tension.methods.line_outputs import LineOutputs
from moorsense.tension.methods.physics import DynamicLines

_CUTOFF, _IN_SHALLOWS = 0.5, 2.5
"""The cut-off [Hz] passes ocean waves down to 2 s.

In shallow water or at model scale, it is this many times the root of gravity over depth, if that is higher.
"""


def ringing_filter(water: Water, step: float) -> Floats:
    """Design the low-pass filter for tension that is sampled every `step` seconds, as second-order sections."""
    cutoff = max(_CUTOFF, _IN_SHALLOWS * math.sqrt(water.gravity / water.depth))
    return signal.butter(4, min(cutoff, 0.45 / step), fs=1 / step, output="sos")


class _FilteredOutputs(LineOutputs):
    """Gives the tension at every segment's ends, and the same low-passed. The filter's lag does not change a count."""

    def __init__(self, mooring: Mooring, numbers: Sequence[int], step: float) -> None:
        super().__init__(mooring, ends=True, numbers=numbers)
        elements = [line.segments_from_anchor[0].elements for line in mooring.lines]
        self._rings = np.array([not elements[end.line] for end in self._ends.values()])
        self._sections = ringing_filter(mooring.water, step)
        self.widths["filtered"] = len(self._ends)
        self._state: Floats = np.empty(0)

    def rows(self, time: Floats, responses: Sequence[LineResponse]) -> TensionRows:
        rows = super().rows(time, responses)
        filtered, raw = rows.tension.copy(), rows.tension[:, self._rings]
        if self._rings.any():
            state = signal.sosfilt_zi(self._sections)[..., np.newaxis] * raw[0] if time[0] == 0 else self._state
            filtered[:, self._rings], self._state = signal.sosfilt(self._sections, raw, axis=0, zi=state)
        return replace(rows, filtered=filtered)


def physics_for_counting(installation: Installation, sampling: Sampling, *, numbers: Sequence[int]) -> TensionMethod:
    """Make `physics` with all ends, each also `filtered`. `numbers` are those of the installation's lines."""
    outputs = _FilteredOutputs(installation.mooring, numbers, sampling.line_step)
    return DynamicLines("physics", installation, outputs, sampling).as_method()
