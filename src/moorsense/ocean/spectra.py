"""Spectra of waves and wind, and the spreading of waves."""

import numpy as np

from moorsense.arrays import Floats

_RATIOS = np.geomspace(0.4, 12, 120)  # of frequency to that of the peak
_GOLDEN = (5**0.5 - 1) / 2


def jonswap_shape(frequency: Floats, *, tp: float, gamma: float) -> Floats:
    """The JONSWAP density at `frequency` [rad/s], up to a factor."""
    ratio = frequency * tp / (2 * np.pi)
    width = np.where(ratio <= 1, 0.07, 0.09)
    return ratio**-5 * np.exp(-1.25 * ratio**-4) * gamma ** np.exp(-0.5 * ((ratio - 1) / width) ** 2)


def jonswap_density(frequency: Floats, *, tp: float, gamma: float) -> Floats:
    """[s/rad], with unit variance over all frequencies."""
    area = np.trapezoid(jonswap_shape(_RATIOS, tp=2 * np.pi, gamma=gamma), _RATIOS) * 2 * np.pi / tp
    return jonswap_shape(frequency, tp=tp, gamma=gamma) / area


def cos_2s_angles(count: int, s: float, random: np.random.Generator) -> Floats:
    """Angles [rad] from the mean direction, distributed as cos^2s of half the angle.

    They follow the golden ratio's sequence, so that any few neighbours already cover the distribution.
    """
    from scipy.special import betaincinv

    shares = (random.random() + _GOLDEN * np.arange(count)) % 1
    return 2 * np.arcsin(2 * betaincinv(s + 0.5, s + 0.5, shares) - 1)


def wind_at_height(speed: float, height: float) -> float:
    """The hourly mean [m/s] at `height` [m], from that at 10 m, by the NPD (Frøya) profile."""
    return speed * max(1 + 0.0573 * float(np.sqrt(1 + 0.15 * speed) * np.log(height / 10)), 0)


def npd_gusts(hertz: Floats, speed: float, height: float) -> Floats:
    """The NPD (Frøya) density [m2/s2/Hz] of the wind's speed at `height` [m], for an hourly mean at 10 m."""
    n, speed, height = 0.468, speed / 10, height / 10
    reduced = 172 * hertz * height ** (2 / 3) * speed**-0.75
    return 320 * speed**2 * height**0.45 / (1 + reduced**n) ** (5 / (3 * n))
