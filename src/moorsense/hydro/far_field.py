"""Mean drift from the momentum of the waves that leave the hull (Maruo, Newman): surge, sway and yaw.

It is quadratic in the hull's motions. Keeping the terms of that form lets mass, damping and mooring change
without running the panel method again. Capytaine 3.0 has such a sum too, but in shallow water it misses the
closed form for a column by half, for want of the factors of tanh(k h) here.
"""

import math

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.ocean.water import Water, wavenumber

AROUND = np.radians(np.arange(720) / 2)
"""The directions in which the far field is sampled."""


def drift_terms(kochin: Complexes, frequency: float, direction: Floats, water: Water) -> tuple[Complexes, Complexes]:
    """The terms of `DriftForm` at one frequency: linear (directions, 7, 6) and quadratic (6, 6, 6).

    `kochin` (AROUND, 6 + directions) holds Capytaine's Kochin functions, of six unit motions and then of the waves.
    """
    k = float(wavenumber(np.array([frequency]), water)[0])
    kh, field = k * water.depth, 1j * kochin
    harmonics = np.fft.fftfreq(len(AROUND), 1 / len(AROUND))[:, np.newaxis]
    # What each outgoing wave carries for each unit of its momentum: along x, along y, and about z.
    carried = {
        0: np.cos(AROUND)[:, np.newaxis] * field,
        1: np.sin(AROUND)[:, np.newaxis] * field,
        5: np.fft.ifft(harmonics * np.fft.fft(field, axis=0), axis=0) / k,
    }
    tanh = math.tanh(kh)
    flux = math.tau * water.density * k**2 / (tanh + kh * (1 - tanh**2))
    waves, ahead = 6 + np.arange(len(direction)), np.rint(direction / AROUND[1]).astype(int)
    linear, quadratic = np.zeros((len(direction), 7, 6), complex), np.zeros((6, 6, 6), complex)
    for mode, weighted in carried.items():
        outgoing = -flux * AROUND[1] * field.conj().T @ weighted
        shadow = 1j * math.tau * water.density * frequency / tanh * weighted[ahead]  # interference with the wave
        linear[:, :6, mode] = 2 * outgoing[6:, :6] + shadow[:, :6]
        linear[:, 6, mode] = outgoing[waves, waves] + shadow[waves - 6, waves]
        quadratic[..., mode] = outgoing[:6, :6]
    return linear.conj(), quadratic.conj()
