"""Resample windows to the form that the networks take: centred, and at 1 Hz."""

import hashlib
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask, Singles, Stack
from moorsense.seastate.windows import WINDOW, Window

SAMPLES = int(WINDOW)
"""The samples in a half hour at 1 Hz, as in the sea-state paper."""
_TRUSTED = 0.92
"""The share of the Nyquist frequency up to which samples show the motion. This project's own choice."""


@dataclass(frozen=True, kw_only=True)
class HalfHours(Stack):
    """Half hours of motion at 1 Hz, each less its mean."""

    motion: Singles
    """(windows, 6, SAMPLES) [m, rad], nil for an absent motion."""
    known: Mask
    """(windows, SAMPLES): not in a gap."""
    present: Mask
    """(windows, 6): which motions can be used."""
    highest: Floats
    """(windows,): the frequency [rad/s] up to which the record's own rate shows the motion."""

    @classmethod
    def whole(cls, motion: Singles, present: Mask) -> Self:
        """Wrap gapless motion (windows, 6, SAMPLES) that was made at 1 Hz, with the same motions (6,) throughout."""
        known, highest = np.ones((len(motion), SAMPLES), bool), np.full(len(motion), _TRUSTED * math.pi)
        return cls(motion=motion, known=known, present=np.tile(present, (len(motion), 1)), highest=highest)


def half_hour(window: Window) -> HalfHours:
    """Resample one usable window to 1 Hz. Motion above 0.5 Hz is dropped."""
    changes = window.changes()
    motion = np.cumsum(changes.T, axis=1) - changes.T
    if len(changes) != SAMPLES:  # less the line through its ends, so that they meet
        slope = motion[:, -1:] / (len(changes) - 1)
        spectrum = scipy.fft.rfft(motion - slope * np.arange(len(changes)), norm="forward")[:, : SAMPLES // 2]
        motion = (
            scipy.fft.irfft(spectrum, SAMPLES, norm="forward") + slope * np.arange(SAMPLES) * len(changes) / SAMPLES
        )
    six = np.zeros((1, 6, SAMPLES), np.float32)
    six[0, list(window.modes)] = motion - motion.mean(axis=1, keepdims=True)
    known = np.logical_and.reduceat(window.known, np.arange(SAMPLES) * len(changes) // SAMPLES)
    present, highest = np.isin(range(6), window.modes), _TRUSTED * math.pi / max(window.step, 1)
    return HalfHours(motion=six, known=known[np.newaxis], present=present[np.newaxis], highest=np.array([highest]))


def fingerprint(window: Window) -> str:
    """Return a short hash that is the same for the same half hour in another file or campaign."""
    mode = min(window.modes, key=lambda mode: abs(mode - 2.1))  # heave, if it is there
    changes = np.diff(window.motion[:: math.ceil(len(window.motion) / 256), mode])
    sizes = [f"{half.std():.4g}" for half in np.array_split(changes, 2)]  # with shared phases, signs are not enough
    return hashlib.sha256(repr([(changes > 0).tolist(), sizes]).encode()).hexdigest()[:12]
