"""Tell whether waves show in a window's motion at all.

The spectrum of sensor noise, and that of the response to wind, is level or falls, but for a narrow spike at a
resonance. Waves make a broad hump. Without one, the sea is calm or too short to move the hull, and the motion cannot
tell which.
"""

import math

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from moorsense.seastate.windows import Window

_BAND = (0.15, 2.5)
"""[rad/s]: from below any swell to above the waves that move a hull. This project's own choice."""
_GROUP = 18
"""The harmonics of a half hour that are averaged: 0.01 Hz, which is wider than a resonance and half a swell's width."""
_SIGNIFICANT = 4.5
"""The standard deviations by which a spectrum must rise. Chance then passes under one half hour in 100."""


def shows_waves(window: Window) -> bool:
    """Tell whether any motion's spectrum rises with frequency, by more than chance and for more than one group."""
    count = len(window.motion)
    frequency = math.tau * scipy.fft.rfftfreq(count, window.step)
    harmonics = np.flatnonzero((frequency > _BAND[0]) & (frequency < _BAND[1]))
    harmonics = harmonics[: len(harmonics) // _GROUP * _GROUP]
    power = np.abs(scipy.fft.rfft(window.changes().T)[:, harmonics] / np.sin(np.pi * harmonics / count)) ** 2
    levels = np.log(power.reshape(len(power), -1, _GROUP).mean(axis=2) + 1e-300)
    both = np.array([np.minimum(levels[:, 1:], levels[:, :-1]), levels[:, :-1]])
    for groups in (1, 2, 4):
        tops, feet = sliding_window_view(both, groups, axis=2).mean(axis=3)
        if np.max(tops - np.minimum.accumulate(feet, axis=1)) > _SIGNIFICANT * math.sqrt(2 / (groups * _GROUP)):
            return True
    return False
